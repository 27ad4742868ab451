"""Pairs that blocking or pruning dropped, but that a matching housemate could rescue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import BLANK, Comparisons, FieldLevels
from engine.compare.given_pairs import tally_of_rows
from engine.compare.merging import with_tally
from engine.compare.patterns import PatternTally
from engine.compare.pruning import generous_weights
from engine.progress import Progress, silent
from engine.records.households import Households, Membership
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass
from engine.threads import in_threads

STAGE = "Comparing housemates"
_MOST_TIED = 4  # best partners of a record; more say nothing about its household
# A generous weight on a person's own fields: two outright differences, and nothing to offset them
_UNLIKE = -2.0


def with_housemates(
    comparisons: Comparisons,
    records: EncodedRecords,
    passes: Sequence[Pass],
    households: Households,
    progress: Progress = silent,
    delivered: tuple[Flags, Flags] | None = None,
) -> Comparisons:
    """The comparisons with their households, and with the housemates of each record and its best partner."""
    progress(STAGE, None)
    a, b = unpaired_housemates(comparisons, households, *best_pairs(comparisons, households))
    if delivered:
        wanted = delivered[0][a] | delivered[not comparisons.deduplicating][b]
        a, b = a[wanted], b[wanted]
    tally = housemates_tally(records, passes, comparisons.fields, (a, b), progress)
    return replace(with_tally(comparisons, tally), households=households)


def housemates_tally(
    records: EncodedRecords,
    passes: Sequence[Pass],
    fields: Sequence[FieldLevels],
    rows: tuple[Ints, Ints],
    progress: Progress = silent,
) -> PatternTally:
    """Those of these pairs that are not plainly two people."""
    is_own = [field.role == "person" for field in fields]

    def are_alike(levels: Sequence[Ints]) -> Flags:
        return generous_weights(fields, np.where(is_own, np.column_stack(levels), BLANK)) > _UNLIKE

    return tally_of_rows(records, passes, fields, rows, progress, STAGE, are_alike)


def best_pairs(comparisons: Comparisons, households: Households) -> tuple[Ints, Ints]:
    """The likely pairs that are the best of both their records in two sources, where both have housemates."""
    of_pattern = generous_weights(comparisons.fields, comparisons.patterns).astype(np.float32)
    is_likely = of_pattern > np.log(max(comparisons.size_a, comparisons.size_b))
    likely = np.flatnonzero(is_likely[comparisons.pattern])
    a, b, weight = comparisons.a[likely], comparisons.b[likely], of_pattern[comparisons.pattern[likely]]
    if comparisons.sources:
        a, b = comparisons.sources.in_order(a, b)
    claims = comparisons.claims("one-to-one", (a, b))
    best = np.logical_and(*in_threads(partial(_is_best, weight=weight), claims, STAGE, silent))
    best &= (households.first.size_at[a] > 1) & (households.second.size_at[b] > 1)
    return a[best], b[best]


def unpaired_housemates(
    comparisons: Comparisons, households: Households, a: Ints, b: Ints
) -> tuple[Ints, Ints]:
    """The pairs, not yet retained, of the other members of these pairs' households."""
    first, second = households.first, households.second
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
    if comparisons.deduplicating:
        a, b = np.minimum(a, b), np.maximum(a, b)
    order = np.argsort(a.astype(np.int64) << 32 | b)
    new = order[comparisons.find(a[order], b[order]) < 0]
    return a[new].astype(np.int32), b[new].astype(np.int32)


def _is_best(record: Ints, weight: Floats) -> Flags:
    size = int(record.max(initial=0)) + 1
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
