"""Comparisons and labels to a fitted model and a weight for each pair."""
