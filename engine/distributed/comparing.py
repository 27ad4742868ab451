"""Comparing on a cluster: records are shuffled by each pass's key, and a bucket is compared as a file is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.blocking.join import CandidatePairs
from engine.blocking.keys import KeyCodes, key_codes, key_text
from engine.blocking.passes import MAX_CANDIDATES, overlaps, pass_blocks, too_many_pairs
from engine.compare.candidates import assemble
from engine.compare.comparators import comparator_of
from engine.compare.comparisons import Comparisons
from engine.compare.loop import MAX_RETAINED, Pairs, PairSource, check_retained, tally_pairs
from engine.compare.patterns import PatternTally, add_tallies
from engine.compare.pruning import Pruner
from engine.compare.u_probabilities import pairs_between
from engine.distributed.cluster import Cluster
from engine.distributed.frequencies import measure_on_cluster
from engine.distributed.pair_files import PairFile, with_pairs
from engine.distributed.shuffle import map_table, read_bucket, text_hashes, write_buckets
from engine.distributed.standard import Partition, StandardFiles, encode, load_part, plain_text
from engine.errors import PairdeskError
from engine.model.pruning import MANY_RECORDS
from engine.records.table import EncodedRecords, field_named
from engine.spec.blocking import Pass
from engine.spec.fields import Field

TASK_PAIRS = 10_000_000
_SORTING = "Sorting into blocks"
_MIXER = np.uint64(0x9E3779B97F4A7C15)
MAX_ON_DISK = 2_000_000_000  # retained pairs, which are numbered in 32 bits


@dataclass(frozen=True)
class _Task:
    """One task's pairs: every `sharers`-th chunk, from chunk `turn`, of a bucket of a pass."""

    of_pass: int
    bucket: int
    turn: int
    sharers: int
    file: PairFile


def compare_on_cluster(
    cluster: Cluster, files: StandardFiles, passes: Sequence[Pass], seed: int, keep_all: bool
) -> tuple[Comparisons, list[PairFile]]:
    """What `compare` gives for the same records, mapped from disk, and the files that its pairs came from."""
    for field in files.fields:
        if field.has_several:
            raise PairdeskError(
                f'The field "{field.name}" has several values a record, which does not work on a cluster. '
                "Take it from one whole column, or link on one machine."
            )
        if comparator_of(field).needs_all_records:
            raise PairdeskError(
                f'The field "{field.name}" is compared by "{field.comparator}", which does not work on a '
                "cluster. Choose another comparator, or link on one machine."
            )
    for one in passes:
        if overlaps(one, files.fields):
            raise PairdeskError(
                f'The blocking pass "{one}" does not work on a cluster. Remove it, or link on one machine.'
            )
    buckets = len(files.parts)
    # Only the keys are sorted to count the pairs. The fields follow a pass at a time, to spare the disk.
    sorting = [(part, files.fields, passes, buckets) for part in files.parts]
    cluster.map(_SORTING, _shuffle_records, [(*call, None) for call in sorting])
    places = [(at, bucket) for at in range(len(passes)) for bucket in range(buckets)]
    counts = np.array(cluster.map("Counting pairs", _count_pairs, [(files, *place) for place in places]))
    _refuse_too_many(
        passes, counts.reshape(len(passes), buckets, 2), MAX_CANDIDATES * max(cluster.threads, 1)
    )
    fields, shares = measure_on_cluster(cluster, files, seed)
    pruner = Pruner.of(fields, files.shape, counts[:, 0].sum(), keep_all)
    tasks: list[_Task] = []
    for (at, bucket), pairs in zip(places, counts[:, 0], strict=True):
        sharers = max(math.ceil(pairs / TASK_PAIRS), 1)  # so a skewed block is split between workers
        for turn in range(sharers):
            file = PairFile.of(files, cluster.scratch / f"pairs-{len(tasks)}")
            tasks.append(_Task(at, bucket, turn, sharers, file))

    def compared() -> Iterator[tuple[PatternTally, int]]:
        for at in range(len(passes)):
            cluster.files.discard("*.pass-*")
            cluster.map(_SORTING, _shuffle_records, [(*call, at) for call in sorting])
            calls = [(files, passes, pruner, shares[0], one) for one in tasks if one.of_pass == at]
            yield from cluster.results("Comparing pairs", _compare_task, calls)

    # Only a model that prunes is scored in parts. The client must hold the pairs of any other.
    limit = MAX_RETAINED if keep_all or max(files.shape[:2]) <= MANY_RECORDS else MAX_ON_DISK
    total = add_tallies(_within(limit, compared()))
    cluster.files.discard("*.pass-*")
    pair_files = [task.file for task in tasks]
    whole = with_pairs(cluster, assemble(total, fields, *shares, files.shape[2]), pair_files)
    return replace(whole, sources=files.sources), pair_files


def _refuse_too_many(passes: Sequence[Pass], counts: Ints, limit: int) -> None:
    """`counts` has the pairs of each pass and bucket, and those of its largest block."""
    pairs = counts[:, :, 0].sum(axis=1)
    if pairs.sum() > limit:
        worst, problem = pairs.argmax(), f"Blocking gives more than this cluster's limit of {limit:,} pairs."
        raise too_many_pairs(passes[worst], pairs[worst], counts[worst, :, 1].max(), problem)


def _within(limit: int, counted: Iterator[tuple[PatternTally, int]]) -> Iterator[PatternTally]:
    retained = 0
    for tally, pairs in counted:
        check_retained(retained := retained + pairs, limit)
        yield tally


def _bucket_file(part: Partition, of_pass: int) -> Path:
    return part.path.with_suffix(f".pass-{of_pass}")


def _shuffle_records(
    part: Partition, fields: tuple[Field, ...], passes: Sequence[Pass], buckets: int, of_pass: int | None
) -> None:
    """The records by the blocks of one pass; or, for none, the blocks alone of every pass."""
    records = EncodedRecords(tuple(load_part(part, fields)), len(part.rows), len(part.rows), True)
    chosen = dict(enumerate(passes)) if of_pass is None else {of_pass: passes[of_pass]}
    keys = {}
    for key in {key for one in chosen.values() for key in one.keys}:
        encoded = field_named(records, key.field)
        hashes = np.append(text_hashes(key_text(encoded.values, key).fill_null("")), np.uint64(0))
        keys[key] = hashes[encoded.a], key_codes(encoded, key).a >= 0
    for at, one in chosen.items():
        block, filled = np.zeros(len(part.rows), np.uint64), np.ones(len(part.rows), bool)
        for key in one.keys:
            block, filled = block * _MIXER + keys[key][0], filled & keys[key][1]
        if of_pass is None:
            table = pa.table({"block": block})
        else:
            rows = np.arange(part.rows.start, part.rows.stop, dtype=np.int32)
            table = plain_text(map_table(part.path)).append_column("row", pa.array(rows))
        write_buckets(_bucket_file(part, at), table.filter(filled), block[filled], buckets)


def _load_bucket(files: StandardFiles, of_pass: int, bucket: int) -> list[pa.Table]:
    return [
        pa.Table.from_batches(read_bucket([_bucket_file(part, of_pass) for part in side], bucket))
        for side in files.sides
    ]


def _count_pairs(files: StandardFiles, of_pass: int, bucket: int) -> tuple[int, int]:
    """A bucket's pairs, and those of its largest block."""
    sides = [side["block"].to_numpy() for side in _load_bucket(files, of_pass, bucket)]
    blocks, block = np.unique(np.concatenate(sides), return_inverse=True)
    count_a = np.bincount(block[: len(sides[0])], minlength=len(blocks) + 1)
    count_b = np.bincount(block[len(block) - len(sides[-1]) :], minlength=len(blocks) + 1)
    largest, alone = (count_a * count_b).argmax(), len(sides) == 1
    return pairs_between(count_a, count_b, alone), pairs_between(count_a[largest], count_b[largest], alone)


def _compare_task(
    files: StandardFiles, passes: Sequence[Pass], pruner: Pruner, share_a: Floats, task: _Task
) -> tuple[PatternTally, int]:
    """Write the retained pairs, and give the patterns' counts and the number written."""
    sides = _load_bucket(files, task.of_pass, task.bucket)
    rows_a, rows_b = sides[0]["row"].to_numpy(), sides[-1]["row"].to_numpy()
    records = files.with_sources(encode(files.fields, sides), rows_a)
    del sides
    candidates = CandidatePairs.of([pass_blocks(records, passes[task.of_pass])])
    keys = {
        key: key_codes(field_named(records, key.field), key) for key in {k for p in passes for k in p.keys}
    }
    keys_of_passes = [[keys[key] for key in one.keys] for one in passes]

    def new_pairs(rows: range) -> Pairs:
        a, b, _ = candidates.pairs(rows)
        found_by = _found_by(keys_of_passes, a, b)
        new = np.flatnonzero(found_by & (1 << task.of_pass) - 1 == 0)  # the first pass to find a pair has it
        return a[new], b[new], found_by[new]

    def retain(a: Ints, b: Ints, found_by: Ints, levels: Sequence[Ints]) -> PatternTally:
        return pruner.tally(rows_a[a], rows_b[b], found_by, levels, share_a)

    source = PairSource.of_passes(records, candidates, new_pairs)
    source = replace(source, chunks=source.chunks[task.turn :: task.sharers] or [range(0)])
    total = tally_pairs(records, source, retain, None)
    return task.file.write(total), len(total.a)


def _found_by(passes: Sequence[Sequence[KeyCodes]], a: Ints, b: Ints) -> Ints:
    agrees = {key: key.agree(a, b) for key in {key for keys in passes for key in keys}}
    found_by = np.zeros(len(a), np.uint32)
    for at, keys in enumerate(passes):
        finds = np.logical_and.reduce([np.ones(len(a), bool), *(agrees[key] for key in keys)])
        found_by |= finds * np.uint32(1 << at)
    return found_by
