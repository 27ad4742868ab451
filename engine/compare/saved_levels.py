"""Comparing records with the levels, u probabilities and frequencies of a model that was fitted earlier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.blocking.join import CandidatePairs
from engine.blocking.passes import MAX_CANDIDATES
from engine.compare.candidates import MAX_RETAINED
from engine.compare.comparer import RecordComparer, comparer_for
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.patterns import PatternTally, add_tallies
from engine.compare.pruning import Pruner
from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.frequencies import fitted_shares
from engine.records.table import EncodedRecords
from engine.threads import in_threads


def no_pairs(fields: tuple[FieldLevels, ...], records: EncodedRecords) -> Comparisons:
    """Comparisons of records that are `as_fitted`, before any pair is compared."""
    share_a = np.array([fitted_shares(one, one.a) for one in records.fields])
    alone, nothing = records.deduplicating, np.empty(0, np.int32)
    share_b = share_a if alone else np.array([fitted_shares(one, one.b) for one in records.fields])
    return Comparisons(
        records.size_a, records.size_b, alone, fields, np.empty((0, len(fields)), np.uint8),
        np.empty(0, np.int64), nothing, nothing, nothing, np.empty(0, np.uint32), share_a, share_b,
        sources=records.sources,
    )  # fmt: skip


def with_rows(old: Comparisons, records: EncodedRecords, side: int, rows: Ints) -> Comparisons:
    """With room for the new `rows` of one file, and the shares of those and of the corrected ones."""
    sizes, shares = (records.size_a, records.size_b), [old.share_a, old.share_b]
    shares[side] = np.pad(shares[side], ((0, 0), (0, sizes[side] - shares[side].shape[1])))
    shares[side][:, rows] = [fitted_shares(one, (one.a, one.b)[side][rows]) for one in records.fields]
    share_b = shares[0 if old.deduplicating else 1]
    return replace(
        old, size_a=sizes[0], size_b=sizes[1], share_a=shares[0], share_b=share_b, sources=records.sources
    )


def tally_candidates(
    known: Comparisons,
    records: EncodedRecords,
    candidates: CandidatePairs,
    pairs_of: Callable[[range], tuple[Ints, Ints, Ints]],
    keep_all: bool,
    progress: Progress,
) -> PatternTally:
    """Candidates that are to join the `known` ones, compared and pruned as they would be together."""
    count = sum(one.pairs for one in candidates.passes)
    _refuse_past(MAX_RETAINED if keep_all else MAX_CANDIDATES, count)
    shape = records.size_a, records.size_b, records.deduplicating
    pruner = Pruner.of(known.fields, shape, count + int(known.counts.sum()), keep_all)
    comparer = RecordComparer(
        list(in_threads(lambda one: comparer_for(records, one), records.fields, "Comparing pairs", progress))
    )

    def compare_chunk(chunk: range) -> PatternTally:
        a, b, found_by = records.allowed(*pairs_of(chunk))
        levels = list(comparer.levels(a, b).values())
        return pruner.thinned(pruner.tally(a, b, found_by, levels), known.share_a)

    def tallies(chunks: Sequence[range]) -> Iterator[PatternTally]:
        retained = len(known)
        for tally in in_threads(compare_chunk, chunks, "Comparing pairs", progress):
            _refuse_past(MAX_RETAINED, retained := retained + len(tally.a))
            yield tally

    return _in_order(add_tallies(tallies(candidates.chunks())), records.size_b)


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
