"""Agreement by chance: each field's levels with their u probabilities, and how common a record's values are.

Exact agreement and blanks need totals over the whole files, and all else a sample. A cluster counts the
totals in its own way, and takes the rest from here.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.compare.combinations import combined_fields, find_combinations, fitted_holders
from engine.compare.comparer import comparer_for
from engine.compare.comparisons import DISAGREE, FieldLevels
from engine.compare.scales import scale
from engine.compare.u_probabilities import (
    ValueTotals,
    anchored_u,
    level_pairs,
    pairs_between,
    sample_rows,
    unequal_shares,
    value_counts,
    value_shares,
    value_totals,
)
from engine.progress import Progress, silent
from engine.records.frequencies import fitted_shares
from engine.records.table import EncodedField, EncodedRecords
from engine.spec.fields import Field
from engine.threads import in_threads

STAGE = "Measuring chance agreement"

Sampled = tuple[Floats, tuple[int, ...]]  # a field's `unequal_shares`, and the fields that go with it


def measure_fields(
    records: EncodedRecords, seed: int, progress: Progress, combined: bool = True
) -> tuple[FieldLevels, ...]:
    """Each field's levels and u probabilities; and, if `combined`, the fields that go with it."""
    shape = records.size_a, records.size_b, records.deduplicating
    totals = [value_totals(*_counts(one), records.deduplicating) for one in records.fields]
    sampled = measure_sample(records, *sample_rows(*shape, seed), seed, progress, combined)
    return fields_levels([one.field for one in records.fields], sampled, totals, pairs_between(*shape))


def measure_sample(
    records: EncodedRecords, rows_a: Ints, rows_b: Ints, seed: int, progress: Progress, combined: bool = True
) -> list[Sampled]:
    """What the rows that `sample_rows` picks with this seed show of each field."""

    def unequal(encoded: EncodedField) -> Floats:
        if (encoded, seed) not in records.made:
            comparer = comparer_for(records, encoded)
            records.made[encoded, seed] = unequal_shares(
                comparer, rows_a, rows_b, records.deduplicating, seed
            )
        return records.made[encoded, seed]

    shares = list(in_threads(unequal, records.fields, STAGE, progress))
    if not combined:
        return [(one, ()) for one in shares]
    if (key := (records.fields, seed)) not in records.made:
        records.made[key] = find_combinations(records, rows_a, rows_b)
    return list(zip(shares, records.made[key], strict=True))


def fields_levels(
    fields: Sequence[Field], sampled: Sequence[Sampled], totals: Sequence[ValueTotals], all_pairs: int
) -> tuple[FieldLevels, ...]:
    return tuple(
        _field_levels(field, anchored_u(level_pairs(unequal, total, all_pairs)), goes_with)
        for field, (unequal, goes_with), total in zip(fields, sampled, totals, strict=True)
    )


def _field_levels(field: Field, u: Floats, goes_with: tuple[int, ...]) -> FieldLevels:
    levels = scale(field)
    labels, grades = tuple(level.label for level in levels), tuple(level.grade for level in levels)
    between = [at for at, level in enumerate(levels) if level.ordered]
    ordered = (DISAGREE, *between, len(levels) - 1) if between else ()
    return FieldLevels(
        field.name, field.role, labels, grades, tuple(u.tolist()), goes_with, field.kind, ordered
    )


def record_shares(records: EncodedRecords, fields: Sequence[FieldLevels]) -> tuple[Floats, Floats]:
    """For each file, as `Comparisons` has them. Values are counted in a saved model's files, if any."""
    sizes = (records.size_a, records.size_b)[: 1 if records.deduplicating else 2]
    combined = combined_fields(fields)
    if (key := (records.fields, *combined, "shares")) in records.made:
        return records.made[key]
    shares = [np.empty((len(fields) + 2 * len(combined), size), np.float32) for size in sizes]

    def of_field(at: int) -> None:
        encoded = records.fields[at]
        both = np.add(*_counts(encoded))
        of_value = value_shares(both, both.sum())
        for share, codes in zip(shares, (encoded.a, encoded.b), strict=False):
            share[at] = fitted_shares(encoded, codes) if encoded.fitted else of_value[codes]

    def of_combination(at: int) -> None:
        holders = np.split(fitted_holders(records, *combined[at], slice(None)), [records.size_a], axis=1)
        for share, own in zip(shares, holders, strict=False):
            share[len(fields) + 2 * at :][:2] = own

    list(in_threads(of_field, range(len(fields)), "", silent))
    list(in_threads(of_combination, range(len(combined)), "", silent))
    records.made[key] = shares[0], shares[-1]
    return shares[0], shares[-1]


def _counts(encoded: EncodedField) -> tuple[Ints, Ints]:
    return value_counts(encoded.a, len(encoded.values)), value_counts(encoded.b, len(encoded.values))
