"""Opening, checking and saving a project, with its labels and review queue."""
