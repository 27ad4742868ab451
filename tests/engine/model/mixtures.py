"""Comparisons drawn from known latent classes, for testing the paper's models."""

import numpy as np

from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.labels import Labels
from engine.model.families import family_of
from engine.model.family import ModelInput, RegionCodes
from engine.model.winkler.fitting import fit_winkler

LEVELS = ("blank", "disagree", "agree")
NAMES = ("first", "age", "sex", "last", "number", "street")
ROLES = ("person",) * 3 + ("household",) * 3
M = np.array([[0.02, 0.1, 0.88], [0.15, 0.15, 0.7], [0.01, 0.04, 0.95]] * 2)
U = np.array(
    [[0.02, 0.96, 0.02], [0.15, 0.8, 0.05], [0.01, 0.69, 0.3],
     [0.02, 0.9, 0.08], [0.15, 0.82, 0.03], [0.01, 0.79, 0.2]]
)  # fmt: skip
HOUSEHOLD = np.vstack([U[:3], M[3:]])


def draw(probabilities, size, rng):
    return np.column_stack([rng.choice(len(row), size, p=row) for row in probabilities])


def sample(matches=2_000, households=0, unrelated=10_000, seed=0, m=M):
    """Each pair's levels, and whether it is a match."""
    rng = np.random.default_rng(seed)
    levels = np.vstack([draw(m, matches, rng), draw(HOUSEHOLD, households, rng), draw(U, unrelated, rng)])
    return levels, np.arange(len(levels)) < matches


def comparisons_of(levels, fields=None, share=None, size=None):
    """Pair i joins record i of each file."""
    count = len(levels)
    fields = fields or tuple(
        FieldLevels(name, role, LEVELS, (0, 1, 4), tuple(u))
        for name, role, u in zip(NAMES, ROLES, U, strict=True)
    )
    patterns, pattern, counts = np.unique(
        levels.astype(np.uint8), axis=0, return_inverse=True, return_counts=True
    )
    rows = np.arange(count, dtype=np.int32)
    share = np.full((len(fields), count), 0.01, np.float32) if share is None else share
    size = size or max(count, 1)
    found_by = np.ones(count, np.uint32)
    return Comparisons(
        size, size, False, fields, patterns, counts, rows, rows, pattern, found_by, share, share
    )


def labels_of(pairs, is_match, design_weight=1.0):
    pairs = np.sort(pairs)
    return Labels(pairs, pairs, pairs, is_match[pairs], np.broadcast_to(design_weight, len(is_match))[pairs])


def winkler_fit(comparisons, labels, model, regions=None):
    """One fit at the model's own λ, and its scores."""
    named = None if regions is None else RegionCodes(list(map(str, range(regions.max() + 1))), regions)
    data = ModelInput(comparisons, "many-to-many", labels, named)
    fit = fit_winkler(data, model)
    return fit, family_of(fit).score(fit, data)
