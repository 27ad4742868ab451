"""Testing pairs for a rule. A test holds only if it does for every value that a partial one allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints
from engine.errors import PairdeskError
from engine.records.clean import text
from engine.records.clean.dates import day_range
from engine.records.clean.standardise import share_codes, standard_values
from engine.records.lists import with_lists
from engine.records.persons import Rows, is_folded
from engine.records.propose.placeholders import each_column
from engine.records.succession import SourceRecords, sources_in
from engine.records.table import BLANK_CODE, EncodedField, RecordTable, name_key
from engine.spec.fields import Field, Kind, Recipe
from engine.spec.kinds import KINDS
from engine.spec.pair_tests import PairTest, Unit

Holds = Callable[[Ints, Ints], Flags]  # of records' places among all the project's
_DATE_PARTS = (10_000, 10_000), (100, 100), (1, 100)


class PreparedTests:
    """One rule's tests. In one table a pair has no first record, so they may all hold either way round."""

    def __init__(
        self, tests: Sequence[PairTest], fields: Sequence[Field], a: RecordTable, b: RecordTable
    ) -> None:
        rows = [Rows.of(table) for table in dict.fromkeys((a, b))]
        sources = sources_in(rows[0].table, rows[-1].table, fields)
        self._second_starts = 0 if a is b else len(a)
        self._tests = [_prepared(test, sources, a is b) for test in tests]
        if is_folded(a) or is_folded(b):
            sizes = np.concatenate([np.bincount(one.record) for one in rows])
            self._tests = [
                _of_people(holds, sizes, test.relation == "different")
                for test, holds in zip(tests, self._tests, strict=True)
            ]

    def hold(self, a: Ints, b: Ints) -> Flags:
        found = np.zeros(len(a), bool)
        for first, second in [(a, b + self._second_starts)] if self._second_starts else [(a, b), (b, a)]:
            left = np.flatnonzero(~found)
            for holds in self._tests:
                left = left[holds(first[left], second[left])]
            found[left] = True
        return found


def _of_people(of_rows: Holds, sizes: Ints, every: bool) -> Holds:
    """A test holds for two people if it does for any two of their rows; a difference, only if for all."""
    starts = np.cumsum(sizes) - sizes

    def holds(a: Ints, b: Ints) -> Flags:
        found, left, pairs = np.full(len(a), every), np.arange(len(a)), sizes[a] * sizes[b]
        for turn in range(pairs.max(initial=0)):
            left = left[(pairs[left] > turn) & (found[left] == every)]
            first, second = np.divmod(turn, sizes[b[left]])
            found[left] = of_rows(starts[a[left]] + first, starts[b[left]] + second)
        return found

    return holds


def differ(encoded: EncodedField, a: Ints, b: Ints) -> Flags:
    """A blank is no difference, nor is a value that is part of the other. Lists differ if they share none."""
    x, y = encoded.a[a], encoded.b[b]
    differs = (x != y) & (x != BLANK_CODE) & (y != BLANK_CODE)
    some, traits = np.flatnonzero(differs), encoded.field.traits
    if not len(some):
        return differs
    x, y = x[some], y[some]
    if traits.form == "date":
        differs[some] = _dates_differ(encoded.values, x, y)
    elif traits.topic == "name" and traits.form == "words":
        differs[some] = _names_differ(encoded.values, x, y)
    elif (partial := _partly_known(encoded)).any():
        ending = text.last_digits(encoded.values).dictionary_encode().indices.to_numpy()
        is_token = encoded.field.a.derive == "hashed"
        differs[some] = ~((partial[x] | partial[y]) & ((ending[x] == ending[y]) | is_token))
    if encoded.lists is not None:
        differs[some] &= ~_share(encoded.lists.a, a[some], encoded.lists.b, b[some])
    return differs


def _equal(encoded: EncodedField, a: Ints, b: Ints) -> Flags:
    x, y = encoded.a[a], encoded.b[b]
    if encoded.lists is not None:
        return _share(encoded.lists.a, a, encoded.lists.b, b)
    if encoded.field.traits.form == "date":
        return (x == y) & np.equal(*_days(encoded.values))[x]
    return (x == y) & ~np.append(_partly_known(encoded), True)[x]


def _partly_known(encoded: EncodedField) -> Flags:
    """Initials among names, last digits among whole numbers, and the tokens of such values."""
    field = encoded.field
    by_topic = {"name": "^.$", "identifier": text.LAST_DIGITS}.get(field.traits.topic, "^$")
    pattern = r"^\." if field.a.derive == "hashed" else by_topic
    found = np.asarray(pc.match_substring_regex(encoded.values, pattern), bool)
    return found & ~found.all()


def _share(first: csr_array, a: Ints, second: csr_array, b: Ints) -> Flags:
    return first[a].multiply(second[b]).sum(axis=1) > 0


def _dates_differ(values: pa.Array, x: Ints, y: Ints) -> Flags:
    earliest, latest = day_range(values)
    # A date without its year allows a day of every year, which no range can say.
    day = np.nan_to_num(text.numbers_or_nan(pc.replace_substring(values, "-", "")))
    parts = [(day[x] // unit % size, day[y] // unit % size) for unit, size in _DATE_PARTS]
    in_part = np.any([(one != other) & (one > 0) & (other > 0) for one, other in parts], axis=0)
    return in_part | (latest[x] < earliest[y]) | (latest[y] < earliest[x])


def _names_differ(values: pa.Array, x: Ints, y: Ints) -> Flags:
    """Unless all the words of one, or its initial, are in the other."""
    words = pc.split_pattern(values, " ")
    codes, ends = words.flatten().dictionary_encode().indices.to_numpy(), words.offsets.to_numpy()
    held = csr_array((np.ones(len(codes), bool), codes, ends), copy=True)
    held.sum_duplicates()
    count = np.diff(held.indptr)
    is_part = held[x].multiply(held[y]).sum(axis=1) == np.minimum(count[x], count[y])
    initial = pc.utf8_slice_codeunits(values, 0, 1).dictionary_encode().indices.to_numpy()
    is_initial = pc.utf8_length(values).to_numpy() == 1
    return ~is_part & ~((is_initial[x] | is_initial[y]) & (initial[x] == initial[y]))


def _days(values: pa.Array) -> tuple[Floats, Floats]:
    """With a last entry for the blank's code to find."""
    earliest, latest = day_range(values)
    is_none = np.asarray(pc.match_substring_regex(values, "^(9999|0001)-"), bool)  # a database's "never"
    earliest[is_none], latest[is_none] = -np.inf, np.inf
    return np.append(earliest, -np.inf), np.append(latest, np.inf)


def _later(days: Floats, span: int, unit: Unit) -> Floats:
    if unit == "days":
        return days + span
    day = np.nan_to_num(days, posinf=0, neginf=0).astype("datetime64[D]")
    month = day.astype("datetime64[M]")
    return days + ((month + 12 * span).astype("datetime64[D]") - month.astype("datetime64[D]")).astype(float)


@dataclass(frozen=True)
class _Side:
    """What one side of a test stands for in one source: its columns, and the fields made of just those."""

    records: RecordTable
    columns: tuple[str, ...]
    fields: dict[Field, Recipe]


def _side(test: PairTest, names: tuple[str, ...], sources: list[SourceRecords]) -> dict[int, _Side]:
    """In each source that has it. A field's name serves where no file has such a column, or on both sides."""
    keys, found = list(map(name_key, names)), {}
    for at, one in enumerate(sources):
        if set(keys) <= set(map(name_key, one.records.columns.column_names)):
            fields = {field: own for field, own in one.recipes if list(map(name_key, own.columns)) == keys}
            found[at] = _Side(one.records, one.records.spelling_of(names), fields)
    for at, one in enumerate(sources if not found or test.left == test.right else ()):
        if fields := {field: own for field, own in one.recipes if [name_key(field.name)] == keys}:
            found.setdefault(at, _Side(one.records, (), fields))
    if not found:
        columns = dict.fromkeys(name for one in sources for name in one.records.columns.column_names[:30])
        raise PairdeskError(f'"{"+".join(names)}" is no column or field. Columns: {", ".join(columns)}.')
    return found


def _prepared(test: PairTest, sources: list[SourceRecords], is_one_table: bool) -> Holds:
    sides = [_side(test, names, sources) for names in (test.left, test.right)]
    having = list(map(sorted, sides))
    in_order, reversed_order = having[0][0] < having[1][-1], having[1][0] < having[0][-1]
    if not (in_order or reversed_order or is_one_table):
        raise PairdeskError(
            f'In "{test}", both sides are of {sources[having[0][0]].name}. Take one from each file.'
        )
    holds = _relation(test, _encoded(test, sides, sources))
    return holds if in_order or not reversed_order else lambda first, second: holds(second, first)


def _relation(test: PairTest, encoded: EncodedField) -> Holds:
    if not test.is_of_dates:
        return lambda a, b: (_equal if test.relation == "equal" else differ)(encoded, a, b)
    earliest, latest = _days(encoded.values)
    earliest_reach, latest_reach = (_later(days, test.span, test.unit) for days in (earliest, latest))

    def holds(a: Ints, b: Ints) -> Flags:
        x, y = encoded.a[a], encoded.b[b]
        if test.relation == "within":
            return (latest[x] <= earliest_reach[y]) & (latest[y] <= earliest_reach[x])
        before, after = latest_reach[x] < earliest[y], latest_reach[y] < earliest[x]
        return before if test.relation == "before" else after if test.relation == "after" else before | after

    return holds


def _encoded(test: PairTest, sides: list[dict[int, _Side]], sources: list[SourceRecords]) -> EncodedField:
    """The left and the right value of every record. Two sides of one field are read as that field is."""
    made = [[field for one in side.values() for field in one.fields] for side in sides]
    fitting = (
        one for one in made[0] if one in made[1] and (one.traits.form == "date" or not test.is_of_dates)
    )
    shared = min(fitting, key=lambda one: one.name not in test.left, default=None)
    readings = [{at: _reading(one, shared) for at, one in side.items()} for side in sides]
    kinds, recipes = zip(*(one for side in readings for one in side.values()), strict=True)
    is_hashed = any(one.derive == "hashed" for one in recipes)
    if is_hashed and test.is_of_dates:
        raise PairdeskError(f'In "{test}", tokens can only be equal or different.')
    is_date = not is_hashed and (test.is_of_dates or any(KINDS[kind].form == "date" for kind in kinds))
    kind: Kind = "date" if is_date else kinds[0]
    size, found = sum(len(one.places) for one in sources), []
    for names, side in zip((test.left, test.right), readings, strict=True):
        values, index = [pa.array([""])], np.zeros(size, np.int32)
        for at, (_, recipe) in side.items():
            some, places = standard_values(sources[at].records, recipe, kind)
            index[sources[at].places] = places + sum(map(len, values))
            values.append(some)
        found.append((pa.concat_arrays(values), index))
        if is_date:
            _check_dates(test, names, *found[-1])
    values, codes = share_codes(found)
    encoded = EncodedField(
        Field("", kind, "exact", Recipe((), "hashed" if is_hashed else None)), values, codes[0], codes[1]
    )
    return with_lists(encoded) if not is_date and any(one.has_several for one in recipes) else encoded


def _reading(side: _Side, shared: Field | None) -> tuple[Kind, Recipe]:
    for field in sorted(side.fields, key=lambda one: one != shared):
        if field == shared or field.traits.form == "date" or not side.columns:
            return field.kind, side.fields[field]
    table, first = side.records.columns, side.columns[0]
    if len(side.columns) == 1:
        return column_reading(side.records, first)
    numbers = text.numbers_or_nan(table[first].unique())
    if np.isfinite(numbers).any() and not ((numbers > 31) & (numbers != 99)).any():
        raise PairdeskError(f'In "{"+".join(side.columns)}", put the year first, then the month and the day.')
    return "date", Recipe(side.columns, "date-from-parts")


def column_reading(records: RecordTable, name: str) -> tuple[Kind, Recipe]:
    """What a column seems to hold, and how to read it whole and without its placeholders."""
    seen = each_column(replace(records, columns=records.columns.select([name])))[name]
    return seen.kind, Recipe((name,), missing=seen.recipe.missing, year_months=seen.recipe.year_months)


def _check_dates(test: PairTest, side: tuple[str, ...], values: pa.Array, index: Ints) -> None:
    if not np.isfinite(day_range(values)[0])[index].any():
        raise PairdeskError(f'In "{test}", {"+".join(side)} holds no dates.')
