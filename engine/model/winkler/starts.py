"""Where EM starts for the paper's models: a guess, or the labelled pairs."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, sum_by
from engine.compare.comparisons import BLANK, Comparisons
from engine.model.winkler.cells import Cells, Recoding
from engine.model.winkler.loglinear import independent
from engine.model.winkler.mixture import Evidence, Mixture, e_step, even_categories

_AGREEING = 0.85  # of a field's values that are not blank, among matches
_GUESS_WORTH = 5.0  # labelled pairs; keeps a level that no label shows from starting at zero


def _guesses(comparisons: Comparisons, recoding: Recoding) -> tuple[list[Floats], list[Floats]]:
    """Each field's states among pairs that mostly agree, and among pairs drawn at random."""
    agreeing, by_chance = [], []
    for levels, states in zip(comparisons.fields, recoding.state_of_level, strict=True):
        m = np.full(len(states), (1 - _AGREEING) / (len(states) - 2))
        m[-1], m[BLANK] = _AGREEING, 0
        m *= 1 - levels.u[BLANK]
        m[BLANK] = levels.u[BLANK]
        agreeing.append(sum_by(states, m + 1e-9) / (m + 1e-9).sum())
        by_chance.append(sum_by(states, levels.u))
    return agreeing, by_chance


def guessed_weight(comparisons: Comparisons, recoding: Recoding, cells: Cells) -> Floats:
    """(K,) a weight that needs no fitting, by which an enriched set is chosen."""
    ratios = zip(*_guesses(comparisons, recoding), cells.states.T, strict=True)
    return np.sum([np.log(m / u)[states] for m, u, states in ratios], axis=0)


def guessed_start(comparisons: Comparisons, recoding: Recoding, classes: int) -> Mixture:
    """Matches mostly agree; a household agrees on its own fields; the rest agree by chance."""
    agreeing, by_chance = _guesses(comparisons, recoding)
    counts = recoding.count(None, comparisons.dropped)
    # Blocking makes its keys agree more often than chance, so chance is read from the candidates.
    unrelated = [
        (recoding.cells.table((column,), counts) + chance) / (counts.sum() + 1)
        for column, chance in enumerate(by_chance)
    ]
    household = [
        (agreeing if levels.role == "household" else by_chance)[column]
        for column, levels in enumerate(comparisons.fields)
    ]
    share = min(min(comparisons.size_a, comparisons.size_b) / 2 / max(counts.sum(), 1), 0.25)
    margins = [agreeing, household, unrelated] if classes == 3 else [agreeing, unrelated]
    shares = np.array([*[share] * (classes - 1), 1 - share * (classes - 1)])
    return Mixture(shares, tuple(map(independent, margins)), even_categories(classes, recoding.cells))


def labelled_start(guess: Mixture, evidence: Evidence) -> Mixture:
    """The labels' own frequencies. The guess divides the nonmatches between their classes."""
    labelled = replace(evidence, unlabelled=np.zeros(len(evidence.cells)), smoothing=0.0)
    expected, _ = e_step(guess, labelled)

    def blend(counts: Floats, guessed: Floats) -> Floats:
        return (counts + _GUESS_WORTH * guessed) / (counts.sum() + _GUESS_WORTH)

    classes = []
    for within, counts in enumerate(expected):
        guessed = enumerate(guess.margins(within))
        classes.append(independent([blend(evidence.cells.table((at,), counts), one) for at, one in guessed]))
    return replace(guess, shares=blend(expected.sum(axis=1), guess.shares), classes=tuple(classes))
