"""Encoded records to candidate pairs: keys, passes and their selection."""
