"""Encoded records from lists of values that are already standardised."""

import numpy as np
import pyarrow as pa

from engine.records.table import EncodedField, EncodedRecords
from engine.spec.fields import Field, Recipe


def field(name, comparator="exact", kind="text", **settings):
    return Field(name, kind, comparator, Recipe((name,)), **settings)


def encode(*columns):
    """Each column is a field, the first file's values and, unless deduplicating, the second's."""
    fields = []
    for spec, *sides in columns:
        values = sorted({value for side in sides for value in side} - {""})
        code = {"": -1} | {value: at for at, value in enumerate(values)}
        codes = [np.array([code[value] for value in side], np.int32) for side in sides]
        fields.append(EncodedField(spec, pa.array(values, pa.string()), codes[0], codes[-1]))
    return EncodedRecords(tuple(fields), len(fields[0].a), len(fields[0].b), len(columns[0]) == 2)
