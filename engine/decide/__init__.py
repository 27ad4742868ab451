"""Weights, labels and cutoffs to links."""
