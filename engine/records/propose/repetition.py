"""Columns that would tell the model the same thing twice."""

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import both_filled, equality, neighbouring_rows
from engine.records.propose.headings import is_about_another
from engine.spec.kinds import KINDS, NAME_KINDS

# Whatever can be worked out from another column is considered after it.
RANKS: dict[str, float] = {
    "full-name": 3, "initial": 2, "age": 2, "year": 1, "category": 1, "month": 1, "day": 1, "text": 1,
    "identifier": 0.7, "house-number": 1, "number": 1, "organisation": 1, "place": 0.5,
    "title": 1, "description": 1.5,
}  # fmt: skip
ROWS_COMPARED = 5000  # enough for a kappa to two places
ROWS_SEARCHED = 2000  # for one column's words in another, which takes a Python loop
FEWEST_ROWS = 5  # where both are filled; fewer may coincide
MOST_ROWS = 0.8  # the share that makes "always", given typing errors and blanks
REPEATS = 0.75  # kappa between a column and its copy, each with its own errors
FIRST_LETTER = 0.9  # kappa with an initial, which errors seldom touch
DETERMINED = 0.995  # kappa with a code that was computed from the other column
SPREAD_OF_YEARS = 2  # the standard deviation below which ages follow from anything
LEAST_REMAINDER = 0.1  # of full names must have words beyond their parts
RECORDS_AN_AREA = 12  # more than a home or a person has
MANY_TOWNS = 20  # fewer are regions
FEWEST_NEIGHBOURS = 50  # pairs with one value, to measure dependence


def without_repetition(pairs: list[Pair]) -> tuple[list[Pair], list[tuple[Pair, str]]]:
    """The pairs to keep, and the rest with reasons. A full name beside its parts leaves its middle names."""
    kept: list[Pair] = []
    dropped = []
    name = next(
        filter(
            None,
            (own_pair(pairs, content) for content in ("given-name", "full-name", "organisation", "title")),
        ),
        None,
    )
    for pair in sorted(pairs, key=_precedence):
        reason = next(filter(None, (repeats(pair[0], other[0], name and name[0]) for other in kept)), None)
        parts = [
            other for other in kept if pair[0].kind in ("full-name", "text") and contains(pair[0], other[0])
        ]
        parts = [part for part in parts if part[0].recipe.derive is None and part[1].recipe.derive is None]
        if len(parts) > 1 or (parts and pair[0].content == "full-name"):
            names = " and ".join(f'"{part[0].column}"' for part in parts)
            left, right = (_remainder(pair[side], [part[side] for part in parts], names) for side in (0, 1))
            is_new = all(
                other[0].recipe.derive != "remainder" and not repeats(left, other[0]) for other in kept
            )
            if left.tally.filled > LEAST_REMAINDER * pair[0].tally.filled and is_new:
                kept.append((left, right))
                continue
            reason = f"It repeats {names}."
        elif not reason and name and name[0].kind in NAME_KINDS and (rest := _second_name(pair, name)):
            is_new = rest[0].tally.filled > LEAST_REMAINDER * pair[0].tally.filled
            pair, reason = (rest, None) if is_new else (pair, f'It repeats "{name[0].column}".')
        if reason:
            dropped.append((pair, reason))
        else:
            kept.append(pair)
    return kept, dropped


def contains(whole: Candidate, part: Candidate) -> bool:
    x, y = both_filled(whole.cells[:ROWS_SEARCHED], part.cells[:ROWS_SEARCHED])
    inside = [f" {some} " in f" {words} " for words, some in zip(x.to_pylist(), y.to_pylist(), strict=True)]
    return (
        part.kind != "full-name"
        and len(inside) >= min(FEWEST_ROWS, len(whole.cells))
        and sum(inside) > MOST_ROWS * len(inside)
    )


def _precedence(pair: Pair) -> tuple[float, ...]:
    one = pair[0]
    return (
        RANKS.get(one.content, 0) if one.recognised else max(RANKS.get(one.content, 0), 1),
        not one.recognised,
        -one.tally.mean_length * (one.content == "full-name"),
        *one.weakness,
    )


def repeats(one: Candidate, other: Candidate, name: Candidate | None = None) -> str | None:
    """Why one column adds nothing to the other, if so. A `name` tells different people apart."""
    x, y = both_filled(one.cells[:ROWS_COMPARED], other.cells[:ROWS_COMPARED])
    # A column that is filled where the other is blank still has something to say.
    if len(x) < max(FEWEST_ROWS, MOST_ROWS * pc.sum(pc.not_equal(one.cells[:ROWS_COMPARED], "")).as_py()):
        return None
    if equality(x, y).kappa > REPEATS:
        return f'It repeats "{other.column}".'
    if one.kind == "initial" and equality(x, pc.utf8_slice_codeunits(y, 0, 1)).kappa > FIRST_LETTER:
        return f'It is the first letter of "{other.column}".'
    if other.kind in ("identifier", "phone") and equality(*map(text.last_digits, (x, y))).kappa > REPEATS:
        return f'It is the end of "{other.column}".'
    if one.kind in ("age", "year") and other.kind in ("date", "year", "age"):
        own = text.to_numbers(x)
        years = text.to_numbers(pc.utf8_slice_codeunits(y, 0, 4) if other.kind == "date" else y)
        gap = (years + own if (one.kind == "age") != (other.kind == "age") else years - own) % 100
        if np.std(own) > SPREAD_OF_YEARS and np.mean(np.abs(gap - np.median(gap)) <= 1) > REPEATS:
            return f'It follows from "{other.column}".'
    if _is_recoding(one, other, name):
        return f'It follows from "{other.column}".'
    return None


def _is_recoding(one: Candidate, other: Candidate, name: Candidate | None) -> bool:
    """Whether one column is a function of the other, as a code's label or a town's district is."""
    vague = one.kind in ("category", "identifier", "text", "number") or not one.recognised
    if one.tally.chance < MOST_ROWS * other.tally.chance or one is name:
        return False
    is_area = other.tally.chance * other.tally.filled > RECORDS_AN_AREA
    if (vague or one.kind == other.kind == "sex") and min(
        _dependence(one, other, name), _dependence(other, one, name)
    ) > (FIRST_LETTER if is_area else DETERMINED):
        return True
    if other.kind == "postcode" and one.kind == "place" and one.recognised and one.tally.usual() > MANY_TOWNS:
        return False  # a town is still there where the postcode is blank or mistyped
    if other.kind in ("postcode", "place") and (vague or one.content == "place"):
        return is_area and _dependence(one, other, name) > REPEATS
    is_group = is_area and other.kind != "identifier" and KINDS[other.kind].topic != "thing"
    return vague and (is_group or other.kind in NAME_KINDS) and _dependence(one, other, name) > DETERMINED


def _dependence(one: Candidate, other: Candidate, name: Candidate | None = None) -> float:
    """How well records that share the other column agree on this one; of different people, given a `name`."""
    name = None if name is other else name

    def neighbours() -> tuple[Ints, Ints]:
        first, second = neighbouring_rows(other.codes)
        if name is None:
            return first, second
        initials = pc.utf8_slice_codeunits(name.cells, 0, 1).dictionary_encode().indices.to_numpy()
        differ = initials[first] != initials[second]
        return first[differ], second[differ]

    key = "neighbours", *((each.own_recipe, each.kind) for each in (other, name) if each)
    seen = one.shared_by(*other.sample.remembered(key, neighbours))
    return seen.kappa if seen.pairs > FEWEST_NEIGHBOURS else 0


def _second_name(pair: Pair, name: Pair | None) -> Pair | None:
    """What a further name, such as that on a ballot, has besides the words of the first."""
    if (
        not name
        or not pair[0].is_worded
        or pair[0].kind not in ("full-name", "text")
        or is_about_another(pair[0].column)
    ):
        return None
    if any(
        one.recipe.derive
        or one.recipe.separators
        or own.recipe.derive not in (None, "split")
        or own.column == one.column
        for one, own in zip(pair, name, strict=True)
    ):
        return None
    left, right = (
        _remainder(one, [own], f'"{own.column}"').changed("text") for one, own in zip(pair, name, strict=True)
    )
    shorter = pc.less(pc.binary_length(left.cells), pc.binary_length(pair[0].cells))
    return (left, right) if pc.sum(shorter).as_py() > pair[0].tally.filled / 2 else None


def _remainder(whole: Candidate, parts: list[Candidate], names: str) -> Candidate:
    columns = (whole.column, *(part.column for part in parts))
    note = f'It is what "{whole.column}" has besides {names}.'
    return whole.changed(
        "middle-name" if whole.content == "full-name" else "text", note, columns=columns, derive="remainder"
    )
