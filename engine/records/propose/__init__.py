"""Proposing the fields of a linkage from the files alone; `suggest` chains the steps."""
