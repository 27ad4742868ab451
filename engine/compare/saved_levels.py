"""Comparing records with the levels, u probabilities and frequencies of a model that was fitted earlier."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Ints
from engine.blocking.passes import MAX_CANDIDATES
from engine.compare.chance import record_shares
from engine.compare.combinations import combined_fields, fitted_holders
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.loop import MAX_RETAINED, PairSource, check_retained, tally_pairs
from engine.compare.merging import with_tally
from engine.compare.patterns import PatternTally
from engine.compare.pruning import Pruner
from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.frequencies import fitted_shares
from engine.records.table import EncodedRecords


def no_pairs(fields: tuple[FieldLevels, ...], records: EncodedRecords) -> Comparisons:
    """Comparisons of records that are `as_fitted`, before any pair is compared."""
    alone, nothing = records.deduplicating, np.empty(0, np.int32)
    return Comparisons(
        records.size_a, records.size_b, alone, fields, np.empty((0, len(fields)), np.uint8),
        np.empty(0, np.int64), nothing, nothing, nothing, np.empty(0, np.uint32),
        *record_shares(records, fields), sources=records.sources,
    )  # fmt: skip


def with_rows(old: Comparisons, records: EncodedRecords, side: int, rows: Ints) -> Comparisons:
    """With room for the new `rows` of one file, and the shares of those and of the corrected ones."""
    sizes, shares = (records.size_a, records.size_b), [old.share_a, old.share_b]
    shares[side] = np.pad(shares[side], ((0, 0), (0, sizes[side] - shares[side].shape[1])))
    own = [fitted_shares(one, (one.a, one.b)[side][rows]) for one in records.fields]
    for places in combined_fields(old.fields):
        own += list(fitted_holders(records, *places, side * records.size_a + rows))
    shares[side][:, rows] = own
    share_b = shares[0 if old.deduplicating else 1]
    return replace(
        old, size_a=sizes[0], size_b=sizes[1], share_a=shares[0], share_b=share_b, sources=records.sources
    )


def with_candidates(
    known: Comparisons, records: EncodedRecords, source: PairSource, keep_all: bool, progress: Progress
) -> Comparisons:
    """The `known` pairs and the source's, which are compared and pruned as they would be together."""
    _refuse_past(MAX_RETAINED if keep_all else MAX_CANDIDATES, source.count)
    shape = records.size_a, records.size_b, records.deduplicating
    pruner = Pruner.of(known.fields, shape, source.count + int(known.counts.sum()), keep_all)
    tally = tally_pairs(records, source, partial(pruner.tally, share_a=known.share_a), progress)
    check_retained(len(known) + len(tally.a), MAX_RETAINED)
    return with_tally(known, _in_order(tally, records.size_b))


def _in_order(tally: PatternTally, size_b: int) -> PatternTally:
    order = np.argsort(tally.a.astype(np.int64) * size_b + tally.b, kind="stable")
    return replace(
        tally, a=tally.a[order], b=tally.b[order], code=tally.code[order], found_by=tally.found_by[order]
    )


def _refuse_past(limit: int, pairs: int) -> None:
    if pairs > limit:
        raise PairdeskError(
            f"The saved model's blocking passes give more than the limit of {limit:,} pairs on these "
            "records. Look for a placeholder that many of them share, or link them with passes of their own."
        )
