"""What some fields leave out of the files, in words: columns that are not compared, and values made blank.

Notices depend on the files and the fields alone, so they are the same however the fields were chosen.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import structs

from engine.plural import counted
from engine.progress import silent
from engine.records.clean import text
from engine.records.clean.standardise import recipe_columns
from engine.records.households import without_household_ids
from engine.records.propose.candidates import Candidate, column_candidates
from engine.records.propose.headings import Hint, hints_of, is_about_another, is_about_birth
from engine.records.propose.profile import SAMPLE_SIZE, sample_of, some_rows, standard_form
from engine.records.propose.recognition import NAMES, TIMES, recognise
from engine.records.propose.reshaping import SOME_HAVE_PART
from engine.records.propose.usefulness import why_useless
from engine.records.succession import sources_in
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field, Kind, Part, Recipe
from engine.spec.households import HouseholdSpec
from engine.spec.kinds import KINDS

RECORDS_PROFILED = 1000  # enough to know a name or an address
TELLING_U = 0.5  # a column on which most strangers agree is no loss
VALUES_NAMED = 8  # of a column's placeholders
LOOKS_LIKE: dict[Hint, str] = {
    "given-name": "given names", "middle-name": "middle names", "surname": "surnames", "full-name": "names",
    "initial": "initials", "name-suffix": "suffixes of names", "date": "birth dates", "year": "birth years",
    "age": "ages", "street": "addresses", "house-number": "house numbers", "flat": "flat numbers",
    "postcode": "postcodes", "place": "places",
}  # fmt: skip
# The kinds of field that make good the loss of a column. Those not listed are too slight for a warning.
MADE_GOOD_BY: dict[Hint, tuple[str, ...]] = {
    "given-name": ("given-name", "initial", "full-name"), "surname": ("surname", "full-name"),
    "full-name": ("given-name", "surname", "full-name"), "date": TIMES, "year": TIMES, "age": TIMES,
    "street": ("street",), "house-number": ("house-number",), "postcode": ("postcode", "place"),
    "place": ("postcode", "place"),
}  # fmt: skip
PARTS: tuple[dict[Part, Kind], ...] = (
    {"first": "given-name", "last": "surname", "suffix": "name-suffix"},
    {"flat": "flat", "number": "house-number", "street": "street", "town": "place", "postcode": "postcode"},
)

Uses = list[tuple[Kind, Recipe]]  # one file's part in each field


def unused_column_warnings(
    a: RecordTable, b: RecordTable | None, fields: Sequence[Field], households: HouseholdSpec | None = None
) -> tuple[str, ...]:
    """One for each file whose names, births or addresses are not compared at all. None quotes a value."""
    files = _files(*without_household_ids(a, b, households), fields)
    lost = [
        [one for one in _unused(table, uses, wanted=set(MADE_GOOD_BY)) if _is_a_loss(one, uses)]
        for table, uses in files
    ]
    warnings = []
    for (table, _), own in zip(files, lost, strict=True):
        other = [one for some in lost if some is not own for one in some] if files[1:] else own
        # Many a good file has an address that the other lacks, but names are more likely to be misread.
        comparable = {MADE_GOOD_BY[one.content] for one in other}
        if own := [one for one in own if "name" in one.content or MADE_GOOD_BY[one.content] in comparable]:
            warnings.append(
                f"{table.name} has columns that could tell people apart, and are not compared: "
                f"{_listed(own)}. Links may be wrong or missed without them. To use one, make it a field on "
                "the Files screen or in the spec."
            )
    return tuple(warnings)


def set_up_notes(
    a: RecordTable, b: RecordTable | None, fields: Sequence[Field], households: HouseholdSpec | None = None
) -> tuple[str, ...]:
    """For each file, what looks like a name, a birth or an address and is not compared, and its blanks."""
    notes = []
    for (table, uses), (offered, _) in zip(
        _files(a, b, fields), _files(*without_household_ids(a, b, households), fields), strict=True
    ):
        sample = some_rows(table, SAMPLE_SIZE)
        unused = [
            _listed(_unused(offered, uses, wanted=set(LOOKS_LIKE))),
            *_unused_parts(sample, uses),
        ]
        if any(unused):
            notes.append(f"Not compared in {table.name}: {', '.join(filter(None, unused))}.")
        if blanks := list(dict.fromkeys(_blanks(sample, uses, len(table) / max(len(sample), 1)))):
            notes.append(f"Counted as blank in {table.name}: {'; '.join(blanks)}.")
    return tuple(notes)


def _files(a: RecordTable, b: RecordTable | None, fields: Sequence[Field]) -> list[tuple[RecordTable, Uses]]:
    sources = sources_in(a, b or a, fields)
    return [(one.records, [(field.kind, recipe) for field, recipe in one.recipes]) for one in sources]


def _unused(table: RecordTable, uses: Uses, wanted: set[Hint]) -> list[Candidate]:
    """The recognised columns of some kinds that no field is made of, in the file's order."""
    used = {name_key(name) for _, recipe in uses for name in recipe.all_columns}
    names = [name for name in table.columns.column_names if name_key(name) not in used]
    if not names:
        return []
    sample = sample_of(replace(table, columns=table.columns.select(names)), RECORDS_PROFILED)
    columns = recognise([one for one in column_candidates(sample, silent) if one.tally.filled])
    has_time = any(kind in TIMES for kind, _ in uses)  # then only a heading shows another to be a birth
    topics = {KINDS[kind].topic for kind, _ in uses}
    if "thing" in topics and "name" not in topics:  # any name is a contact's, or an author's
        wanted = wanted - set(NAMES)
    found = [
        one
        for one in columns
        if one.recognised
        and one.content in wanted
        and not why_useless(one)  # a constant state, or a "state file number"
        and not (has_time and one.content in TIMES and not _is_birth(one.column))
    ]
    return sorted(found, key=lambda one: names.index(one.column))


def _is_birth(heading: str) -> bool:
    return is_about_birth(heading) or "age" in hints_of(heading)


def _is_a_loss(one: Candidate, uses: Uses) -> bool:
    if one.tally.chance > TELLING_U:
        return False
    if is_about_another(one.column) or one.is_sparse:
        return False
    instead = [recipe.columns[0] for kind, recipe in uses if kind in MADE_GOOD_BY[one.content]]
    if one.content in TIMES:  # a date of admission is no substitute
        return all("date" in hints_of(name) and not _is_birth(name) for name in instead)
    return not instead


def _listed(columns: list[Candidate]) -> str:
    return ", ".join(f'"{" + ".join(one.recipe.columns)}" ({LOOKS_LIKE[one.content]})' for one in columns)


def _unused_parts(sample: RecordTable, uses: Uses) -> Iterator[str]:
    """What is cut from a name or an address, and then goes into no field."""
    kinds, seen = {kind for kind, _ in uses}, set()
    for kind, recipe in uses:
        parts = next((parts for parts in PARTS if recipe.part in parts), {})
        if kind in PARTS[0].values() and not recipe.derive:
            parts = {"suffix": "name-suffix"}
        for part, lacking in parts.items():
            if lacking in kinds or (recipe.columns, part) in seen or (part == "first" and "initial" in kinds):
                continue
            seen.add((recipe.columns, part))
            cut = Candidate(sample, structs.replace(recipe, derive="split", part=part), lacking)
            if cut.tally.filled > (0 if part in ("flat", "suffix") else SOME_HAVE_PART * len(sample)):
                yield f'the {LOOKS_LIKE[lacking]} in "{cut.column}"'


def _blanks(sample: RecordTable, uses: Uses, scale: float) -> Iterator[str]:
    """Each column's placeholders, and how many of its other values cannot be read as their kind."""
    for kind, recipe in ((kind, one) for kind, main in uses for one in (main, *main.also)):
        column = " + ".join(recipe.columns) if recipe.derive != "remainder" else recipe.columns[0]
        if recipe.missing:
            yield f'{_some_of(recipe.missing)} in "{column}"'
        if unmatched := [old for old, new in recipe.recode if not new]:
            yield f'{_some_of(unmatched)} in "{column}", for which the other file has no code'
        if recipe.missing_when:
            alike = dict.fromkeys(
                f'"{other.columns[0]}"' for _, other in uses if other.missing_when == recipe.missing_when
            )
            sets = [" ".join(value for _, value in cells) for cells in recipe.missing_when]
            yield f"{' and '.join(alike)} in the records of {_some_of(sets)}"
        if recipe.derive in ("split", "remainder", "words"):
            continue  # many a value has no such part
        if unread := _unreadable(sample, recipe, kind):
            count = ("about " if scale > 1 else "") + counted(round(unread * scale), "value")
            yield f'{count} in "{column}" that cannot be read as {kind.replace("-", " ")}'


def _some_of(values: Sequence[str]) -> str:
    more = len(values) - VALUES_NAMED
    return ", ".join(values[:VALUES_NAMED]) + (f" and {more} more" if more > 0 else "")


def _unreadable(sample: RecordTable, recipe: Recipe, kind: Kind) -> int:
    """The records that have something typed, which is no placeholder, and still come out blank."""
    bare = structs.replace(recipe, missing=(), missing_when=(), also=(), recode=())
    values, index = standard_form(sample, bare, kind)
    blank = np.flatnonzero(np.asarray(pc.equal(values, ""), bool)[index])
    typed = [column.take(blank).combine_chunks() for column in recipe_columns(sample, recipe)]
    harmless = text.plain(text.fold(pa.array(["", *recipe.missing])))  # and so a dash too
    are_harmless = (pc.is_in(text.plain(text.fold(cells)), harmless) for cells in typed)
    return int(np.any([~np.asarray(some, bool) for some in are_harmless], axis=0).sum())
