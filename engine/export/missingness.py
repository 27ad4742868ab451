"""How many records lack each field, and whether that keeps them from being linked."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags
from engine.compare.comparisons import Comparisons
from engine.export.groups import LinkRates, pooled_rates
from engine.records.table import RecordTable

_COMPLETENESS = ("0", "1", "2", "3 or more")


@dataclass(frozen=True)
class Missingness:
    """One field in one file. A share is None where it is of no records."""

    blank: int
    share: float | None
    among_linked: float | None
    among_unlinked: float | None


def blank_fields(comparisons: Comparisons, second_file: bool) -> dict[str, Flags]:
    """For each field, the records that had no value to compare once it was standardised."""
    shares = comparisons.share_b if second_file else comparisons.share_a
    return {field.name: share == 0 for field, share in zip(comparisons.fields, shares, strict=False)}


def empty_cells(records: RecordTable) -> dict[str, Flags]:
    """For each column as it was typed, the records with nothing in it but spaces."""
    return {
        name: pc.equal(pc.utf8_trim_whitespace(records.columns[name]), "").to_numpy()
        for name in records.columns.column_names
    }


def missingness(is_blank: Flags, is_linked: Flags) -> Missingness:
    groups = is_blank, is_blank[is_linked], is_blank[~is_linked]
    return Missingness(int(is_blank.sum()), *(float(some.mean()) if len(some) else None for some in groups))


def rates_by_completeness(file: str, blanks: dict[str, Flags], is_linked: Flags) -> LinkRates:
    """The share of records linked, by how many of their fields are blank."""
    count = sum(blanks.values(), np.zeros(len(is_linked), np.int64))
    group = np.minimum(count, len(_COMPLETENESS) - 1)
    return pooled_rates(file, "Number of blank fields", _COMPLETENESS, group, is_linked)
