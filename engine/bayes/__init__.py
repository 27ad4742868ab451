"""Bayesian one-to-one linkage: posterior draws, point estimates and population sizes."""
