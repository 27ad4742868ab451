"""Correcting a model's scores by the labels, and choosing λ."""
