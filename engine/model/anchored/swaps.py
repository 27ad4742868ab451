"""Two names that were written in each other's place are one slip, though each field shows half of it."""

from itertools import combinations

import numpy as np

from engine.arrays import Floats
from engine.compare.comparisons import Comparisons
from engine.compare.scales import swapped_label
from engine.model.anchored.levels import Levels

_WHOLE_SWAPS = (
    0.8  # of the swaps that one name shows, the other shows too; in the rest it is misspelt as well
)


def swap_term(comparisons: Comparisons, levels: Levels, m: Floats) -> Floats:
    """(P,) what a pair gains if its swap is charged once instead of twice."""
    fields, patterns = comparisons.fields, comparisons.patterns
    term = np.zeros(len(patterns))
    for one, other in combinations(range(len(fields)), 2):
        halves = {one: swapped_label(fields[other].name), other: swapped_label(fields[one].name)}
        if not all(label in fields[at].levels for at, label in halves.items()):
            continue
        places = [fields[at].levels.index(label) for at, label in halves.items()]
        chances = np.array([m[levels.field == at][place] for at, place in zip(halves, places, strict=True)])
        term[(patterns[:, [one, other]] == places).all(axis=1)] += np.log(_WHOLE_SWAPS / chances.max())
    return term
