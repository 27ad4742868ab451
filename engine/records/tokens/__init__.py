"""Keyed tokens, by which files are linked without their names."""
