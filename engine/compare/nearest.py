"""Given records' nearest records in the other file, found without the blocking passes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.compare.comparer import comparer_for
from engine.compare.search import likely_keys, search
from engine.progress import Progress
from engine.records.table import EncodedField, EncodedRecords

_LOOKED_AT = 200  # partners of each record that are compared field by field


def nearest_partners(
    records: EncodedRecords, side: int, rows: Ints, weights: Sequence[Sequence[float]], progress: Progress
) -> list[list[int]]:
    """For each of one file's `rows`, rows of the other, by falling sum of the fields' levels' `weights`."""
    fields = tuple(_only(one, side, rows) for one in records.fields)
    sizes = (records.size_a, len(rows)) if side else (len(rows), records.size_b)
    few = EncodedRecords(fields, *sizes, deduplicating=False)
    found = search(few, likely_keys(few), len(rows), _LOOKED_AT, np.random.default_rng(0), progress)
    weight = np.zeros(len(found.a))
    for encoded, of_level in zip(few.fields, weights, strict=True):
        weight += np.asarray(of_level)[comparer_for(few, encoded).levels(found.a, found.b)]
    asker, partner = (found.b, found.a) if side else (found.a, found.b)
    order = np.lexsort((partner, -weight, asker))
    return [
        some.tolist() for some in np.split(partner[order], np.searchsorted(asker[order], range(1, len(rows))))
    ]


def _only(encoded: EncodedField, side: int, rows: Ints) -> EncodedField:
    """The field with one file cut down to these rows."""
    lists = encoded.lists
    if side:
        return replace(encoded, b=encoded.b[rows], lists=lists and replace(lists, b=lists.b[rows]))
    return replace(encoded, a=encoded.a[rows], lists=lists and replace(lists, a=lists.a[rows]))
