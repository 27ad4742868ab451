"""Link rates by group, which show whom a linkage leaves out, without showing any person."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags
from engine.errors import PairdeskError
from engine.export.links import with_columns
from engine.records.table import RecordTable
from engine.spec.fields import Field, Kind, Recipe

SMALLEST_GROUP = 20
MOST_GROUPS = 150
POOLED = "(small groups, pooled)"
BLANK = "(blank)"
_IDENTIFYING: set[Kind] = {
    "given-name", "surname", "full-name", "date", "house-number", "street", "postcode", "phone", "email",
    "identifier",
}  # fmt: skip


@dataclass(frozen=True)
class GroupRate:
    group: str
    records: int
    linked: int

    @property
    def rate(self) -> float:
        return self.linked / self.records

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        pull = 1.96**2 / self.records
        half = (pull * self.rate * (1 - self.rate) + pull**2 / 4) ** 0.5
        return max((self.rate + pull / 2 - half) / (1 + pull), 0), min(
            (self.rate + pull / 2 + half) / (1 + pull), 1
        )


@dataclass(frozen=True)
class LinkRates:
    file: str
    column: str
    overall: GroupRate
    groups: tuple[GroupRate, ...]

    def standing(self, group: GroupRate) -> str:
        """Whether the group's interval lies wholly below or above the file's rate."""
        low, high = group.interval
        return "lower" if high < self.overall.rate else "higher" if low > self.overall.rate else ""


def identifying_columns(fields: Sequence[Field], second_file: bool) -> set[str]:
    def recipe(field: Field) -> Recipe:
        return field.b if second_file and field.b else field.a

    # An initial is taken from a name, and a year from a date; but the parts of a date identify no one.
    return {
        column
        for field in fields
        if field.kind in _IDENTIFYING or recipe(field).derive in ("initial", "year-of-date")
        if recipe(field).derive != "date-from-parts"
        for column in recipe(field).columns
    }


def link_rates(records: RecordTable, column: str, is_linked: Flags, identifying: set[str]) -> LinkRates:
    """Letter case and outer spaces are ignored, and groups of under SMALLEST_GROUP records are not named."""
    values = with_columns(records, [column], "_").column(1)
    refusal = f'Link rates by "{column}" could identify people'
    advice = "Choose a column such as sex, region or age band."
    if column in identifying:
        raise PairdeskError(f"{refusal}: it holds names, addresses, dates or identifiers. {advice}")
    encoded = pc.utf8_upper(pc.utf8_trim_whitespace(values)).combine_chunks().dictionary_encode()
    if len(encoded.dictionary) > MOST_GROUPS:
        raise PairdeskError(f"{refusal}: it has over {MOST_GROUPS} different values. {advice}")
    names, group = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    sizes, linked = np.bincount(group), np.bincount(group, is_linked).astype(int)
    pooled = sizes < SMALLEST_GROUP
    if sizes[pooled].sum() > len(records) / 2:
        raise PairdeskError(f"{refusal}: most of its groups have under {SMALLEST_GROUP} records. {advice}")
    if 0 < sizes[pooled].sum() < SMALLEST_GROUP:  # or the pool itself would be a small group
        pooled[np.where(pooled, len(records) + 1, sizes).argmin()] = True
    named = sorted(np.flatnonzero(~pooled), key=lambda at: names[at].zfill(12 * names[at].isdigit()))
    groups = [GroupRate(names[at] or BLANK, int(sizes[at]), int(linked[at])) for at in named]
    if pooled.any():
        groups.append(GroupRate(POOLED, int(sizes[pooled].sum()), int(linked[pooled].sum())))
    return LinkRates(records.name, column, GroupRate("All", len(records), int(linked.sum())), tuple(groups))
