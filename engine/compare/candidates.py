"""From encoded records and blocking passes to the comparisons that a model sees."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.arrays import Floats, Ints
from engine.blocking.join import CandidatePairs
from engine.blocking.passes import MAX_CANDIDATES, candidate_pairs, largest_blocks, too_many_pairs
from engine.compare import u_probabilities
from engine.compare.cache import LevelCache, fingerprints, pack, unpack
from engine.compare.comparer import Comparer, RecordComparer, comparer_for
from engine.compare.comparisons import DISAGREE, Comparisons, FieldLevels
from engine.compare.joint_agreement import joint_agreement_ratios
from engine.compare.patterns import PatternTally, add_tallies, check_pattern_room, pattern_levels
from engine.compare.pruning import ALWAYS_RETAINED, Pruner
from engine.compare.scales import scale
from engine.compare.search import search_sample
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass, leaves_pairs_out
from engine.spec.fields import Field
from engine.threads import in_threads

MAX_RETAINED = 100_000_000  # pairs; the fit needs about 130 bytes for each
_TRIAL_PAIRS = 20_000  # of each pass, compared to foresee how many would be retained

_Tally = Callable[[Ints, Ints, Ints, Sequence[Ints]], PatternTally]


def compare(
    records: EncodedRecords,
    passes: Sequence[Pass],
    *,
    seed: int = 0,
    keep_all: bool = False,
    search: bool = False,
    cache: LevelCache | None = None,
    progress: Progress = silent,
) -> Comparisons:
    """Compare each pair that a pass finds, once.

    With many candidates, those that could not be matches are counted but not retained, unless `keep_all`.
    A `cache` spares comparing a field again while it and the candidates stay the same.
    With `search`, some records are also looked up without the passes, to show what those lose.
    """
    check_fields([encoded.field for encoded in records.fields])
    candidates = candidate_pairs(records, passes, progress)
    comparers, fields, shares = prepare_fields(records, seed, progress)
    pairs = sum(one.pairs for one in candidates.passes)
    pruner = Pruner.of(fields, (records.size_a, records.size_b, records.deduplicating), pairs, keep_all)

    def tally_of(a: Ints, b: Ints, found_by: Ints, levels: Sequence[Ints]) -> PatternTally:
        return pruner.thinned(pruner.tally(a, b, found_by, levels), shares[0])

    _refuse_too_many(records, passes, candidates, comparers, tally_of)
    worth_caching = cache if pairs > ALWAYS_RETAINED and records.sources is None else None
    total = add_tallies(_tallies(records, candidates, comparers, tally_of, worth_caching, progress))
    del candidates
    whole = dataclasses.replace(
        assemble(total, fields, *shares, records.deduplicating), sources=records.sources
    )
    if not (search and leaves_pairs_out(passes)):
        return whole
    del total
    return dataclasses.replace(
        whole, search=search_sample(records, comparers, fields, shares, passes, seed, progress)
    )


def _tallies(
    records: EncodedRecords,
    candidates: CandidatePairs,
    comparers: Sequence[Comparer],
    tally_of: _Tally,
    cache: LevelCache | None,
    progress: Progress,
) -> Iterator[PatternTally]:
    chunks = candidates.chunks()
    keys = fingerprints(candidates, comparers, progress) if cache else []
    comparer = RecordComparer(comparers)
    with ExitStack() as files:
        readers = {at: read for at, key in enumerate(keys) if cache and (read := cache.read(key, files))}
        writers = {at: cache.write(key, files) for at, key in enumerate(keys) if cache and at not in readers}

        def compare_chunk(chunk: int) -> tuple[PatternTally, list[bytes]]:
            a, b, found_by = records.allowed(*candidates.pairs(chunks[chunk]))
            new = comparer.levels(a, b, skip=readers)
            levels = [
                new[at] if at in new else unpack(readers[at](chunk), len(a)) for at in range(len(comparers))
            ]
            return tally_of(a, b, found_by, levels), [pack(levels[at]) for at in writers]

        for result, packed in in_threads(compare_chunk, range(len(chunks)), "Comparing pairs", progress):
            for write, data in zip(writers.values(), packed, strict=True):
                write(data)
            yield result
    if cache:
        cache.keep_only(keys)


def check_fields(fields: Sequence[Field]) -> None:
    if not fields:
        raise PairdeskError("There are no fields to compare.")
    check_pattern_room([len(scale(field)) for field in fields])


def field_levels(field: Field, u: Floats, joint_agreement: tuple[float, ...]) -> FieldLevels:
    levels = scale(field)
    labels, grades = tuple(level.label for level in levels), tuple(level.grade for level in levels)
    between = [at for at, level in enumerate(levels) if level.ordered]
    ordered = (DISAGREE, *between, len(levels) - 1) if between else ()
    return FieldLevels(
        field.name, field.role, labels, grades, tuple(u.tolist()), joint_agreement, field.kind, ordered
    )


def prepare_fields(
    records: EncodedRecords, seed: int, progress: Progress
) -> tuple[list[Comparer], tuple[FieldLevels, ...], tuple[Floats, Floats]]:
    """Each field's comparer, its levels and u probabilities, and how common each record's values are."""
    alone = records.deduplicating
    rows = u_probabilities.sample_rows(records.size_a, records.size_b, alone, seed)
    all_pairs = u_probabilities.pairs_between(records.size_a, records.size_b, alone)
    share_a = np.empty((len(records.fields), records.size_a), np.float32)
    share_b = share_a if alone else np.empty((len(records.fields), records.size_b), np.float32)

    joint_agreement = joint_agreement_ratios(records, *rows)

    def prepare(at: int) -> tuple[Comparer, FieldLevels]:
        encoded = records.fields[at]
        comparer = comparer_for(records, encoded)
        count_a, count_b = (
            u_probabilities.value_counts(side, len(encoded.values)) for side in (encoded.a, encoded.b)
        )
        both = count_a + count_b
        share = u_probabilities.value_shares(both, both.sum())
        share_a[at], share_b[at] = share[encoded.a], share[encoded.b]
        if (encoded, seed) not in records.made:
            records.made[encoded, seed] = u_probabilities.unequal_shares(comparer, *rows, alone, seed)
        unequal = records.made[encoded, seed]
        pairs = u_probabilities.level_pairs(
            unequal, u_probabilities.value_totals(count_a, count_b, alone), all_pairs
        )
        return comparer, field_levels(encoded.field, u_probabilities.anchored_u(pairs), joint_agreement[at])

    prepared = list(in_threads(prepare, range(len(records.fields)), "Measuring chance agreement", progress))
    return [comparer for comparer, _ in prepared], tuple(levels for _, levels in prepared), (share_a, share_b)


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
    comparers: Sequence[Comparer],
    tally_of: _Tally,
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
            trial = tally_of(a, b, new, [comparer.levels(a, b) for comparer in comparers])
            sizes[at] *= trial.found_by.sum() / max(len(a), 1)
        if sizes.sum() <= MAX_RETAINED:
            return
        problem = f"About {sizes.sum():,.0f} pairs would have to be kept; the limit is {MAX_RETAINED:,}."
    worst = int(sizes.argmax())
    culprit, blocks = passes[worst], candidates.passes[worst]
    raise too_many_pairs(culprit, blocks.pairs, largest_blocks(records, culprit, blocks)[0].pairs, problem)
