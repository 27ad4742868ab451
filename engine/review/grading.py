"""How the model grades two records that were never compared, so that every sign agrees with it."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from engine.compare.comparer import comparer_for
from engine.records.clean.standardise import standardise
from engine.records.table import RecordTable
from engine.spec.fields import Field


def grade_pair(
    records: tuple[RecordTable, RecordTable], fields: Sequence[Field], rows: tuple[int, int]
) -> list[tuple[int, int]]:
    """Each field's level, and its grade from 0 for a blank to 4 for agreement."""
    a, b = (
        replace(table, ids=table.ids.slice(row, 1), columns=table.columns.slice(row, 1))
        for table, row in zip(records, rows, strict=True)
    )
    if records[0] is records[1]:
        fields = [msgspec.structs.replace(field, b=None) for field in fields]
    encoded, first = standardise(a, b, fields, check_dates=False), np.zeros(1, np.int64)
    comparers = (comparer_for(encoded, one) for one in encoded.fields)
    return [(level := int(one.levels(first, first)[0]), one.scale[level].grade) for one in comparers]
