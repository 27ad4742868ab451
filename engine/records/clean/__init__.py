"""Standardising values, so that two spellings of one thing compare as equal."""
