"""Whether a record is recognisably one that was read in an earlier version of its file.

A wrong "yes" puts a label on other people in silence, and a wrong "no" costs a second look. So a value that
tells members of one family apart may differ only by a slip, while people may marry and move house.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from anyascii import anyascii
from rapidfuzz.distance import OSA

from engine.records.clean import dates
from engine.spec.fields import Kind

Change = Literal["same", "slip", "replaced"]

_OWN: set[Kind] = {"given-name", "full-name", "date", "year", "age", "organisation", "title"}
_WHEREABOUTS: set[Kind] = {
    "flat", "house-number", "street", "place", "postcode", "coordinates", "phone", "email",
}  # fmt: skip
_COMMON: set[Kind] = {"sex", "category", "initial", "name-suffix", "flat", "place", "year", "age"}
_WORTH: dict[Change, int] = {"same": 1, "slip": 0, "replaced": -2}
_LETTERS_A_SLIP = 4  # a word may have one wrong letter for every so many


def is_recognisable(
    then: Mapping[str, str], now: Mapping[str, str], kinds: Mapping[str, set[Kind]], added: Sequence[str] = ()
) -> bool:
    """`then` and `now` are cells by column, and `kinds` has the columns that were compared.

    `added` are the cells of new columns, which may hold the values of columns that are gone.
    """
    changes = [
        (kinds[name], _change(then[name], cells, kinds[name]))
        for name in kinds
        if _words(then[name])
        and (cells := [cell for cell in ([now[name]] if name in now else added) if _words(cell)])
    ]
    if any(kind & _OWN and change == "replaced" for kind, change in changes):
        return False
    if any(kind & (_OWN - _COMMON) for kind, _ in changes):  # it is named, so an address can only support it
        changes = [(kind, change) for kind, change in changes if change == "same" or not kind <= _WHEREABOUTS]
    telling = [change for kind, change in changes if not kind <= _COMMON] or [change for _, change in changes]
    return bool(telling) and sum(_WORTH[change] for change in telling) >= 0


def _change(cell: str, cells: Sequence[str], kinds: set[Kind]) -> Change:
    words, joined = _words(cell), ["".join(_words(other)) for other in cells]
    others = [word for other in cells for word in _words(other)]
    if "".join(words) in joined or set(words) <= set(others):
        return "same"
    if "date" in kinds and (days := _days(cell)):
        edits = min(
            (OSA.distance(day, other) for day in days for one in cells for other in _days(one)), default=2
        )
        return "same" if edits == 0 else "slip" if edits == 1 else "replaced"
    fewer, more = sorted((words, others), key=len)
    if all(any(_is_slip(word, other) for other in more) for word in fewer):
        return "slip"
    return (
        "slip"
        if any(OSA.distance("".join(words), other) == 1 < len(other) - 1 for other in joined)
        else "replaced"
    )


def _words(cell: str) -> list[str]:
    return [word.lstrip("0") or "0" for word in re.findall(r"[A-Z0-9]+", anyascii(cell).upper())]


def _days(cell: str) -> set[str]:
    """Each way to read a date, as YYYYMMDD."""
    text = re.sub(dates.TIME_OF_DAY, "", anyascii(cell).upper().strip())
    readings = (dates.parse(text, "dmy"), dates.parse(text, "mdy"))
    return {f"{year:04}{month:02}{day:02}" for year, month, day in readings if year}


def _is_slip(one: str, other: str) -> bool:
    length = max(len(one), len(other))
    if length <= 2:  # any two such words are nearly alike, but ages go up by one
        return one == other or (one.isdecimal() and other.isdecimal() and abs(int(one) - int(other)) == 1)
    return OSA.distance(one, other) <= (max(length // _LETTERS_A_SLIP, 1) if one.isalpha() else 1)
