"""What one line shows of a record's cells: a part of a name or an address as typed, or a date as read."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import pyarrow as pa

from engine.records.clean import dates, splitting, text
from engine.spec.fields import Part, Recipe
from engine.spec.files import DateOrder

FROM_AGES = ("year-minus-age", "date-minus-age")
_WORD = re.compile(r"[^\s,;^]+")


def part_of(recipe: Recipe, cell: Callable[[str], str], is_date: bool) -> str | None:
    """What the recipe takes from its columns; None if they are best shown whole."""
    if recipe.derive == "split" and recipe.part:
        typed = cell(recipe.columns[0])
        return " ".join(_sorted_out(typed, _part(typed, recipe.part, recipe.surname_first))[0])
    if recipe.derive == "remainder":
        whole, *parts = map(cell, recipe.columns)
        return " ".join(_sorted_out(whole, _plain(" ".join(parts)))[1])
    if recipe.derive == "words":
        words = " ".join(map(cell, recipe.columns)).split()
        return " ".join({word.casefold(): word for word in words}.values())
    if recipe.derive in FROM_AGES:
        *when, age = map(cell, recipe.columns)
        return age and f"age {age} {'on' if is_date else 'in'} {when[0] if when else recipe.offset}"
    if recipe.derive == "date-from-parts" and is_date:
        return _date(dates.from_parts(*(cell(name).upper() for name in recipe.columns)), recipe, "ymd")
    if recipe.derive is None and is_date and recipe.date_order:
        typed = cell(recipe.columns[0])
        return None if re.search(r"[^\d\s./-]", typed) else _date(typed, recipe, recipe.date_order)
    return None


def rest_of(typed: str, recipes: Sequence[Recipe]) -> str:
    """The words of a cell that none of these splits takes."""
    taken = " ".join(_part(typed, one.part, one.surname_first) for one in recipes if one.part)
    return " ".join(_sorted_out(typed, taken)[1])


def _sorted_out(typed: str, wanted: str) -> tuple[list[str], list[str]]:
    """The typed words that are among the plain `wanted` ones, each once, and the others."""
    left, taken, others = wanted.split(), [], []
    for word in _WORD.findall(typed):
        pieces = _plain(word).split()
        if found := [piece for piece in pieces if piece in left]:
            left = splitting.remainder(" ".join(left), *found).split()
            taken.append(word)
        elif pieces:
            others.append(word)
    return taken, others


@lru_cache(maxsize=4096)
def _part(typed: str, part: Part, surname_first: bool) -> str:
    return _plain(splitting.split(text.fold(pa.array([typed])), part, surname_first)[0].as_py())


@lru_cache(maxsize=4096)
def _plain(typed: str) -> str:
    return text.plain(text.fold(pa.array([typed])))[0].as_py()


def _date(typed: str, recipe: Recipe, order: DateOrder) -> str | None:
    year, month, day = dates.parse(typed, order)
    if not year:
        return None
    if recipe.century_ends:
        year = recipe.century_ends - (recipe.century_ends - year) % 100
    return f"{year:04}" + f"-{month:02}" * bool(month or day) + f"-{day:02}" * bool(day)
