"""Some pairs by what they compete for, alike for two files and for stacked sources."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints, renumbered
from engine.compare.pair_list import PairList
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, RivalGraph, propagate
from engine.spec.linkage import Cardinality, single_sides

_SWEEPS = 8


@dataclass(frozen=True, eq=False)
class Claims:
    """Shapes: K pairs; E ends at which pairs may compete; G groups, one for each two sources."""

    pair: Ints  # (K,) among the retained pairs
    ends: tuple[Ints, ...]  # (K,) each: a small number that rivals share
    group: Ints  # (K,)
    records: Ints  # (E, G) how many there are at that end
    is_single: Flags  # (E, G) whether such a record has one match at most in the other source

    @property
    def groups(self) -> int:
        return self.records.shape[1]

    def contested(self, log_odds: Floats) -> Floats:
        """(K,) roughly, the pairs' log-odds once they have competed among themselves."""
        some, graph = self._rivalry
        odds, found = (
            np.exp(np.minimum(log_odds[some], MAX_LOG_ODDS), dtype=np.float64),
            log_odds.astype(float),
        )
        found[some] += np.log(propagate(graph, odds, _SWEEPS).factor)
        return found

    @cached_property
    def _rivalry(self) -> tuple[Ints, RivalGraph]:
        """The pairs that have a rival, which in a large linkage few do."""
        some = np.flatnonzero(np.any([np.bincount(end)[end] > 1 for end in self.ends], axis=0))
        first, last = (renumbered(end[some]) for end in (self.ends[0], self.ends[-1]))
        free = (np.zeros(end.max(initial=0) + 1, bool) for end in (first, last))
        return some, RivalGraph(first, last, next(free), next(free), b_exclusive=len(self.ends) > 1)


def claims_of(pairs: PairList, cardinality: Cardinality, some: Ints) -> Claims | None:
    """Those of these pairs that have a record with one match at most; None if no source is known to be so."""
    if (sources := pairs.sources) is None:
        sides = single_sides(cardinality, pairs.deduplicating)
        records = np.array([[pairs.size_a], [pairs.size_b]])[list(sides)]
        ends = pairs.claims(cardinality, (pairs.a[some], pairs.b[some]))
        return Claims(some, ends, np.zeros(len(some), int), records, records >= 0) if sides else None
    first, second = np.divmod(np.arange(len(sources) ** 2), len(sources))
    is_single, group = ~sources.duplicates[[second, first]], sources.cells(pairs.a[some], pairs.b[some])
    if not is_single.any():
        return None
    competes = (is_single[0] | is_single[1])[group]
    some, group = some[competes], group[competes]
    ends = tuple(renumbered(end) for end in sources.claims(pairs.a[some], pairs.b[some]))
    return Claims(some, ends, group, sources.sizes[[first, second]], is_single)
