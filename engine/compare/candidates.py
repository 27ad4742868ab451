"""From encoded records and blocking passes to the comparisons that a model sees."""

import dataclasses
from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Floats, Ints
from engine.blocking.join import CandidatePairs
from engine.blocking.passes import MAX_CANDIDATES, candidate_pairs, largest_blocks, too_many_pairs
from engine.compare import u_probabilities
from engine.compare.cache import LevelCache
from engine.compare.chance import measure_fields, record_shares
from engine.compare.comparer import comparer_for
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.loop import MAX_RETAINED, PairSource, Retain, tally_pairs
from engine.compare.patterns import PatternTally, check_pattern_room, pattern_levels
from engine.compare.pruning import ALWAYS_RETAINED, Pruner
from engine.compare.scales import scale
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass
from engine.spec.fields import Field

_TRIAL_PAIRS = 20_000  # of each pass, compared to foresee how many would be retained


def compare(
    records: EncodedRecords,
    passes: Sequence[Pass],
    *,
    seed: int = 0,
    keep_all: bool = False,
    cache: LevelCache | None = None,
    progress: Progress = silent,
) -> Comparisons:
    """Compare each pair that a pass finds, once.

    With many candidates, those that could not be matches are counted but not retained, unless `keep_all`.
    A `cache` spares comparing a field again while it and the candidates stay the same.
    """
    check_fields([encoded.field for encoded in records.fields])
    candidates = candidate_pairs(records, passes, progress)
    source = PairSource.of_passes(records, candidates)
    fields = measure_fields(records, seed, progress)
    shares = record_shares(records, fields)
    shape = records.size_a, records.size_b, records.deduplicating
    retain = partial(Pruner.of(fields, shape, source.count, keep_all).tally, share_a=shares[0])
    _refuse_too_many(records, passes, candidates, retain)
    is_worth_caching = source.count > ALWAYS_RETAINED and records.sources is None
    total = tally_pairs(
        records, source, retain, progress, cache=(cache, candidates) if cache and is_worth_caching else None
    )
    del candidates, source
    return dataclasses.replace(
        assemble(total, fields, *shares, records.deduplicating), sources=records.sources
    )


def check_fields(fields: Sequence[Field]) -> None:
    if not fields:
        raise PairdeskError("There are no fields to compare.")
    check_pattern_room([len(scale(field)) for field in fields])


def assemble(
    total: PatternTally,
    fields: tuple[FieldLevels, ...],
    share_a: Floats,
    share_b: Floats,
    deduplicating: bool,
) -> Comparisons:
    """The comparisons, from the tally of all candidates with its pairs sorted by (a, b)."""
    size_a, size_b = share_a.shape[1], share_b.shape[1]
    patterns = pattern_levels(total.codes, [len(field.levels) for field in fields])
    all_pairs = max(u_probabilities.pairs_between(size_a, size_b, deduplicating), 1)

    def with_seen(field: FieldLevels, column: Ints) -> FieldLevels:
        seen = np.bincount(column, total.counts, len(field.u)).astype(float)
        return replace(
            field, u=tuple(u_probabilities.anchored_u(np.array(field.u) * all_pairs, seen).tolist())
        )

    pattern = pc.index_in(pa.array(total.code), pa.array(total.codes)).to_numpy()
    return Comparisons(
        size_a, size_b, deduplicating, tuple(map(with_seen, fields, patterns.T)), patterns, total.counts,
        total.a, total.b, pattern, total.found_by, share_a, share_b,
    )  # fmt: skip


def _refuse_too_many(
    records: EncodedRecords,
    passes: Sequence[Pass],
    candidates: CandidatePairs,
    retain: Retain,
) -> None:
    """Refuse passes that would take too long, or, judged by a trial, retain more than memory holds."""
    sizes = np.array([one.pairs for one in candidates.passes], float)
    if sizes.sum() <= MAX_RETAINED:
        return
    problem = f"Blocking gives more than the limit of {MAX_CANDIDATES:,} pairs."
    if sizes.sum() <= MAX_CANDIDATES:
        for at, one in enumerate(candidates.passes):
            a, b = one.draw(_TRIAL_PAIRS, np.random.default_rng(0))
            new = ~np.any(
                [np.zeros(len(a), bool), *(other.holds(a, b) for other in candidates.passes[:at])], 0
            )
            trial = retain(a, b, new, [comparer_for(records, field).levels(a, b) for field in records.fields])
            sizes[at] *= trial.found_by.sum() / max(len(a), 1)
        if sizes.sum() <= MAX_RETAINED:
            return
        problem = f"About {sizes.sum():,.0f} pairs would have to be kept; the limit is {MAX_RETAINED:,}."
    worst = int(sizes.argmax())
    culprit, blocks = passes[worst], candidates.passes[worst]
    raise too_many_pairs(culprit, blocks.pairs, largest_blocks(records, culprit, blocks)[0].pairs, problem)
