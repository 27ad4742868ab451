"""Candidate pairs to comparisons: a level of agreement for each field."""
