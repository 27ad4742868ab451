"""Correcting a model's scores by known nonmatches and by labels, and choosing λ."""
