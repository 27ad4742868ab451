"""Some groups of a large linkage, as a small one that a model can score or be fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.compare.record_groups import RecordGroups
from engine.records.households import Households

# The first records that are sampled from the groups with a likely match, and from the others. A level that
# one match in 2,500 has is then seen ten times.
SAMPLED_RECORDS = 25_000, 10_000
_MOST_PAIRS_A_RECORD = 8  # where records have more, fewer are sampled
_LARGE_GROUP = 1_000  # pairs; a larger one is drawn with a greater chance, so that it stands for few


@dataclass(frozen=True, eq=False, kw_only=True)
class Excerpt(Comparisons):
    """The chosen groups' pairs, and the best rival of each that reaches outside. Records are renumbered."""

    rows_a: Ints  # each record's row in the whole file
    rows_b: Ints
    pair: Ints  # (N,) each pair's place among all
    is_own: Flags  # (N,) false for the rivals
    labels: Labels
    whole_product: int

    @property
    def all_pairs(self) -> int:
        return self.whole_product

    def rows(self, some: Ints) -> tuple[Ints, Ints]:
        return self.rows_a[self.a[some]], self.rows_b[self.b[some]]


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupSample(Excerpt):
    """Groups drawn at random. The pattern table is an estimate of the whole one."""

    weight_a: Floats  # each record's design weight; 0 outside the groups
    weight_b: Floats
    whole_dropped: Ints

    @cached_property
    def design_weight(self) -> Floats:
        return self.weight_a[self.a]

    @cached_property
    def dropped(self) -> Ints:
        return self.whole_dropped


def pairs_of_groups(groups: RecordGroups, chosen: Flags) -> Ints:
    rows = np.flatnonzero(chosen[groups.of_a])
    starts = groups.pair_starts[rows].astype(np.int64)
    counts = groups.pair_starts[rows + 1] - starts
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def excerpt(whole: Comparisons, groups: RecordGroups, chosen: Flags, own: Ints, labels: Labels) -> Excerpt:
    """`own` are the chosen groups' pairs, or some of them. The pattern table is the whole one."""
    inside_a, inside_b = chosen[groups.of_a], chosen[groups.of_b]
    partners = whole.b[own]
    rivals = groups.best_of_b[partners[~inside_b[partners]]]
    rivals = rivals[rivals >= 0]
    pair = np.sort(np.append(own, rivals[~inside_a[whole.a[rivals]]]))
    return _renumbered(whole, pair[np.diff(pair, prepend=-1) > 0], inside_a, inside_b, labels)


def excerpt_of_pairs(whole: Comparisons, pair: Ints, labels: Labels) -> Excerpt:
    """Just these pairs, with their records and those records' housemates."""
    inside_a = np.zeros(whole.size_a, bool)
    inside_b = inside_a if whole.deduplicating else np.zeros(whole.size_b, bool)
    inside_a[whole.a[pair]], inside_b[whole.b[pair]] = True, True
    if homes := whole.households:
        for inside, own in ((inside_a, homes.first), (inside_b, homes.second)):
            inside |= np.isin(own.household, own.household[inside], kind="table") & (own.size_at > 0)
    return _renumbered(whole, pair, inside_a, inside_b, labels)


def _renumbered(whole: Comparisons, pair: Ints, inside_a: Flags, inside_b: Flags, labels: Labels) -> Excerpt:
    a, b = whole.a[pair], whole.b[pair]
    wanted_a = inside_a.copy()
    wanted_b = wanted_a if whole.deduplicating else inside_b.copy()
    wanted_a[a], wanted_b[b] = True, True
    labels = labels.where(wanted_a[labels.a] | wanted_b[labels.b])
    wanted_a[labels.a], wanted_b[labels.b] = True, True
    (rows_a, number_a), (rows_b, number_b) = _numbered(wanted_a), _numbered(wanted_b)
    # A record outside the groups lacks its housemates, and so is given no household.
    homes = whole.households and Households(
        whole.households.first.of_rows(rows_a, inside_a[rows_a]),
        whole.households.second.of_rows(rows_b, inside_b[rows_b]),
        whole.households.alike,
    )
    found = Excerpt(
        len(rows_a), len(rows_b), whole.deduplicating, whole.fields, whole.patterns, whole.counts,
        number_a[a], number_b[b], whole.pattern[pair], whole.found_by[pair],
        whole.share_a.take(rows_a, axis=1), whole.share_b.take(rows_b, axis=1), whole.pruned,
        households=homes, rows_a=rows_a, rows_b=rows_b, pair=pair, is_own=inside_a[a], labels=labels,
        sources=whole.sources and whole.sources.of_rows(rows_a), whole_product=whole.all_pairs,
    )  # fmt: skip
    ends = number_a[labels.a], number_b[labels.b]
    return replace(found, labels=replace(labels, a=ends[0], b=ends[1], pair=found.find(*ends)))


def _numbered(wanted: Flags) -> tuple[Ints, Ints]:
    rows, number = np.flatnonzero(wanted), np.empty(len(wanted), np.int32)
    number[rows] = np.arange(len(rows))
    return rows, number


def sample_groups(whole: Comparisons, groups: RecordGroups, labels: Labels) -> GroupSample:
    """A stratified sample, with every group that has a label."""
    pairs, chance = groups.pair_counts(), np.zeros(len(groups.is_likely))
    strata = groups.is_likely, ~groups.is_likely
    for stratum, most in zip(strata, SAMPLED_RECORDS, strict=True):
        size = max(stratum[groups.of_a].sum(), pairs.sum(where=stratum) / _MOST_PAIRS_A_RECORD, 1)
        chance[stratum] = np.minimum(most / size * np.maximum(pairs[stratum] / _LARGE_GROUP, 1), 1)
    chance[groups.of_a[labels.a]] = 1
    chosen = np.random.default_rng(0).random(len(chance)) < chance
    weight = np.divide(chosen, chance, out=chance)
    # The smaller file's records must add up, or a file that is matched in full could seem to overflow.
    of_smaller = groups.of_b if whole.size_b < whole.size_a and groups.against_b.max() > 1 else groups.of_a
    records = np.bincount(of_smaller, minlength=len(weight))
    for stratum in strata:
        drawn = stratum & (weight != 1)
        if sampled := weight[drawn] @ records[drawn]:
            weight[drawn] *= records[drawn].sum() / sampled

    some = excerpt(whole, groups, chosen, pairs_of_groups(groups, chosen), labels)
    weight_a, weight_b = weight[groups.of_a[some.rows_a]], weight[groups.of_b[some.rows_b]]
    counts = whole.dropped + np.rint(sum_by(some.pattern, weight_a[some.a], len(whole.counts))).astype(int)
    parts = {name: getattr(some, name) for name in some.__dataclass_fields__} | {"counts": counts}
    return GroupSample(**parts, weight_a=weight_a, weight_b=weight_b, whole_dropped=whole.dropped)
