"""Where matches are few, EM uses their class for housemates that the other classes fit badly.

Spouses and the residents of an institution are the usual ones. That class is then kept as a second kind of
family, and the matches are sought again with m held at typical values on a person's own fields.
"""

from dataclasses import replace

import numpy as np

from engine.compare.comparisons import BLANK, DISAGREE
from engine.model.anchored.classes import (
    MATCH,
    ExpectedCounts,
    Parameters,
    Problem,
    held_near_chance,
    maximise,
    start,
    with_m,
)
from engine.model.anchored.levels import OWN_NAMES
from engine.model.anchored.mover_stayer import all_stayers

_LEAST_AGREEMENT = 0.75  # at least in part and beyond chance, on some identifying field
_LEAST_FILLED = 0.5
WARNING = (
    "Few pairs look like one person, too few to learn from freely, so the weights of a person's own fields "
    "rest on typical values. Label a sample and refit before relying on the error rates."
)


def found_housemates(problem: Problem, parameters: Parameters) -> bool:
    """Whether the class meant for matches mostly agrees on no field that tells housemates apart."""
    levels, m, u = problem.levels, parameters.probabilities[MATCH], parameters.u
    filled_m, filled_u = (levels.field_total(one * (levels.level != BLANK)) for one in (m, u))
    agreement = 1 - (m / filled_m) / (u / filled_u)
    telling = levels.identifying & (levels.level == DISAGREE) & (filled_m > _LEAST_FILLED)
    # Only names are sure to agree among matches: an email or a date may just have changed.
    named = any(problem.comparisons.fields[at].kind in OWN_NAMES for at in levels.field[telling])
    return bool(problem.households and named and agreement[telling].max() < _LEAST_AGREEMENT)


def demoted(problem: Problem, parameters: Parameters) -> Parameters:
    """Make the class meant for matches one more kind of family, and seek the matches afresh."""
    levels, fresh = problem.levels, start(problem)
    kind = held_near_chance(levels, parameters.probabilities[MATCH], levels.identifying)
    return replace(
        fresh,
        moves=all_stayers(levels),
        probabilities=np.vstack([fresh.probabilities[MATCH], parameters.probabilities[1:], kind]),
        sizes=np.hstack([fresh.sizes[MATCH], parameters.sizes[1:], parameters.sizes[MATCH]]),
    )


def maximise_constrained(problem: Problem, counts: ExpectedCounts, earlier: Parameters) -> Parameters:
    parameters = maximise(problem, counts, earlier)
    m = np.where(problem.levels.of_household, parameters.probabilities[MATCH], problem.guess[MATCH])
    return with_m(parameters, m)
