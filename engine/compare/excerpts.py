"""Some groups of a large linkage, as a small one that a model can score or be fitted to."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, among, distinct, first_of_equals, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.compare.record_groups import RecordGroups, Rows
from engine.records.households import Households

# The first records that are sampled from the groups with a likely match, and from the others. A level that
# one match in 2,500 has is then seen ten times.
SAMPLED_RECORDS = 25_000, 10_000
_WITHIN_ONE_TABLE = 5  # times as many, since a person's records count as one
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


def pairs_of_rows(groups: RecordGroups, rows: Ints) -> Ints:
    starts = groups.pair_starts[rows].astype(np.int64)
    counts = groups.pair_starts[rows + 1] - starts
    return np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def excerpt(whole: Comparisons, groups: RecordGroups, inside: Rows, own: Ints, labels: Labels) -> Excerpt:
    """`own` are the pairs of some groups' records, or some of them. The pattern table is the whole one.

    It does nothing for each record of the files, or a linkage's parts would take time as their square.
    """
    partners = distinct(whole.b[own])
    rivals = groups.best_of_b[partners[~among(partners, inside[1])]]
    rivals = rivals[rivals >= 0]
    return _renumbered(whole, distinct(own, rivals[~among(whole.a[rivals], inside[0])]), inside, labels)


def excerpt_of_pairs(whole: Comparisons, pair: Ints, labels: Labels) -> Excerpt:
    """Just these pairs, with their records and those records' housemates."""
    inside_a = np.zeros(whole.size_a, bool)
    inside_b = inside_a if whole.deduplicating else np.zeros(whole.size_b, bool)
    inside_a[whole.a[pair]], inside_b[whole.b[pair]] = True, True
    if homes := whole.households:
        for inside, own in ((inside_a, homes.first), (inside_b, homes.second)):
            inside |= np.isin(own.household, own.household[inside], kind="table") & (own.size_at > 0)
    return _renumbered(whole, pair, (np.flatnonzero(inside_a), np.flatnonzero(inside_b)), labels)


class _Numbered(NamedTuple):
    """One file's records in an excerpt."""

    rows: Ints
    is_inside: Flags
    of_ends: list[Ints]  # the new numbers in each of the given arrays

    @classmethod
    def of(cls, inside: Ints, *ends: Ints) -> "_Numbered":
        every = np.concatenate([inside, *ends])
        first, number = first_of_equals(every)
        own, *of_ends = np.split(number, np.cumsum([len(one) for one in (inside, *ends)])[:-1])
        return cls(every[first], np.bincount(own, minlength=len(first)) > 0, of_ends)


def _renumbered(whole: Comparisons, pair: Ints, inside: Rows, labels: Labels) -> Excerpt:
    a, b = whole.a[pair], whole.b[pair]
    if len(labels):
        wanted = [np.append(inside[0], a), np.append(inside[1], b)]
        wanted = [np.concatenate(wanted)] * 2 if whole.deduplicating else wanted
        labels = labels.where(among(labels.a, wanted[0]) | among(labels.b, wanted[1]))
    if whole.deduplicating:
        one = _Numbered.of(inside[0], a, labels.a, b, labels.b)
        other = one._replace(of_ends=one.of_ends[2:])
    else:
        one, other = _Numbered.of(inside[0], a, labels.a), _Numbered.of(inside[1], b, labels.b)
    # A record outside the groups lacks its housemates, and so is given no household.
    homes = whole.households and Households(
        whole.households.first.of_rows(one.rows, one.is_inside),
        whole.households.second.of_rows(other.rows, other.is_inside),
        whole.households.alike,
    )
    a, b = one.of_ends[0], other.of_ends[0]
    found = Excerpt(
        len(one.rows), len(other.rows), whole.deduplicating, whole.fields, whole.patterns, whole.counts,
        a, b, whole.pattern[pair], whole.found_by[pair],
        whole.share_a.take(one.rows, axis=1), whole.share_b.take(other.rows, axis=1), whole.pruned,
        households=homes, rows_a=one.rows, rows_b=other.rows, pair=pair, is_own=one.is_inside[a],
        labels=labels, sources=whole.sources and whole.sources.of_rows(one.rows),
        whole_product=whole.all_pairs,
    )  # fmt: skip
    ends = one.of_ends[1], other.of_ends[1]
    return replace(found, labels=replace(labels, a=ends[0], b=ends[1], pair=found.find(*ends)))


def sample_groups(whole: Comparisons, groups: RecordGroups, labels: Labels) -> GroupSample:
    """A stratified sample, with every group that has a label."""
    pairs, chance = groups.pair_counts(), np.zeros(len(groups.is_likely))
    strata = groups.is_likely, ~groups.is_likely
    wanted = np.multiply(SAMPLED_RECORDS, _WITHIN_ONE_TABLE if whole.deduplicating else 1)
    for stratum, most in zip(strata, wanted, strict=True):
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

    inside = np.flatnonzero(chosen[groups.of_a]), np.flatnonzero(chosen[groups.of_b])
    some = excerpt(whole, groups, inside, pairs_of_rows(groups, inside[0]), labels)
    weight_a, weight_b = weight[groups.of_a[some.rows_a]], weight[groups.of_b[some.rows_b]]
    counts = whole.dropped + np.rint(sum_by(some.pattern, weight_a[some.a], len(whole.counts))).astype(int)
    parts = {name: getattr(some, name) for name in some.__dataclass_fields__} | {"counts": counts}
    return GroupSample(**parts, weight_a=weight_a, weight_b=weight_b, whole_dropped=whole.dropped)
