"""The columns that a release may hold: which of them identify people, and cutting dates short."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.numbers import present_sources
from engine.records.clean.standardise import standard_values
from engine.records.persons import as_one_row, latest
from engine.records.propose.headings import hints_of
from engine.records.propose.id_columns import says_id
from engine.records.propose.placeholders import each_column
from engine.records.succession import SourceRecords
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Recipe
from engine.spec.kinds import KINDS

Grain = Literal["whole", "month", "year"]
_IDENTIFYING = {"name": "names", "address": "addresses", "contact": "contacts", "identifier": "identifiers"}
_VALUES_A_RECORD = 0.5  # a column with more distinct values singles people out


@dataclass(frozen=True)
class SourceColumn:
    source: str
    name: str
    identifies: str  # "names", "addresses" and so on; empty if it does not
    is_date: bool

    def __str__(self) -> str:
        return f"{self.source}:{self.name}"


@dataclass(frozen=True)
class ChosenColumn:
    column: SourceColumn
    grain: Grain = "whole"
    insisted: bool = False

    @property
    def title(self) -> str:
        return f"{self.column.source}_{self.column.name}"


def source_columns(analysis: Analysis) -> list[SourceColumn]:
    """Every column of every source. It identifies people if its field, its heading or its values say so."""
    found = []
    for source in present_sources(analysis):
        for name, seen in each_column(as_one_row(source.records)).items():
            read_by = (
                field
                for field, recipe in source.recipes
                if name_key(name) in map(name_key, recipe.all_columns)
            )
            kinds = [field.kind for field in read_by] + [seen.kind] * seen.recognised
            is_date = any(KINDS[kind].form == "date" for kind in kinds)
            hinted = ["full-name" if hint in ("name", "middle-name") else hint for hint in hints_of(name)[:1]]
            topics = [KINDS[kind].topic for kind in (*kinds, *hinted) if kind in KINDS]
            identifies = next((_IDENTIFYING[topic] for topic in topics if topic in _IDENTIFYING), "")
            if not (identifies or is_date) and _singles_out(source.records, name):
                identifies = "identifiers or free text"
            found.append(SourceColumn(source.name, name, identifies, is_date))
    return found


def _singles_out(records: RecordTable, name: str) -> bool:
    """Whether it is a person's key, or most of its values are one record's own and no measurement."""
    filled = (cells := latest(records.columns[name][:5000])).filter(pc.not_equal(cells, ""))
    measured = pc.match_substring_regex(filled, r"^\s*-?([1-9]\d{0,5}|0|[\d,]*\.\d+)\s*$")
    is_code = says_id(name) or not pc.all(measured, min_count=0).as_py()
    return name == records.source.person_column or (
        is_code and len(pc.unique(filled)) > _VALUES_A_RECORD * len(filled)
    )


def columns_named(
    offered: Sequence[SourceColumn],
    whole: Iterable[str] = (),
    month: Iterable[str] = (),
    year: Iterable[str] = (),
    insist: Iterable[str] = (),
) -> tuple[ChosenColumn, ...]:
    """Each name is SOURCE:COLUMN, or a COLUMN of every source that has it. To name one is to choose it."""

    def named(names: Iterable[str]) -> list[SourceColumn]:
        columns = []
        for name in names:
            own = [one for one in offered if name in (one.name, str(one))]
            if not (
                own := own
                or [one for one in offered if name_key(name) in map(name_key, (one.name, str(one)))]
            ):
                raise PairdeskError(
                    f'There is no column "{name}". Columns: {", ".join(map(str, offered[:40]))}.'
                )
            columns += own
        return columns

    insisted = named(insist)
    grains: dict[SourceColumn, Grain] = dict.fromkeys((*named(whole), *insisted), "whole")
    grains |= dict.fromkeys(named(month), "month")
    grains |= dict.fromkeys(named(year), "year")
    return tuple(ChosenColumn(one, grains[one], one in insisted) for one in offered if one in grains)


def check_not_identifying(chosen: Sequence[ChosenColumn]) -> None:
    refused = [
        one.column for one in chosen if one.column.identifies and not one.insisted and one.grain == "whole"
    ]
    if refused:
        listed = ", ".join(f"{one} ({one.identifies})" for one in refused)
        raise PairdeskError(
            f"These columns would identify people: {listed}. Leave them out, or name each with --insist."
        )


def released_values(source: SourceRecords, chosen: ChosenColumn) -> tuple[pa.ChunkedArray, int]:
    """Each record's value, and how many had to be left blank because they are no date that can be cut."""
    typed = latest(source.records.columns[name := chosen.column.name])
    if chosen.grain == "whole":
        return typed, 0
    own = (one for _, one in source.recipes if source.records.spelling_of(one.all_columns) == (name,))
    known = next(own, Recipe(()))
    recipe = Recipe((name,), None, known.date_order, known.missing, century_ends=known.century_ends)
    records = replace(source.records, columns=pa.table({name: typed}))
    days, index = standard_values(records, recipe, "date", check_dates=chosen.grain == "month")
    cut = pc.utf8_slice_codeunits(days, 0, 7 if chosen.grain == "month" else 4)
    cut = pc.replace_substring_regex(cut, "^0000.*|-00$", "").take(index)
    unread = pc.sum(pc.and_(pc.equal(cut, ""), pc.not_equal(pc.utf8_trim_whitespace(typed), ""))).as_py()
    if unread and not pc.any(pc.not_equal(cut, "")).as_py():
        raise PairdeskError(f"{chosen.column} holds no dates, so it cannot be cut to the {chosen.grain}.")
    return pa.chunked_array([cut]), unread
