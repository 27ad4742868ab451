"""Columns as typed to fields that can be compared. Only distinct values are worked on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.clean import dates, points, several, splitting, text
from engine.records.persons import is_folded, lists_rows, spread
from engine.records.sources import source_codes, sources_of, unstacked
from engine.records.table import BLANK_CODE, EncodedField, EncodedRecords, RecordTable
from engine.spec.fields import Derivation, Field, Kind, Recipe
from engine.spec.files import DateOrder
from engine.spec.kinds import KINDS
from engine.threads import in_threads, together

CELL_BREAK = "\x1f"
MAX_COMPARED_LENGTH = 200  # string comparison is quadratic, and no name or address is longer
MAX_DESCRIPTION_LENGTH = 2000  # an abstract; rare words are compared in linear time
SCALED_DECIMALS = 6  # hides the error of floating point
COLUMNS_TAKEN: dict[Derivation | None, tuple[int, int]] = {
    None: (1, 1), "join": (1, 10), "concatenate": (1, 10), "split": (1, 1), "remainder": (2, 10),
    "initial": (1, 1), "year-of-date": (1, 1), "year-minus-age": (1, 2), "date-from-parts": (2, 3),
    "point": (2, 2), "words": (1, 10), "date-minus-age": (2, 2), "duration": (1, 1), "hashed": (1, 1),
}  # fmt: skip


def standardise(
    a: RecordTable,
    b: RecordTable | None,
    fields: Sequence[Field],
    progress: Progress = silent,
    check_dates: bool = True,
) -> EncodedRecords:
    def encode(field: Field) -> EncodedField:
        sides = [(a, field.a)] if b is None else [(a, field.a), (b, field.b or field.a)]
        works = (
            partial(standard_values, table, recipe, field.kind, None, check_dates) for table, recipe in sides
        )
        values, codes = share_codes(together("", silent, *works))
        encoded = EncodedField(field, values, codes[0], codes[-1])
        if not field.has_several:
            return encoded
        from engine.records.lists import with_lists  # it loads scipy

        return with_lists(encoded)

    encoded = in_threads(encode, fields, "Standardising the fields", progress)
    return EncodedRecords(tuple(encoded), len(a), len(a if b is None else b), b is None, sources_of(a))


def share_codes(sides: Sequence[tuple[pa.Array, Ints]]) -> tuple[pa.Array, list[Ints]]:
    """Merge several results of `standard_values` into one list of distinct values, without the blank."""
    merged = pa.concat_arrays([values for values, _ in sides])
    merged = pc.if_else(pc.equal(merged, ""), None, merged).dictionary_encode()
    codes = pc.fill_null(merged.indices, BLANK_CODE).to_numpy()
    starts = np.cumsum([0, *(len(values) for values, _ in sides)])
    return merged.dictionary, [codes[start:][index] for start, (_, index) in zip(starts, sides, strict=False)]


def standard_text(table: RecordTable, recipe: Recipe, kind: Kind, rows: Sequence[int] | Ints) -> list[str]:
    """A field as compared; "" where blank."""
    values, index = standard_values(table, recipe, kind, np.asarray(rows, np.int64))
    return values.take(index).to_pylist()


def standard_values(
    table: RecordTable, recipe: Recipe, kind: Kind, rows: Ints | None = None, check_dates: bool = True
) -> tuple[pa.Array, Ints]:
    """The standard form of each distinct value as typed, and each record's index into those."""
    if table.stacked:
        return _source_by_source(table, recipe, kind, rows, check_dates)
    if is_folded(table) and any(map(lists_rows, (used := _columns_used(table, recipe, rows)).columns)):
        return _person_by_person(replace(table, columns=used), recipe, kind, check_dates and rows is None)
    if recipe.has_several:
        values, owners, codes = _each_value(table, recipe, kind, rows, check_dates)
        return several.gathered(values, codes, owners, len(table if rows is None else rows))
    columns = [column if rows is None else column.take(rows) for column in recipe_columns(table, recipe)]
    if len(columns) > 1:
        columns = [pc.replace_substring(column, CELL_BREAK, " ") for column in columns]
        typed = pc.binary_join_element_wise(*columns, CELL_BREAK).combine_chunks().dictionary_encode()
        lists = pc.split_pattern(typed.dictionary, CELL_BREAK)
        cells = [pc.list_element(lists, at) for at in range(len(columns))]
    else:
        typed = columns[0].combine_chunks().dictionary_encode()
        cells = [typed.dictionary]
    index = typed.indices.to_numpy()
    values = _standardised(table, recipe, kind, cells, index, check_dates and rows is None)
    longest = MAX_DESCRIPTION_LENGTH if kind == "description" else MAX_COMPARED_LENGTH
    if (pc.max(pc.binary_length(values)).as_py() or 0) > longest:
        values = pc.ascii_rtrim_whitespace(pc.utf8_slice_codeunits(values, 0, longest))
    if recipe.missing_when:
        used, index = np.unique(
            np.where(_meets_any(table, recipe, rows), len(values), index), return_inverse=True
        )
        values = pa.concat_arrays([values, pa.array([""])]).take(used)
    return values, index


def _standardised(
    table: RecordTable, recipe: Recipe, kind: Kind, cells: list[pa.Array], index: Ints, check: bool
) -> pa.Array:
    """The standard form of each distinct row of `cells`."""
    missing = text.fold(pa.array(recipe.missing, pa.string()))
    cells = [_blanked(text.fold(cell), missing) for cell in cells]
    form = "code" if recipe.derive == "hashed" else KINDS[kind].form
    if recipe.derive == "hashed":
        values = text.substitute(cells[0], r"[^!-~]", "")
    elif form == "date" or recipe.derive in ("year-of-date", "date-from-parts"):
        values = _dates(table, recipe, cells, index, check)
        values = _blanked(values, pc.replace_substring(missing, "-99", "-00"))
        if recipe.derive == "year-of-date" or form == "number":
            values = pc.ascii_ltrim(pc.utf8_slice_codeunits(values, 0, 4), "0")
    elif form == "point":
        values = _blanked(points.standard_points(_derive(recipe, cells), recipe.longitude_first), missing)
    else:
        values = _blanked(text.clean(_derive(recipe, cells), kind), missing)
    if recipe.recode:
        old, new = (text.clean(text.fold(pa.array(side)), kind) for side in zip(*recipe.recode, strict=True))
        values = pc.coalesce(new.take(pc.index_in(values, old)), values)
    if form == "number":
        values = _in_common_units(values, recipe)
    elif recipe.offset and form == "date":
        values = dates.shifted(values, recipe.offset)
    elif recipe.scale or (recipe.offset and recipe.derive != "year-minus-age"):
        raise PairdeskError(
            f'"{recipe.columns[0]}" has an offset or a scale, but its kind is {kind}, not a number.'
        )
    return values


def _in_common_units(values: pa.Array, recipe: Recipe) -> pa.Array:
    offset = 0 if recipe.derive == "year-minus-age" else recipe.offset
    if not (offset or recipe.century_ends or recipe.scale):
        return values
    numbers = text.to_numbers(values) * (recipe.scale or 1) + offset
    if recipe.century_ends:
        numbers = recipe.century_ends - (recipe.century_ends - numbers) % 100
    return text.from_numbers(numbers.round(SCALED_DECIMALS) if recipe.scale else numbers)


def _source_by_source(
    table: RecordTable, recipe: Recipe, kind: Kind, rows: Ints | None, check_dates: bool
) -> tuple[pa.Array, Ints]:
    """The values of a stacked table, in which each source has its own recipe and its own way with dates."""
    asked = source_codes(table, rows)
    values, index = [pa.array([""])], np.zeros(len(asked), np.int32)
    for code, file in enumerate(table.stacked):
        own, at = recipe.of_source(file.name), np.flatnonzero(asked == code)
        if own.columns and len(at):
            part = unstacked(table, file.name, at if rows is None else rows[at])
            found, places = standard_values(part, own, kind, None, check_dates and rows is None)
            index[at] = places + sum(map(len, values))
            values.append(found)
    return pa.concat_arrays(values), index


def _columns_used(table: RecordTable, recipe: Recipe, rows: Ints | None) -> pa.Table:
    blanking = (name for one in (recipe, *recipe.also) for cells in one.missing_when for name, _ in cells)
    used = table.columns.select(list(dict.fromkeys(table.spelling_of((*recipe.all_columns, *blanking)))))
    return used if rows is None else used.take(rows)


def _person_by_person(
    table: RecordTable, recipe: Recipe, kind: Kind, check_dates: bool
) -> tuple[pa.Array, Ints]:
    """The values of folded rows: the last that is not blank or, if pooled, all of them from the last back."""
    cells, record = spread(table.columns.columns)
    columns, record = pa.table(cells, table.columns.column_names)[::-1], record[::-1]
    rows = replace(table, ids=columns.column(0), columns=columns)
    if recipe.pooled:
        values, owners, codes = _each_value(rows, recipe, kind, None, check_dates)
        return several.gathered(values, codes, record[owners], len(table.columns))
    values, index = standard_values(rows, recipe, kind, None, check_dates)
    filled_first = np.argsort(np.asarray(pc.equal(values, ""), bool)[index], kind="stable")
    used, index = np.unique(
        index[filled_first[np.unique(record[filled_first], return_index=True)[1]]], return_inverse=True
    )
    return values.take(used), index


def _each_value(
    table: RecordTable, recipe: Recipe, kind: Kind, rows: Ints | None, check_dates: bool
) -> tuple[pa.Array, Ints, Ints]:
    """A recipe's distinct standard values; and, for each that is typed, its record and its code."""
    single = structs.replace(recipe, separators=(), also=(), sources=(), pooled=False)
    if recipe.separators:
        if len(recipe.columns) > 1 or not all(recipe.separators):
            raise PairdeskError(
                f'"{recipe.columns[0]}" has separators. They need a single column, and none may be empty.'
            )
        column = recipe_columns(table, recipe)[0]
        typed, owners = several.cut_apart(
            (column if rows is None else column.take(rows)).combine_chunks(), recipe.separators
        )
        apart = replace(table, ids=pa.chunked_array([typed]), columns=pa.table({recipe.columns[0]: typed}))
        single = structs.replace(single, missing_when=())
        values, index = standard_values(apart, single, kind, None, check_dates and rows is None)
        if recipe.missing_when:
            kept = ~_meets_any(table, recipe, rows)[owners]
            owners, index = owners[kept], index[kept]
    else:
        values, index = standard_values(table, single, kind, rows, check_dates)
        owners = np.arange(len(index))
    found = [
        (values, owners, index),
        *(_each_value(table, one, kind, rows, check_dates) for one in recipe.also),
    ]
    values, codes = share_codes([(pa.concat_arrays([some, pa.array([""])]), at) for some, _, at in found])
    return values, np.concatenate([owners for _, owners, _ in found]), np.concatenate(codes)


def _meets_any(table: RecordTable, recipe: Recipe, rows: Ints | None) -> Flags:
    """The records that have all the cells of one of the recipe's `missing_when`."""

    @cache
    def folded(name: str) -> tuple[pa.Array, Ints]:
        column = table.columns[table.spelling_of([name])[0]]
        typed = (column if rows is None else column.take(rows)).combine_chunks().dictionary_encode()
        return text.fold(typed.dictionary), typed.indices.to_numpy()

    def has(name: str, value: str) -> Flags:
        values, index = folded(name)
        return np.asarray(pc.equal(values, text.fold(pa.array([value]))[0]), bool)[index]

    if not all(recipe.missing_when):
        raise PairdeskError(f'A missing_when of "{recipe.columns[0]}" names no column.')
    return np.any([np.all([has(*cell) for cell in cells], axis=0) for cells in recipe.missing_when], axis=0)


def recipe_columns(table: RecordTable, recipe: Recipe) -> list[pa.ChunkedArray]:
    fewest, most = COLUMNS_TAKEN[recipe.derive]
    if not fewest <= len(recipe.columns) <= most:
        wanted = f"{fewest} to {most} columns" if most > fewest else "one column"
        how = f'derived by "{recipe.derive}"' if recipe.derive else "that is not derived"
        raise PairdeskError(f"A field {how} takes {wanted}, not {len(recipe.columns)}.")
    return [table.columns[name] for name in table.spelling_of(recipe.columns)]


def _blanked(values: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(values, missing), "", values) if len(missing) else values


def _derive(recipe: Recipe, cells: list[pa.Array]) -> pa.Array:
    match recipe.derive:
        case "join":
            return pc.ascii_trim_whitespace(pc.binary_join_element_wise(*cells, " "))
        case "words":
            return text.distinct_words(*cells)
        case "duration":
            return text.seconds(cells[0])
        case "point":
            return pc.binary_join_element_wise(*cells, "; ")
        case "concatenate":
            words = text.without_titles(text.plain(pc.binary_join_element_wise(*cells, " ")), keep_alone=True)
            return pc.replace_substring(words, " ", "")
        case "split":
            if recipe.part is None:
                raise PairdeskError(f'The split of "{recipe.columns[0]}" does not say which part to keep.')
            return splitting.split(cells[0], recipe.part, recipe.surname_first)
        case "remainder":
            words = (text.plain(cell).to_pylist() for cell in cells)
            return pa.array(list(map(splitting.remainder, *words)), pa.string())
        case "initial":
            return text.clean(cells[0], "initial")
        case "year-minus-age":
            *years, ages = (text.to_numbers(text.clean(cell, "number")) for cell in cells)
            return text.from_numbers(sum(years) + recipe.offset - ages)
    return cells[0]


def _dates(table: RecordTable, recipe: Recipe, cells: list[pa.Array], index: Ints, check: bool) -> pa.Array:
    if recipe.derive == "date-from-parts":
        parts = (text.plain(cell).to_pylist() for cell in cells)
        return dates.to_iso(
            pa.array(list(map(dates.from_parts, *parts)), pa.string()), "ymd", recipe.century_ends
        )
    spelt, order = _derive(recipe, cells), recipe.date_order
    if recipe.year_months or (order is None and dates.are_year_months(spelt)):
        spelt = dates.with_months_padded(spelt)
    if order is None or (check and order != "excel"):
        order = _settle_order(table, recipe, spelt, np.bincount(index), strict=check)
    days = dates.to_iso(spelt, order, recipe.century_ends)
    if recipe.derive == "date-minus-age":
        return dates.births_allowed(days, text.to_numbers(text.clean(cells[1], "age")))
    return days


def _settle_order(
    table: RecordTable, recipe: Recipe, spelt: pa.Array, counts: Ints, strict: bool
) -> DateOrder:
    """The order to read dates in, checked against their values: a spec may be silent, or out of date."""
    orders, _ = dates.plausible_orders(spelt, counts)
    for chosen in (recipe.date_order, table.source.date_order):
        if chosen in orders:
            return chosen
    where = f'The dates in "{recipe.columns[0]}" of {table.name}'
    if strict and len(orders) > 1:
        raise PairdeskError(f"{where} could be day first or month first. Set their date_order to dmy or mdy.")
    if {recipe.date_order, orders[0]} == {"dmy", "mdy"}:
        raise PairdeskError(
            f"{where} are plainly {dates.ORDER_WORDS[orders[0]]}, but their date_order is "
            f"{recipe.date_order}. Change it to {orders[0]}."
        )
    return orders[0]
