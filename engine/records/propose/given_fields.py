"""Finding given fields in one file, whatever its own headings, with no other file to pair it with."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from rapidfuzz.fuzz import ratio

from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.propose.placeholders import each_column
from engine.records.propose.suggest import suggest_fields
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field, Kind, Part, Recipe

_VAGUE_KINDS = ("category", "text", "number", "event-date")  # two such columns need not hold the same thing
_ALIKE_HEADINGS = 70  # of 100
_PARTS: dict[Kind, tuple[Kind, Part]] = {
    "given-name": ("full-name", "first"), "surname": ("full-name", "last"),
    "initial": ("full-name", "middle"), "name-suffix": ("full-name", "suffix"),
    "house-number": ("street", "number"), "flat": ("street", "flat"),
}  # fmt: skip

Offer = tuple[str, Kind, Recipe]  # something that the file holds, under a name


def recipes_for(
    table: RecordTable, fields: Sequence[Field], chosen: Mapping[str, str], progress: Progress
) -> dict[Field, Recipe]:
    """How the file gives each field that it has. `chosen` names the columns of some; "" leaves one out."""
    if unknown := set(chosen) - {field.name for field in fields}:
        raise PairdeskError(
            f'"{min(unknown)}" is not a field. Fields: {", ".join(one.name for one in fields)}.'
        )
    columns = {name: (name, one.kind, one.recipe) for name, one in each_column(table).items()}
    proposal = suggest_fields(table, None, progress)
    offers = [*((one.name, one.kind, one.a) for one in proposal.fields), *columns.values()]
    found: dict[Field, Recipe | None] = {}
    for field in fields:
        if field.name in chosen:
            found[field] = (
                _of_columns(table, field, chosen[field.name], columns) if chosen[field.name] else None
            )
        elif known := _known(table, field):
            # Two files under the same headings may need different sums or codes, and this may be either.
            is_settled = len({(one.offset, one.scale, one.recode) for one in known}) == 1
            found[field] = _as_this_file_writes(table, known[0], columns) if is_settled else None
    wanted = [field for field in fields if field not in found]
    fits = (
        (_fit(field, offer), field, offer) for field in wanted for offer in offers if offer[1] == field.kind
    )
    for fit, field, (_, _, recipe) in sorted(fits, key=lambda one: -one[0]):
        is_free = not any(
            one and (one.columns, one.part) == (recipe.columns, recipe.part) for one in found.values()
        )
        if field not in found and is_free and (fit >= _ALIKE_HEADINGS or field.kind not in _VAGUE_KINDS):
            found[field] = recipe
    found |= _cut_or_joined(found, [field for field in wanted if field not in found], offers)
    for question in proposal.questions:
        if any(one and question.column in one.columns for one in found.values()):
            raise PairdeskError(f"{question} Say which, with --date-order dmy or mdy.")
    return {field: own for field in fields if (own := found.get(field))}


def _layouts(field: Field) -> list[Recipe]:
    usual = [field.a, *field.a.sources, *([field.b] if field.b else [])]
    return [replace(one, sources=(), source="") for one in usual if one.columns]


def _known(table: RecordTable, field: Field) -> list[Recipe]:
    """The field's own recipes whose columns the file has."""
    names, layouts = set(table.columns.column_names), _layouts(field)
    loosely = [one for one in layouts if set(map(name_key, names)).issuperset(map(name_key, one.all_columns))]
    return [one for one in layouts if names.issuperset(one.all_columns)] or loosely


def _as_this_file_writes(table: RecordTable, recipe: Recipe, columns: Mapping[str, Offer]) -> Recipe:
    own = columns[table.spelling_of(recipe.columns)[0]][2]
    missing = tuple(dict.fromkeys(recipe.missing + own.missing * (len(recipe.columns) == 1)))
    return replace(recipe, missing=missing, date_order=own.date_order, year_months=own.year_months)


def _of_columns(table: RecordTable, field: Field, typed: str, columns: Mapping[str, Offer]) -> Recipe:
    names = table.spelling_of([typed] if typed in columns else typed.split("+"))
    if len(names) > 1:
        return Recipe(names, "date-from-parts" if field.traits.form == "date" else "join")
    _, kind, recipe = columns[names[0]]
    whole, part = _PARTS.get(field.kind, (None, None))
    return replace(recipe, derive="split", part=part) if kind == whole else recipe


def _fit(field: Field, offer: Offer) -> float:
    ours = [field.name, *(one.columns[0] for one in _layouts(field))]
    best = max(
        ratio(name_key(one), name_key(other)) for one in ours for other in (offer[0], offer[2].columns[0])
    )
    return best if best >= _ALIKE_HEADINGS else 0  # and then the file's own order decides


def _cut_or_joined(
    found: Mapping[Field, Recipe | None], lacking: Sequence[Field], offers: Sequence[Offer]
) -> dict[Field, Recipe]:
    """Parts of a whole name or address, or a whole name from its parts."""
    made: dict[Field, Recipe] = {}
    for field in lacking:
        whole, part = _PARTS.get(field.kind, (None, None))
        names = [one for _, kind, one in offers if kind in ("given-name", "surname") and not one.derive]
        if field.kind == "full-name" and names:
            made[field] = Recipe(tuple(dict.fromkeys(one.columns[0] for one in names))[:3], "join")
        elif recipe := next((one for _, kind, one in offers if kind == whole and not one.derive), None):
            is_second = any(one.kind == field.kind and own for one, own in (*found.items(), *made.items()))
            if not is_second or part == "first":
                made[field] = replace(recipe, derive="split", part="middle" if is_second else part, also=())
    cut = {recipe.columns for recipe in made.values() if recipe.part in ("number", "flat")}
    streets = ((field, own) for field, own in found.items() if own and own.columns in cut and not own.derive)
    return made | {field: replace(own, derive="split", part="street") for field, own in streets}
