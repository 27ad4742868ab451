"""Scores from another tool, which labels can correct."""
