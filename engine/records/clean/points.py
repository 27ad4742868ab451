"""Coordinates: from the ways that they are typed to degrees, and from degrees to metres."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats

EARTH_RADIUS = 6_371_008.8  # metres, the mean
_DECIMALS = 7  # of a degree: a centimetre
_POINTED, _COMMAED = r"[-+]?\d{1,3}(?:\.\d*)?", r"[-+]?\d{1,3},\d+"
_DEGREES = rf"(?:{_COMMAED}|{_POINTED})"
# A comma alone parts the two only where it cannot be a decimal one.
_TWO_NUMBERS = (
    rf"^(?P<first>[-+]?\d{{1,3}}\.\d*),(?P<second>{_POINTED})$",
    rf"^(?P<first>{_DEGREES})(?: *[;/|] *| *, +| +)(?P<second>{_DEGREES})$",
)
_WRAPPING = r"^(SRID=\d+;)?(POINT|GEO:)? *[(\[]? *| *[)\]]$|DEG$"
_PART = r"\d+(?:[.,]\d+)?"
_ANGLE = rf"({_PART}) *(?:DEG|:)? *(?:({_PART}) *[':]? *(?:({_PART}) *(?:\"|'')?)?)?"
_COMPASS_FORMS = (
    re.compile(rf"{_ANGLE} *([NSEW])[ ,;/]*{_ANGLE} *([NSEW])"),
    re.compile(rf"([NSEW]) *{_ANGLE}[ ,;/]*([NSEW]) *{_ANGLE}"),
)


def read_degrees(folded: pa.Array, longitude_first: bool = False) -> Floats:
    """(values, 2) latitude and longitude; NaN for what is no place on Earth, and for 0, 0."""
    bare = pc.replace_substring_regex(
        pc.replace_substring_regex(folded, _WRAPPING, ""), r"DEG([ ,;]+-?\d[\d.]*)$", r"\1"
    )
    degrees = np.full((len(folded), 2), np.nan)
    for pattern in _TWO_NUMBERS:
        found = pc.extract_regex(bare, pattern)
        read = np.asarray(found.is_valid(), bool)
        for at, numbers in enumerate(found.filter(read).flatten()):
            degrees[read, at] = pc.replace_substring(pc.ascii_ltrim(numbers, "+"), ",", ".").cast(
                pa.float64()
            )
    turned = np.asarray(pc.match_substring(folded, "POINT"), bool) | longitude_first  # well-known text is
    degrees[turned] = degrees[turned, ::-1]
    lettered = np.flatnonzero(np.asarray(pc.match_substring_regex(bare, r"\d.*[NS]|[NS].*\d"), bool))
    for row, typed in zip(lettered, bare.take(lettered).to_pylist(), strict=True):
        degrees[row] = _by_compass(typed)
    degrees[~((np.abs(degrees) <= (90, 360)).all(axis=1) & degrees.any(axis=1))] = np.nan
    degrees[:, 1] -= 360 * (degrees[:, 1] > 180)
    degrees[:, 1] += 360 * (degrees[:, 1] <= -180)
    return degrees


def _by_compass(typed: str) -> tuple[float, float]:
    """Degrees, with minutes and seconds or not, beside the letters of their hemispheres."""
    found = next(filter(None, (form.fullmatch(typed) for form in _COMPASS_FORMS)), None)
    angles = {}
    for half in (found.groups("0")[:4], found.groups("0")[4:]) if found else ():
        letter = next(part for part in half if part.isalpha())
        parts = [float(part.replace(",", ".")) for part in half if part != letter]
        angles[letter in "NS"] = float(np.dot(parts, (1, 1 / 60, 1 / 3600))) * (-1 if letter in "SW" else 1)
    return angles.get(True, np.nan), angles.get(False, np.nan)


def standard_points(folded: pa.Array, longitude_first: bool = False) -> pa.Array:
    """Latitude and longitude in decimal degrees, a space apart."""
    degrees = read_degrees(folded, longitude_first).round(_DECIMALS) + 0.0  # which makes -0 into 0
    halves = (pa.array(half, mask=np.isnan(half)).cast(pa.string()) for half in degrees.T)
    return pc.binary_join_element_wise(*halves, " ").fill_null("")


def positions(standard: pa.Array) -> Floats:
    """(values, 3) in metres from the Earth's centre, where neither the date line nor a pole is special."""
    found = pc.extract_regex(standard, r"^(?P<north>-?\d[\d.]*(?:e-\d+)?) (?P<east>-?\d[\d.]*(?:e-\d+)?)$")
    north, east = (
        np.radians(half.cast(pa.float64()).to_numpy(zero_copy_only=False)) for half in found.flatten()
    )
    ring = np.cos(north)
    return EARTH_RADIUS * np.column_stack([ring * np.cos(east), ring * np.sin(east), np.sin(north)])


def metres_between(one: Floats, other: Floats) -> Floats:
    """The great-circle distances between two arrays of `positions`."""
    chords = np.linalg.norm(one - other, axis=1)
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * EARTH_RADIUS), 1))
