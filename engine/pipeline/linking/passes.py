"""Proposing blocking passes, and judging an analyst's own, without the truth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from engine.blocking.keys import KeyCodes
from engine.blocking.overlap import Codes
from engine.blocking.overlap_join import count_pairs
from engine.blocking.passes import PassCount, count_passes, pass_finds
from engine.blocking.selection import PassKeys, choose_passes, field_groups, sample_matches
from engine.compare.candidates import check_fields
from engine.compare.comparators import comparator_of
from engine.compare.labels import NO_LABELS
from engine.compare.pilot import Pilot, run_pilot
from engine.compare.search import likely_keys, search_sample
from engine.compare.u_probabilities import pairs_between, sample_rows, value_counts
from engine.errors import PairdeskError
from engine.model.train import train
from engine.progress import Progress, silent
from engine.records.table import EncodedField, EncodedRecords
from engine.spec.blocking import Key, Pass
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec

EVERY_PAIR = Pass(())
_LEAST_BUDGET = 5_000_000  # pairs, which take about a second to compare
_PAIRS_A_RECORD = 15  # in larger files, so that time grows only as the records do
_PAIRS_A_MATCH = 50  # where records have many matches each, a budget by records would starve them
_MOST_STRETCHED = 20_000_000  # pairs: beyond it, more candidates were measured to add few matches
_COUNTED_RECORDS = 30_000  # of each file, among which a pass's pairs are counted
_COUNTED_PAIRS = 1_000  # of a pass that takes the whole budget; beyond 30 million records, that takes more
_TEXTS_SOUGHT = 2  # fields that get a nearest-neighbour pass, so that either may be blank or wrong
_SELDOM_FILLED = 0.05  # of the records
_NEIGHBOURS = (3, 20)  # fewer are not worth the search, and more were measured to add few matches
_FOR_NEIGHBOURS = 0.6  # of the budget, at most


@dataclass(frozen=True)
class PassReport:
    count: PassCount
    added_matches: float  # estimated, beyond those of earlier passes


@dataclass(frozen=True)
class BlockingReport:
    passes: tuple[PassReport, ...]
    missed_matches: float  # estimated among those that a pilot could find, so rather too few


def default_budget(size_a: int, size_b: int) -> int:
    return max(_LEAST_BUDGET, _PAIRS_A_RECORD * (size_a + size_b))


def propose_passes(
    records: EncodedRecords,
    *,
    seed: int = 0,
    budget: int | None = None,
    for_cluster: bool = False,
    progress: Progress = silent,
) -> tuple[Pass, ...]:
    """The passes estimated to keep the most matches within an estimated `budget` of pairs.

    The default budget stretches where records have many matches each, since many of those are faint.
    Passes `for_cluster` have only keys that give a record one code.
    """
    check_fields([encoded.field for encoded in records.fields])
    stretches = budget is None
    budget = default_budget(records.size_a, records.size_b) if budget is None else budget
    if budget < 1:
        raise PairdeskError("The budget of pairs must be at least 1.")
    all_pairs = pairs_between(records.size_a, records.size_b, records.deduplicating)
    if all_pairs <= budget:
        return (EVERY_PAIR,)
    records = _in_own_order(records)
    coders = {key: cache(coder) for key, coder in likely_keys(records).items()}
    pilot = run_pilot(records, coders, seed, progress)
    if stretches:
        budget = max(budget, min(round(_PAIRS_A_MATCH * pilot.matches.sum()), _MOST_STRETCHED))
    nearest, spent = _nearest_passes(records, _FOR_NEIGHBOURS * budget)
    keys = {key: one() for key, one in coders.items() if isinstance(one(), KeyCodes) or not for_cluster}
    names, codes = list(keys), list(keys.values())
    fields = [encoded.field for encoded in records.fields]
    field_of = np.array([[field.name for field in fields].index(key.field) for key in names])
    group_of = field_groups(fields)[field_of]
    agrees = np.array([one.agree(pilot.a, pilot.b) for one in codes])
    match_sample = sample_matches(agrees, pilot.matches, field_of, group_of, np.random.default_rng(seed))
    count = _pair_counter(records, codes, all_pairs / budget, seed, progress)
    key_pairs = [
        pairs_between(value_counts(one.a, one.count), value_counts(one.b, one.count), records.deduplicating)
        if isinstance(one, KeyCodes)
        else count((at,))
        for at, one in enumerate(codes)
    ]
    passes = choose_passes(
        match_sample, field_of, group_of, np.array(key_pairs), all_pairs, count, budget - spent, progress
    )
    if not passes and not nearest:
        raise PairdeskError(
            f"No blocking pass on these fields gives fewer than {budget:,} pairs. "
            + _why_no_pass(records, budget)
        )
    return (*nearest, *(Pass(tuple(names[at] for at in chosen)) for chosen in passes))


def _why_no_pass(records: EncodedRecords, budget: int) -> str:
    sides = [[one.a for one in records.fields], [one.b for one in records.fields]]
    rows = np.unique(np.hstack(sides), axis=1, return_inverse=True)[1].ravel()
    in_a, in_b = (np.bincount(some, minlength=rows.max() + 1) for some in np.split(rows, [records.size_a]))
    most = int(np.argmax(in_a * in_b))
    is_telling = any(one.field.traits.identifying for one in records.fields)
    if not is_telling or pairs_between(in_a[most], in_b[most], records.deduplicating) < budget / 2:
        return "Add a field that tells records apart, such as a name or a date, or set the passes yourself."
    copies = in_a[most] + in_b[most] * (not records.deduplicating)
    return (
        f"{copies:,} records are the same in every field, and each would be compared with every other. "
        "Remove the copies, or mark what they hold as missing if it is a placeholder."
    )


def _nearest_passes(records: EncodedRecords, budget: float) -> tuple[list[Pass], float]:
    """For the most distinctive texts, as many neighbours as the budget buys; and their estimated pairs."""
    texts = [
        one
        for one in records.fields
        if comparator_of(one.field).seeks_neighbours and (one.a >= 0).mean() > _SELDOM_FILLED
    ]
    passes, spent, (fewest, most) = [], 0.0, _NEIGHBOURS
    for encoded in texts[:_TEXTS_SOUGHT]:
        in_a, in_b = (value_counts(side, len(encoded.values)) for side in (encoded.a, encoded.b))
        equal = pairs_between(in_a, in_b, records.deduplicating)
        # Each record meets the records of one more value, in each direction.
        distinct = [np.count_nonzero(side) for side in (in_a, in_b)[: 1 if records.deduplicating else 2]]
        a_neighbour = max(sum(in_a.sum() * in_b.sum() / max(count, 1) for count in distinct), 1)
        if (count := min(int((budget - spent - equal) / a_neighbour), most)) >= fewest:
            passes.append(Pass((Key(encoded.field.name, "nearest", count),)))
            spent += equal + count * a_neighbour
    return passes, spent


def assess_passes(
    records: EncodedRecords,
    passes: Sequence[Pass],
    *,
    seed: int = 0,
    cardinality: Cardinality = "one-to-one",
    progress: Progress = silent,
) -> BlockingReport:
    """Each pass's pairs, new pairs and largest blocks, and the matches that it is estimated to add."""
    check_fields([encoded.field for encoded in records.fields])
    counts = count_passes(records, passes, progress)
    records = _in_own_order(records)
    # The pilot's quick model takes relatives for matches, so the default model counts them here.
    sample = search_sample(records, (), seed, progress)
    cardinality = "many-to-many" if records.deduplicating else cardinality
    scores = train(sample.comparisons, NO_LABELS, ModelSpec(), cardinality, progress=progress)[1]
    pilot = Pilot(sample.a, sample.b, scores.probability * sample.design_weight)
    missed, reports = np.ones(len(pilot.a), bool), []
    for count in counts:
        added = missed & pass_finds(records, count.blocking_pass, pilot.a, pilot.b)
        missed &= ~added
        reports.append(PassReport(count, float(pilot.matches[added].sum())))
    return BlockingReport(tuple(reports), float(pilot.matches[missed].sum()))


def _in_own_order(records: EncodedRecords) -> EncodedRecords:
    """The fields ordered by their content, so that the names and order of columns change nothing."""

    def content(encoded: EncodedField) -> tuple[int, int, str]:
        return -len(encoded.values), int((encoded.a < 0).sum()), encoded.field.kind

    return replace(records, fields=tuple(sorted(records.fields, key=content)))


def _pair_counter(
    records: EncodedRecords, codes: list[Codes], one_in: float, seed: int, progress: Progress
) -> Callable[[PassKeys], float]:
    """A pass's pairs: exactly for files of a moderate size, and from a sample of larger ones.

    The budget allows `one_in` so many of all pairs.
    """
    alone, most = records.deduplicating, max(_COUNTED_RECORDS, math.isqrt(round(_COUNTED_PAIRS * one_in)))
    rows_a, rows_b = sample_rows(records.size_a, records.size_b, alone, seed, most)
    sampled = [one.of_rows(rows_a, rows_b) for one in codes]
    scale = pairs_between(records.size_a, records.size_b, alone) / pairs_between(
        len(rows_a), len(rows_b), alone
    )

    def count(chosen: PassKeys) -> float:
        progress("Choosing blocking passes", None)
        return scale * count_pairs([sampled[at] for at in chosen], len(rows_a), len(rows_b), alone)

    return count
