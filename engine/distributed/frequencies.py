"""How common each value is in the whole of the files, counted by shuffling the parts' distinct values."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.compare import u_probabilities
from engine.compare.chance import STAGE, Sampled, fields_levels, measure_sample
from engine.compare.combinations import combined_fields, count_holders
from engine.compare.comparisons import FieldLevels
from engine.distributed.cluster import Cluster
from engine.distributed.shuffle import read_bucket, text_hashes, write_buckets
from engine.distributed.standard import CodedFiles, Partition, StandardFiles, load_part
from engine.progress import silent
from engine.spec.fields import Field
from engine.store.files import load_arrays, save_arrays


def measure_on_cluster(
    cluster: Cluster, files: StandardFiles, seed: int
) -> tuple[tuple[FieldLevels, ...], tuple[Floats, Floats]]:
    """What `measure_fields` and `record_shares` give."""
    stage, buckets = STAGE, len(files.parts)
    alone = files.shape[2]
    filled = np.array(cluster.map(stage, _shuffle_values, [(p, files.fields, buckets) for p in files.parts]))
    filled_a, filled_b = (
        filled[: len(files.sides[0])].sum(axis=0),
        filled[-len(files.sides[-1]) :].sum(axis=0),
    )
    sampled = cluster.run(stage, _measure_sample, files, seed)
    totals, shares = [], []
    for at in range(len(files.fields)):
        equal, together, edges = zip(
            *cluster.map(stage, _count_values, [(files, at, k) for k in range(buckets)]), strict=True
        )
        counts = map(np.split, together, edges)
        total, by_part = filled_a[at] + filled_b[at], zip(files.parts, zip(*counts, strict=True), strict=True)
        shares.append(cluster.map(stage, _shares, [(part, at, own, total) for part, own in by_part]))
        with_values = u_probabilities.pairs_between(filled_a[at], filled_b[at], alone)
        totals.append(u_probabilities.ValueTotals(with_values, sum(equal)))
    cluster.files.discard("*.values", "*.codes")
    fields = fields_levels(files.fields, sampled, totals, u_probabilities.pairs_between(*files.shape))

    if combined := combined_fields(fields):
        coded = CodedFiles.of(cluster, files)
        for holders in cluster.results(stage, _holders, [(coded, *places) for places in combined]):
            shares += holders

    def of_side(parts: int) -> Floats:
        pieces = ((of_row.pop(0),) for of_row in shares for _ in range(parts))
        return cluster.files.joined(pieces)[0].reshape(len(shares), -1)

    of_sides = [of_side(len(side)) for side in files.sides]
    return fields, (of_sides[0], of_sides[-1])


def _holders(coded: CodedFiles, rarer: int, commoner: int) -> list[list[Floats]]:
    """`count_holders`, with each row in the files' parts."""
    ends = np.cumsum([len(part.rows) for part in coded.files.parts])[:-1]
    return [np.split(row, ends) for row in count_holders(coded.records(), rarer, commoner)]


def _shares(part: Partition, field: int, counts: Sequence[Ints], total: int) -> Floats:
    of_value = u_probabilities.value_shares(np.concatenate(counts), total)
    return of_value[load_arrays(_file(part, field, ".codes"))["codes"]]


def _file(part: Partition, field: int, kind: str) -> Path:
    return part.path.with_suffix(f".{field}{kind}")


def _shuffle_values(part: Partition, fields: tuple[Field, ...], buckets: int) -> list[int]:
    """Write each field's values and counts, and each record's place among them. Gives the records filled."""
    filled = []
    for at, encoded in enumerate(load_part(part, fields)):
        counts = u_probabilities.value_counts(encoded.a, len(encoded.values))
        table = pa.table({"value": encoded.values, "count": counts})
        order = write_buckets(_file(part, at, ".values"), table, text_hashes(encoded.values), buckets)
        place = np.full(len(order) + 1, -1, np.int32)
        place[order] = np.arange(len(order))
        save_arrays(_file(part, at, ".codes"), {"codes": place[encoded.a]})
        filled.append(int(counts.sum()))
    return filled


def _count_values(files: StandardFiles, field: int, bucket: int) -> tuple[int, Ints, Ints]:
    """The pairs that agree on a value of the bucket; its values' counts in both files; where parts meet."""
    batches = read_bucket([_file(part, field, ".values") for part in files.parts], bucket)
    table = pa.Table.from_batches(batches)
    coded = table["value"].combine_chunks().dictionary_encode()
    codes, counts = coded.indices.to_numpy(), table["count"].to_numpy()
    edges = np.cumsum([0, *map(len, batches)])
    sides = slice(edges[len(files.sides[0])]), slice(edges[-1 - len(files.sides[-1])], None)
    count_a, count_b = (
        np.bincount(codes[s], counts[s], len(coded.dictionary)).astype(np.int64) for s in sides
    )
    equal = u_probabilities.pairs_between(count_a, count_b, deduplicating=len(files.sides) == 1)
    return equal, (count_a + count_b)[codes].astype(np.int32), edges[1:-1]


def _measure_sample(files: StandardFiles, seed: int) -> list[Sampled]:
    sample = files.of_rows(u_probabilities.sample_rows(*files.shape, seed))
    return measure_sample(sample, np.arange(sample.size_a), np.arange(sample.size_b), seed, silent)
