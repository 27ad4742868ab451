"""Pairs that blocking or pruning dropped, but that a matching housemate could rescue."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparer import comparer_for
from engine.compare.comparisons import BLANK, Comparisons
from engine.compare.given_pairs import tally_of_rows
from engine.compare.merging import with_tally
from engine.compare.patterns import PatternTally
from engine.compare.pruning import generous_weights
from engine.progress import Progress, silent
from engine.records.households import Households, Membership
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass

_STAGE = "Comparing housemates"
_MOST_TIED = 4  # best partners of a record; more say nothing about its household
_UNLIKE = (
    -2.0
)  # a generous weight on a person's own fields: two outright differences, and nothing to offset them


def with_housemates(
    comparisons: Comparisons,
    records: EncodedRecords,
    passes: Sequence[Pass],
    households: Households,
    progress: Progress = silent,
) -> Comparisons:
    """The comparisons with their households, and with the housemates of each record and its best partner."""
    tally = housemates_tally(comparisons, records, passes, households, progress)
    whole = replace(with_tally(comparisons, tally), households=households)
    if (search := whole.search) is None:
        return whole
    searched, added = (one.a.astype(np.int64) * whole.size_b + one.b for one in (search, tally))
    return replace(whole, search=replace(search, missed=search.missed & ~np.isin(searched, added)))


def housemates_tally(
    comparisons: Comparisons,
    records: EncodedRecords,
    passes: Sequence[Pass],
    households: Households,
    progress: Progress = silent,
    delivered: tuple[Flags, Flags] | None = None,
) -> PatternTally:
    """The housemates' pairs that are not yet retained; with `delivered`, only those of such records."""
    progress(_STAGE, None)
    a, b = _unpaired_housemates(comparisons, households)
    if delivered:
        wanted = delivered[0][a] | delivered[1][b]
        a, b = a[wanted], b[wanted]
    levels = np.empty((len(a), len(records.fields)), np.uint8)
    for at, encoded in enumerate(records.fields if len(a) else ()):
        progress(_STAGE, at / len(records.fields))
        levels[:, at] = comparer_for(records, encoded).levels(a, b)
    is_own = [field.role == "person" for field in comparisons.fields]
    alike = generous_weights(comparisons.fields, np.where(is_own, levels, BLANK)) > _UNLIKE
    progress(_STAGE, None)
    return tally_of_rows(records, passes, comparisons.fields, a[alike], b[alike], list(levels[alike].T))


def _unpaired_housemates(comparisons: Comparisons, households: Households) -> tuple[Ints, Ints]:
    """The pairs, not yet retained, of the other members of two households that have a best pair."""
    first, second = households.first, households.second
    weight = generous_weights(comparisons.fields, comparisons.patterns).astype(np.float32)[
        comparisons.pattern
    ]
    likely = np.flatnonzero(weight > np.log(max(comparisons.size_a, comparisons.size_b)))
    a, b, weight = comparisons.a[likely], comparisons.b[likely], weight[likely]
    best = _is_best(a, weight, comparisons.size_a) & _is_best(b, weight, comparisons.size_b)
    best &= (first.size_at[a] > 1) & (second.size_at[b] > 1)
    a, b = a[best], b[best]
    width = len(second.sizes)
    homes, home = np.unique(
        first.household[a].astype(np.int64) * width + second.household[b], return_inverse=True
    )
    (rows_a, counts_a), (rows_b, counts_b) = (
        _other_members(membership, own, home, rows)
        for membership, own, rows in zip(
            (first, second), np.divmod(homes, max(width, 1)), (a, b), strict=True
        )
    )
    of, place = _spread(counts_a * counts_b)
    a = rows_a[(np.cumsum(counts_a) - counts_a)[of] + place // counts_b[of]]
    b = rows_b[(np.cumsum(counts_b) - counts_b)[of] + place % counts_b[of]]
    order = np.lexsort((b, a))
    new = order[comparisons.find(a[order], b[order]) < 0]
    return a[new].astype(np.int32), b[new].astype(np.int32)


def _is_best(record: Ints, weight: Floats, size: int) -> Flags:
    top = np.full(size, -np.inf, np.float32)
    np.maximum.at(top, record, weight)
    is_top = weight == top[record]
    return is_top & (np.bincount(record[is_top], minlength=size)[record] <= _MOST_TIED)


def _other_members(membership: Membership, own: Ints, home: Ints, paired: Ints) -> tuple[Ints, Ints]:
    """The rows of the households `own` in turn, and their counts, without those `paired` in each `home`."""
    sizes = membership.sizes[own]
    of, place = _spread(sizes)
    free = np.ones(len(of), bool)
    free[(np.cumsum(sizes) - sizes)[home] + membership.place[paired]] = False
    return membership.members[membership.starts[own][of] + place][free], np.bincount(of[free], None, len(own))


def _spread(counts: Ints) -> tuple[Ints, Ints]:
    """For each of so many items in all, its group and its place in that."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]
