"""Figures and settings in plain words, without any value that a spec quotes from the files."""

from msgspec import structs

from engine.records.clean.text import CLEANINGS
from engine.spec.fields import Derivation, Field, Recipe
from engine.spec.files import Source
from engine.spec.model import ModelSpec

UNKNOWN = "–"
_DERIVATIONS: dict[Derivation | None, str] = {
    "concatenate": "joined without spaces",
    "words": "their words, each once",
    "point": "latitude and longitude",
}


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    return "<0.01%" if 0 < share < 0.0001 else ">99.99%" if 0.9999 < share < 1 else f"{share:.2%}"


def cleaning(field: Field) -> str:
    return "" if field.a.derive == "hashed" else CLEANINGS[field.traits.cleaning].in_words


def recipe_words(recipe: Recipe) -> str:
    """A recipe in plain words.

    Placeholders and recodings are counted, not shown: they are values from the files.
    """
    if not recipe.columns:
        return "nothing"
    steps = [
        _DERIVATIONS.get(recipe.derive) or (recipe.derive or "").replace("-", " "),
        recipe.part and f"{recipe.part} part",
        recipe.surname_first and "surname first",
        recipe.longitude_first and "longitude first",
        recipe.separators and f"several values a cell, parted at {' or '.join(map(repr, recipe.separators))}",
        recipe.date_order and f"dates as {recipe.date_order}",
        recipe.century_ends and f"years up to {recipe.century_ends}",
        recipe.year_months and "six digits as year and month",
        recipe.scale and f"multiplied by {recipe.scale:g}",
        recipe.offset and f"{recipe.offset:+} added",
        recipe.missing and f"placeholders taken as blank: {len(recipe.missing)}",
        recipe.missing_when and f"sets of values taken as blank: {len(recipe.missing_when)}",
        recipe.recode and f"values recoded: {len(recipe.recode)}",
    ]
    said = "; ".join(str(step) for step in steps if step)
    own = " + ".join(recipe.columns) + (f" ({said})" if said else "")
    return ", or ".join([own, *map(recipe_words, recipe.also)])


def source_words(source: Source) -> str:
    ids = f'ids from "{source.id_column}"' if source.id_column else "records numbered by row"
    if source.person_column:
        ids += f', one record for each "{source.person_column}"'
    return ", ".join(part for part in (source.format, source.encoding, ids) if part)


def model_settings(model: ModelSpec, options: tuple[str, ...]) -> dict[str, str]:
    """The shared metaparameters and a family's `options`, under their names in a spec."""
    values = structs.asdict(model) | {"base": model.states, "delta": model.smoothing}
    values["interactions"] = [
        f"{' × '.join(term.fields)} within {term.within}" for term in model.interactions
    ]
    values["bounds"] = [
        f"{bound.field} within {bound.within}, {bound.at_least:g} to {bound.at_most:g}"
        for bound in model.bounds
    ]
    names = ("classes", "iterations", *options)
    return {name: _setting(values[name]) for name in names if values[name] not in (None, [], ())}


def _setting(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(value) if isinstance(value, list | tuple) else str(value)
