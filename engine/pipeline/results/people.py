"""The table of people: its columns, the rule that chooses each one's values, and the table itself."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.export.people import People
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.numbers import Numbering, present_sources
from engine.progress import silent
from engine.records.clean.standardise import standard_values
from engine.records.persons import ROW_IDS, latest
from engine.records.succession import SourceRecords
from engine.records.table import name_key
from engine.spec.fields import Recipe
from engine.spec.people import PeopleSpec, ValueRule
from engine.store.exports import load_people_spec, save_people_spec
from engine.threads import in_threads

OWN_COLUMNS = ("entity", "records")


@dataclass(eq=False)
class PersonColumn:
    name: str
    columns: dict[str, str] = field(default_factory=dict)  # by source: its own name for the column
    placeholders: tuple[str, ...] = ()
    dates: dict[str, Recipe] = field(default_factory=dict)  # by source, where they are written differently


def person_columns(analysis: Analysis) -> list[PersonColumn]:
    return _columns(present_sources(analysis))


def people_rules(analysis: Analysis) -> PeopleSpec:
    return load_people_spec(analysis.project)


def set_people_rules(
    analysis: Analysis, rules: Mapping[str, ValueRule | None], dated_by: str | None = None
) -> PeopleSpec:
    """Change the rules of the named columns; None removes one.

    `dated_by` is None to stay as it is, and "" for no column.
    """
    sources, saved = present_sources(analysis), people_rules(analysis)
    columns, names = _columns(sources), [source.name for source in sources]
    changed = {_named(columns, name).name: rule for name, rule in rules.items()}
    for rule in changed.values():
        if rule and rule.way == "source" and rule.source not in names:
            raise PairdeskError(f'There is no source "{rule.source}". Sources: {", ".join(names)}.')
    if dated_by:
        dated_by = (column := _named(columns, dated_by)).name
        if not _days(sources, column).any():
            raise PairdeskError(f'The column "{dated_by}" holds no dates, so it cannot say what is newest.')
    kept = {name: rule for name, rule in (saved.rules | changed).items() if rule}
    spec = PeopleSpec(kept, saved.dated_by if dated_by is None else dated_by)
    save_people_spec(analysis.project, spec)
    return spec


def people_warnings(analysis: Analysis) -> list[str]:
    """The saved rules that no longer fit the files."""
    spec = people_rules(analysis)
    if spec == PeopleSpec():
        return []
    sources = present_sources(analysis)
    columns, names = [one.name for one in _columns(sources)], [source.name for source in sources]
    warnings = [
        f'The table of people has a rule for "{name}", which is no longer a column.'
        if name not in columns
        else f'The source "{rule.source}" has gone, so "{name}" in the table of people is the newest value.'
        for name, rule in spec.rules.items()
        if name not in columns or (rule.way == "source" and rule.source not in names)
    ]
    if spec.dated_by and spec.dated_by not in columns:
        warnings.append(
            f'The column "{spec.dated_by}" has gone, so it no longer says which record is newest.'
        )
    return warnings


def people_table(
    analysis: Analysis,
    numbering: Numbering,
    chosen: Sequence[Collection[str]] = ((), ()),
) -> pa.Table:
    """One row a person, with the columns that have a rule or are `chosen` from the first or second table."""
    sources, spec = present_sources(analysis), people_rules(analysis)
    if not (kept := columns_of_people(analysis, chosen)):  # the records then need not be sorted
        sizes = np.bincount(numbering.export.number)
        numbers = np.flatnonzero(sizes)
        return pa.table([numbering.shown(numbers), sizes[numbers]], OWN_COLUMNS)
    places = np.concatenate([source.places for source in sources])
    ages = [_days(sources, one) for one in _columns(sources) if one.name == spec.dated_by]
    people = People.of(
        numbering.export.number[places], np.lexsort(ages) if ages else np.arange(len(places), dtype=np.int32)
    )

    def values_of(column: PersonColumn) -> pa.ChunkedArray:
        rule, values = spec.rules.get(column.name, ValueRule()), _values(sources, column)
        if rule.way == "commonest":
            return people.commonest(values, column.placeholders)
        wanted = [rule.way == "source" and source.name == rule.source for source in sources]
        preferred = np.repeat(wanted, [len(source.places) for source in sources])
        return people.newest(values, column.placeholders, preferred)

    values = in_threads(values_of, kept, "", silent)
    own = [numbering.shown(people.number).astype(np.int64), people.sizes]
    return pa.table([*own, *values], [*OWN_COLUMNS, *(column.name for column in kept)])


def columns_of_people(analysis: Analysis, chosen: Sequence[Collection[str]]) -> list[PersonColumn]:
    """Those of `people_table` that hold values."""
    sources, spec = present_sources(analysis), people_rules(analysis)
    ticked = {source.name: chosen[0 if analysis.deduplicating else at] for at, source in enumerate(sources)}

    def allowed(column: PersonColumn) -> dict[str, str]:
        if rule := spec.rules.get(column.name):
            return {} if rule.way == "omit" else column.columns
        return {source: name for source, name in column.columns.items() if name in ticked[source]}

    return [replace(column, columns=held) for column in _columns(sources) if (held := allowed(column))]


def _columns(sources: Sequence[SourceRecords]) -> list[PersonColumn]:
    """The sources' columns share a place if one field reads them whole, or else if they have one name."""
    columns: list[PersonColumn] = []
    by_field: dict[str, PersonColumn] = {}
    for source in sources:
        whole = {
            source.records.spelling_of(recipe.columns)[0]: (one, recipe)
            for one, recipe in reversed(source.recipes)
            if recipe.derive is None
        }
        names = [name for name in source.records.columns.column_names if name != ROW_IDS]
        placed = {name: by_field[whole[name][0].name] for name in whole if whole[name][0].name in by_field}
        for name in names:
            alike = (one for one in columns if name_key(one.name) == name_key(name))
            free = (one for one in alike if source.name not in one.columns and one not in placed.values())
            column = placed.get(name) or next(free, None)
            if column is None or source.name in column.columns:
                taken = name in OWN_COLUMNS or any(one.name == name for one in columns)
                columns.append(column := PersonColumn(f"{name} ({source.name})" if taken else name))
            column.columns[source.name] = name
            if name in whole:
                compared, recipe = whole[name]
                by_field.setdefault(compared.name, column)
                column.placeholders += recipe.missing
                if compared.traits.form == "date" and not (
                    recipe.has_several or recipe.offset or recipe.derive == "date-minus-age"
                ):
                    column.dates[source.name] = Recipe(
                        (name,), None, recipe.date_order, recipe.missing, year_months=recipe.year_months
                    )
    for column in columns:
        if len({recipe.date_order for recipe in column.dates.values()}) < 2:
            column.dates = {}
    return columns


def _named(columns: Sequence[PersonColumn], name: str) -> PersonColumn:
    exact = [one for one in columns if one.name == name]
    for column in exact or columns:
        if name_key(name) in map(name_key, (column.name, *column.columns.values())):
            return column
    known = ", ".join(one.name for one in columns[:30])
    raise PairdeskError(f'The table of people has no column "{name}". Its columns: {known}.')


def _values(sources: Sequence[SourceRecords], column: PersonColumn) -> pa.ChunkedArray:
    """Source after source. Dates in different orders are all put year first, so that none can be misread."""
    chunks = []
    for source in sources:
        if source.name not in column.columns:
            chunks.append(pa.repeat("", len(source.places)))
            continue
        typed = latest(source.records.columns[column.columns[source.name]].cast(pa.string()))
        if recipe := column.dates.get(source.name):
            days, index = standard_values(source.records, recipe, "date", check_dates=False)
            typed = pc.if_else(pc.equal(days, "").take(index), typed, days.take(index))
        chunks += typed.chunks
    return pa.chunked_array(chunks, pa.string())


def _days(sources: Sequence[SourceRecords], column: PersonColumn) -> Ints:
    """Each record's date as YYYYMMDD, or 0."""
    days = [np.zeros(len(source.places), np.int64) for source in sources]
    for source, own in zip(sources, days, strict=True):
        if name := column.columns.get(source.name):
            dates, index = standard_values(source.records, Recipe((name,)), "date")
            digits = pc.utf8_lpad(pc.replace_substring(dates, "-", ""), 1, "0")
            own[:] = digits.cast(pa.int64()).to_numpy()[index]
    return np.concatenate(days)
