"""Pairs that blocking or pruning dropped, but that a matching housemate could rescue."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Flags, Ints, first_of_equals
from engine.compare.comparisons import BLANK, Comparisons, FieldLevels
from engine.compare.given_pairs import tally_of_rows
from engine.compare.merging import with_tally
from engine.compare.patterns import PatternTally
from engine.compare.pruning import generous_weights
from engine.kernels import kernel
from engine.kernels.layouts import Float32s, Int32s
from engine.progress import Progress, silent
from engine.records.households import Households, Membership
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass
from engine.threads import together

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
    of_pattern[of_pattern <= np.log(max(comparisons.size_a, comparisons.size_b))] = -np.inf
    a, b, pattern = comparisons.a, comparisons.b, comparisons.pattern
    claims: tuple[Ints, ...] = a, b
    if sources := comparisons.sources:  # whose claims are costly to number
        likely = np.flatnonzero(np.isfinite(of_pattern)[pattern])
        (a, b), pattern = sources.in_order(a[likely], b[likely]), pattern[likely]
        claims = tuple(first_of_equals(claim)[1] for claim in sources.claims(a, b))
    sides = (partial(_is_best, claim, pattern, of_pattern) for claim in claims)
    best = np.flatnonzero(np.logical_and(*together(STAGE, silent, *sides)))
    best = best[(households.first.size_at[a[best]] > 1) & (households.second.size_at[b[best]] > 1)]
    return a[best], b[best]


def unpaired_housemates(
    comparisons: Comparisons, households: Households, a: Ints, b: Ints
) -> tuple[Ints, Ints]:
    """The pairs, not yet retained, of the other members of these pairs' households."""
    first, second = households.first, households.second
    width = len(second.sizes)
    example, home = first_of_equals(first.household[a].astype(np.int64) * width + second.household[b])
    homes = first.household[a[example]], second.household[b[example]]
    (rows_a, counts_a), (rows_b, counts_b) = (
        _other_members(membership, own, home, rows)
        for membership, own, rows in zip((first, second), homes, (a, b), strict=True)
    )
    of, place = _spread(counts_a * counts_b)
    a = rows_a[(np.cumsum(counts_a) - counts_a)[of] + place // counts_b[of]]
    b = rows_b[(np.cumsum(counts_b) - counts_b)[of] + place % counts_b[of]]
    if comparisons.deduplicating:
        a, b = np.minimum(a, b), np.maximum(a, b)
    order = np.argsort(a.astype(np.int64) << 32 | b)
    new = order[comparisons.find(a[order], b[order]) < 0]
    return a[new].astype(np.int32), b[new].astype(np.int32)


@kernel
def _is_best(record: Int32s, pattern: Int32s, weight: Float32s) -> Flags:
    """Marks the pairs whose pattern has their record's greatest `weight`, if that is finite."""
    size = record.max() + 1 if len(record) else 0
    top, ties, is_top = (
        np.full(size, -np.inf, np.float32),
        np.zeros(size, np.int32),
        np.zeros(len(record), np.bool_),
    )
    for pair in range(len(record)):
        row = np.uint32(record[pair])
        top[row] = max(top[row], weight[np.uint32(pattern[pair])])
    for pair in range(len(record)):
        own = weight[np.uint32(pattern[pair])]
        is_top[pair] = (own == top[np.uint32(record[pair])]) & (own > -np.inf)
    for pair in range(len(record)):
        if is_top[pair]:
            ties[record[pair]] += 1
    for pair in range(len(record)):
        is_top[pair] = is_top[pair] and ties[record[pair]] <= _MOST_TIED
    return is_top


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
