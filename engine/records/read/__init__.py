"""Files of any supported format to tables of text."""
