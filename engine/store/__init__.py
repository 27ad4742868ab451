"""All reading and writing of a project folder."""
