"""Small hand-made inputs for the sampler and its estimators."""

import numpy as np

from engine.bayes.posterior import Posterior, SamplerSettings
from engine.compare.comparisons import Comparisons, FieldLevels


def comparisons_of(levels, candidate, level_count):
    """From every pair's levels (A, B, F), and which pairs (A, B) are candidates."""
    size_a, size_b, field_count = levels.shape
    fields = tuple(
        FieldLevels(
            f"field {number}",
            "person",
            tuple(map(str, range(level_count))),
            tuple(range(level_count)),
            tuple(np.bincount(levels[..., number].ravel(), minlength=level_count) / candidate.size),
        )
        for number in range(field_count)
    )
    patterns, pattern, counts = np.unique(levels[candidate], axis=0, return_inverse=True, return_counts=True)
    a, b = np.nonzero(candidate)
    shares = np.zeros((field_count, size_a)), np.zeros((field_count, size_b))
    return Comparisons(
        size_a,
        size_b,
        False,
        fields,
        patterns.astype(np.uint8),
        counts,
        a,
        b,
        pattern,
        np.ones_like(a),
        *shares,
    )


def matchings(a, b):
    """Every 1-1 set of the edges, as lists of indices."""
    found = [[]]
    for edge in range(len(a)):
        found += [[*old, edge] for old in found if a[edge] not in a[old] and b[edge] not in b[old]]
    return found


def posterior_of(draws, size_a, fixed=0):
    """From draws (D, B) that give each record of the second file its partner, or -1."""
    draws = np.asarray(draws)
    draw, b = np.nonzero(draws >= 0)
    size_b = draws.shape[1]
    pair, spell_pair = np.unique(draws[draw, b] * size_b + b, return_inverse=True)
    overlap = (draws >= 0).sum(axis=1) + fixed
    return Posterior(
        SamplerSettings(), size_a + fixed, size_b + fixed, fixed, pair, pair // size_b, pair % size_b,
        spell_pair, draw, draw + 1, overlap, overlap[None], np.zeros((1, len(draws), 0)),
    )  # fmt: skip
