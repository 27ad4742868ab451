"""Link rates by group, which show whom a linkage leaves out, without showing any person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.export.links import with_columns
from engine.records.persons import latest
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field
from engine.spec.kinds import KINDS, Kind

SMALLEST_GROUP = 20
MOST_GROUPS = 150
POOLED = "(small groups, pooled)"
BLANK = "(blank)"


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
        """Wilson's 95% interval for the group's link rate."""
        pull = 1.96**2 / self.records
        half = (pull * self.rate * (1 - self.rate) + pull**2 / 4) ** 0.5
        low, high = ((self.rate + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
        return (low if self.linked else 0.0), (high if self.linked < self.records else 1.0)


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


def link_rates(
    records: RecordTable, column: str, is_linked: Flags, fields: Sequence[Field], second_file: bool
) -> LinkRates:
    """The share of records linked, for each value of a column.

    Letter case and outer spaces are ignored, and groups of under SMALLEST_GROUP records are not named.
    """
    values = pc.utf8_upper(pc.utf8_trim_whitespace(latest(with_columns(records, [column], "_").column(-1))))
    refusal = f'Link rates by "{column}" could identify people'
    advice = "Choose a column such as sex, region or age."
    kinds = _kinds(column, fields, second_file)
    if any(KINDS[kind].identifying for kind in kinds):
        raise PairdeskError(f"{refusal}: it holds names, addresses, dates or identifiers. {advice}")
    encoded = (_decades(values) if kinds & {"age", "year"} else values).combine_chunks().dictionary_encode()
    if len(encoded.dictionary) > MOST_GROUPS:
        raise PairdeskError(f"{refusal}: it has over {MOST_GROUPS} different values. {advice}")
    names, group = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    sizes = np.bincount(group)
    if sizes[sizes < SMALLEST_GROUP].sum() > len(records) / 2:
        raise PairdeskError(f"{refusal}: most of its groups have under {SMALLEST_GROUP} records. {advice}")
    return pooled_rates(records.name, column, names, group, is_linked)


def pooled_rates(file: str, column: str, names: Sequence[str], group: Ints, is_linked: Flags) -> LinkRates:
    """Link rates with the small groups pooled. `group` is each record's place in `names`."""
    sizes, linked = np.bincount(group), np.bincount(group, is_linked).astype(int)
    pooled = sizes < SMALLEST_GROUP
    named = sorted(np.flatnonzero(~pooled).tolist(), key=lambda at: _natural_order(names[at]))
    groups = [GroupRate(names[at] or BLANK, int(sizes[at]), int(linked[at])) for at in named]
    if sizes[pooled].sum() >= SMALLEST_GROUP:
        groups.append(GroupRate(POOLED, int(sizes[pooled].sum()), int(linked[pooled].sum())))
    return LinkRates(file, column, GroupRate("All", len(group), int(linked.sum())), tuple(groups))


def _kinds(column: str, fields: Sequence[Field], second_file: bool) -> set[Kind]:
    """What the column holds, going by the fields that are made from it."""
    sources: dict[str | None, Kind] = {"initial": "given-name", "year-of-date": "date"}
    kinds: set[Kind] = set()
    for field in fields:
        recipe = field.b if second_file and field.b else field.a
        is_source = name_key(column) in map(name_key, recipe.all_columns)
        if is_source and recipe.derive != "date-from-parts":  # one part identifies no one
            kinds.add(sources.get(recipe.derive, field.kind))
    return kinds


def _decades(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turns 37 into "30–39" and 7 into "0–9"; leaves anything else."""
    for number, decade in ((r"^0*([1-9]\d*)\d(\.0*)?$", r"\10–\19"), (r"^0*\d(\.\d*)?$", "0–9")):
        values = pc.replace_substring_regex(values, number, decade)
    return values


def _natural_order(name: str) -> tuple[bool, str]:
    return not name, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
