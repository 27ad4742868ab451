"""Scoring a few new pairs among many that are scored already.

A term that reaches beyond its pair makes the pair's weight depend on others, but only on those that a
chain of possible matches or housemates leads to. So only those are scored again, and the rest keep theirs.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.excerpts import excerpt_of_pairs
from engine.compare.merging import retaining
from engine.compare.union_find import connected
from engine.model.families import family_of
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.terms import reaching, unopposed_log_odds

_POSSIBLE = float(np.log(1e-3))  # log-odds with every rival gone; under them a pair sways no other


def score_some(fit: Fit, data: ModelInput, some: Ints) -> Scores:
    """The scores of some of the pairs, as if there were no others."""
    pairs: Comparisons
    if family_of(fit).allows_pruning:  # it then scores an excerpt, which spares it a million other records
        pairs = found = excerpt_of_pairs(data.comparisons, some, data.labels)
        labels = found.labels
    else:
        pairs = retaining(data.comparisons, some)
        labels = replace(data.labels, pair=pairs.find(data.labels.a, data.labels.b))
    barred = None if data.barred is None else data.barred[some]
    return family_of(fit).score(fit, replace(data, pairs=pairs, labels=labels, barred=barred))


def possible(fit: Fit, scores: Scores) -> Flags:
    """Marks the pairs that could be matches if other pairs were not."""
    terms = family_of(fit).terms
    log_odds = unopposed_log_odds(terms, scores)
    for term in reaching(terms, scores, "neighbours"):
        log_odds -= np.minimum(term, 0)
    return log_odds > _POSSIBLE


class Neighbourhoods:
    """Records that can sway each other's pairs. They are numbered through the first file, then the second."""

    def __init__(self, pairs: Comparisons, ties: Ints) -> None:
        """`ties` are the pairs that could be matches."""
        self._second = second = 0 if pairs.deduplicating else pairs.size_a
        edges = [(pairs.a[ties], pairs.b[ties] + second)]
        if homes := pairs.households:
            for start, own in ((0, homes.first), (second, homes.second)):
                edges.append((own.members + start, np.repeat(own.members[own.starts], own.sizes) + start))
        self._of_record = connected(second + pairs.size_b, *map(np.concatenate, zip(*edges, strict=True)))

    def around(self, rows_a: Ints, rows_b: Ints) -> tuple[Flags, Flags]:
        """For each file, marks the records in the neighbourhoods of these."""
        reached = np.zeros(len(self._of_record), bool)
        reached[self._of_record[rows_a]] = reached[self._of_record[rows_b + self._second]] = True
        marked = reached[self._of_record]
        return marked[: self._second or None], marked[self._second :]


def rescore(
    fit: Fit, data: ModelInput, earlier: Scores, was_at: Ints, disturbed: tuple[Ints, Ints]
) -> Scores:
    """Scores for all the pairs. `was_at` is each one's place in `earlier`, or -1 if it is new.

    `disturbed` are each file's rows that have changed, or have lost a partner or a housemate.
    """
    pairs, is_new = data.comparisons, was_at < 0
    groups = Neighbourhoods(pairs, np.flatnonzero(np.append(possible(fit, earlier), False)[was_at]))

    def reach(through: Flags | Ints) -> tuple[Flags, Flags]:
        in_a, in_b = groups.around(
            np.append(disturbed[0], pairs.a[through]), np.append(disturbed[1], pairs.b[through])
        )
        return in_a[pairs.a], in_b[pairs.b]

    scored = np.flatnonzero(np.logical_or(*reach(is_new)))
    fresh = score_some(fit, data, scored)
    moves = (is_new | np.logical_and(*reach(scored[is_new[scored] & possible(fit, fresh)])))[scored]

    def merged(old: Floats | None, new: Floats | None) -> Floats:
        values = np.zeros(len(pairs), np.float32) if old is None else np.append(old, np.float32(0))[was_at]
        values[scored[moves]] = 0 if new is None else new[moves]
        return values

    names = [one.name for one in family_of(fit).terms if one.name in {*earlier.terms, *fresh.terms}]
    terms = {name: merged(earlier.terms.get(name), fresh.terms.get(name)) for name in names}
    return replace(fresh, weight=merged(earlier.weight, fresh.weight), terms=terms)
