"""Agreement on a rare value says more than agreement on a common one."""

import numpy as np

from engine.arrays import Floats
from engine.pairs.comparisons import Comparisons

K = dict(power=1.0, kappa=1.0, partial=0.0)


def frequency_terms(comparisons: Comparisons) -> tuple[Floats, Floats]:
    """(N,) each: the term from all fields, and the part of it that comes from household fields."""
    total, household = np.zeros((2, len(comparisons)), np.float32)
    for column, field in enumerate(comparisons.fields):
        share_a, share_b = comparisons.share_a[column], comparisons.share_b[column]
        known = share_a > 0
        if not known.any():
            continue
        values = np.count_nonzero(known) + (0 if comparisons.deduplicating else np.count_nonzero(share_b))
        typical = float(share_a[known].mean())
        level = comparisons.patterns[:, column]
        agree = np.flatnonzero((level == field.exact)[comparisons.pattern])
        prior = K["kappa"] / values
        term = K["power"] * np.log((typical + prior) / (share_a[comparisons.a[agree]] + prior))
        total[agree] += term
        if field.role == "household":
            household[agree] += term
    return total, household
