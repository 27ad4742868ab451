"""The pairs between each two sources, as a linkage of two files whose households can be paired off."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from engine.arrays import Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.records.households import Households

_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class TwoSources:
    """Records are numbered within their source, and the pairs are sorted by `a`."""

    name: str  # empty for a linkage of two files
    households: Households
    a: Ints
    b: Ints
    pair: Ints | slice  # among all the retained pairs
    rows: tuple[Ints | slice, Ints | slice]  # each source's, in its table

    def own(self, labels: Labels, retained: int) -> Labels:
        """The labels on these pairs, by their places here."""
        if isinstance(self.pair, slice) or not len(labels):
            return labels
        place = np.full(retained + 1, -1)
        place[self.pair] = np.arange(len(self.pair))
        return replace(labels, pair=place[labels.pair])


def each_two_sources(pairs: Comparisons, households: Households) -> Iterator[TwoSources]:
    """Those that both hold each person once."""
    if (sources := pairs.sources) is None:
        yield TwoSources("", households, pairs.a, pairs.b, _ALL, (_ALL, _ALL))
        return
    rows = [np.flatnonzero(sources.code == at) for at in range(len(sources))]
    homes, number = [households.first.of_rows(own) for own in rows], np.empty(pairs.size_a, np.int32)
    for own in rows:
        number[own] = np.arange(len(own))
    cells = sources.cells(pairs.a, pairs.b)
    for first, second in combinations(np.flatnonzero(~sources.duplicates).tolist(), 2):
        pair = np.flatnonzero(cells == first * len(sources) + second)
        a, b = (number[own] for own in sources.in_order(pairs.a[pair], pairs.b[pair]))
        order = np.argsort(a, kind="stable")
        if len(pair):
            name = f"{sources.names[first]}\n{sources.names[second]}"
            both = Households(homes[first], homes[second], households.alike)
            yield TwoSources(name, both, a[order], b[order], pair[order], (rows[first], rows[second]))
