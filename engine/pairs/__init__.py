"""Encoded records to candidate pairs and their comparisons."""
