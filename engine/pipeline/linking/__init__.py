"""From files to a fitted project."""
