"""Recognising coordinates, in one cell or in two columns, and which way round they are written."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean import text
from engine.records.clean.points import metres_between, positions, read_degrees
from engine.records.propose.candidates import Candidate
from engine.records.propose.headings import heading_words, hints_of
from engine.spec.fields import Recipe

LATITUDE = r"\blat(itud[eo]?|itudine)?\b|breite"
LONGITUDE = r"\b(lon|lng|long|longitud[eo]?|longitudine)\b|lange(ngrad)?\b|lengtegraad"
TWO_ANGLES = r"\d[.,]\d{3}.*[ ,;/|].*\d[.,]\d{3}|\d.*[NS]\b.*\d.*[EW]$|^[NS] ?\d.*[EW] ?\d|^POINT"
FINE = r"^[-+]?\d{1,3}[.,]\d{3}"  # to 100 metres; few other measurements are written so finely
VALUES_TRIED = 300
# Shares of the values that are not noughts
MOST, ON_EARTH = 0.5, 0.9
NEAR_ZERO = 5  # degrees; points around 0, 0 are at sea, and are more likely scores or probabilities
MOST_FINE_COLUMNS = 4  # more without a heading that says so are measurements
TURNED = 10  # times nearer to the other file's points, for a file's to be taken as written longitude first


def with_points(columns: Sequence[Candidate]) -> list[Candidate]:
    """One file's whole columns, with those that hold coordinates as such."""
    found = [_one_cell(one) or one for one in columns]
    for north, east in _halves(found):
        note = f'"{north.column}" and "{east.column}" are a latitude and a longitude.'
        point = Candidate(
            north.sample, Recipe((north.column, east.column), "point"), "coordinates", note=note
        )
        found = [point if one is north else one for one in found if one is not east]
    return found


def with_points_aligned(own: Sequence[Candidate], other: Sequence[Candidate]) -> list[Candidate]:
    """Points are turned round where only that brings them to the other file's part of the world."""
    theirs = [_centre(one) for one in other if one.content == "coordinates"]

    def aligned(one: Candidate) -> Candidate:
        if one.content != "coordinates" or not theirs or re.search(LATITUDE, heading_words(one.column)):
            return one
        turned = one.changed(longitude_first=not one.recipe.longitude_first)
        if turned.tally.filled < ON_EARTH * one.tally.filled:
            return one
        gap, turned_gap = (metres_between(np.array(theirs), _centre(way)).min() for way in (one, turned))
        return turned if TURNED * turned_gap < gap else one

    return list(map(aligned, own))


def _centre(points: Candidate) -> np.ndarray:
    return np.median(positions(points.tally.values), axis=0)


def _typed(one: Candidate) -> pa.Array:
    """Some of a column's cells that have a digit other than 0."""
    column = one.sample.columns[one.column]
    cells = column.take(np.arange(0, len(column), len(column) // (10 * VALUES_TRIED) + 1)).combine_chunks()
    return text.fold(cells.filter(pc.match_substring_regex(cells, "[1-9]"))[:VALUES_TRIED])


def _one_cell(one: Candidate) -> Candidate | None:
    typed = _typed(one) if len(one.recipe.columns) == 1 else ()
    if not len(typed) or pc.mean(pc.match_substring_regex(typed, TWO_ANGLES)).as_py() <= MOST:
        return None
    read, turned = (np.isfinite(read_degrees(typed, way)[:, 0]).mean() for way in (False, True))
    said_turned = bool(re.search(f"({LONGITUDE}).*({LATITUDE})", heading_words(one.column)))
    if max(read, turned) < ON_EARTH:
        return None
    recipe = Recipe(
        one.recipe.columns, longitude_first=bool(turned > read or (said_turned and turned == read))
    )
    return Candidate(one.sample, recipe, "coordinates")


def _halves(columns: Sequence[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """Latitudes with their longitudes: by their headings if the values allow, or else side by side."""
    if not columns:
        return []
    names = columns[0].sample.columns.column_names
    whole = [one for one in columns if len(one.recipe.columns) == 1 and one.content != "coordinates"]
    whole.sort(key=lambda one: names.index(one.column))
    norths, easts = (
        [one for one in whole if re.search(said, heading_words(one.column))] for said in (LATITUDE, LONGITUDE)
    )
    if norths and easts:
        return [pair for pair in zip(norths, easts, strict=False) if _are_on_earth(*pair)]
    fine = [one for one in whole if one.content == "number" and _is_fine(one)]
    found = []
    while 2 <= len(fine) <= MOST_FINE_COLUMNS:
        first, second = fine[:2]
        ways = [(first, second), (second, first)]
        is_turned = heading_words(first.column) == "x" and heading_words(second.column) == "y"
        way = next((way for way in ways[:: -1 if is_turned else 1] if _are_on_earth(*way)), None)
        is_beside = names.index(second.column) - names.index(first.column) == 1 or len(fine) == 2
        if (
            way
            and is_beside
            and max(abs(np.median(text.to_numbers(one.tally.values))) for one in way) > NEAR_ZERO
        ):
            found.append(way)
            del fine[0]
        del fine[0]
    return found


def _is_fine(one: Candidate) -> bool:
    has_other_name = hints_of(one.column) and not re.search(
        f"{LATITUDE}|{LONGITUDE}", heading_words(one.column)
    )
    return not has_other_name and (pc.mean(pc.match_substring_regex(_typed(one), FINE)).as_py() or 0) > MOST


def _are_on_earth(north: Candidate, east: Candidate) -> bool:
    point = Candidate(north.sample, Recipe((north.column, east.column), "point"), "coordinates")
    typed = [pc.match_substring_regex(one.sample.columns[one.column], "[1-9]") for one in (north, east)]
    return north is not east and point.tally.filled > ON_EARTH * pc.sum(pc.and_(*typed)).as_py()
