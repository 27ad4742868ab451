"""The grains at which a value is encoded, and what agreement on them means.

A cell is the token of the whole value, then those of each grain, with a dot between. The place of a token
that is not known is left empty. Changing a scheme changes every token, so it takes a new key format.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import jellyfish

from engine.records.clean.text import LAST_DIGITS
from engine.spec.kinds import KINDS, Kind

TOKEN_BREAK = "."


@dataclass(frozen=True)
class Grain:
    name: str
    texts: Callable[[str], Sequence[str]]  # of a standardised value; "" for one that it does not have
    places: int = 1  # with several, any of one record's tokens may agree with any of the other's


@dataclass(frozen=True)
class Likeness:
    """A level of near agreement."""

    label: str
    grade: int
    needs: tuple[str, ...]  # grains that agree; one that is named twice agrees on two tokens
    if_partial: bool = False  # only where one value is partly known, and nothing that is known differs


@dataclass(frozen=True)
class Scheme:
    whole: Callable[[str], str]  # "" for a value that is only partly known
    grains: tuple[Grain, ...] = ()
    likenesses: tuple[Likeness, ...] = ()  # weakest first

    def places_of(self, name: str) -> range:
        """In a cell, where the whole value's is 0."""
        at = [grain.name for grain in self.grains].index(name)
        start = 1 + sum(grain.places for grain in self.grains[:at])
        return range(start, start + self.grains[at].places)


def _letters(value: str) -> str:
    """None for an initial."""
    letters = value.replace(" ", "").replace("-", "")
    return letters if len(letters) > 1 else ""


def _words(value: str) -> list[str]:
    """The longest first, since ST and DE say little."""
    return sorted(
        {word for word in re.split("[ -]", value) if len(word) > 1}, key=lambda one: (-len(one), one)
    )


@cache
def _formal_names() -> dict[str, list[str]]:
    """For each nickname, the names that it stands for; first those that have the most nicknames."""
    from nicknames import name_triplets

    couples = [(one.upper(), short.upper()) for one, how, short in name_triplets() if how == "has_nickname"]
    nicknames, formal = Counter(name for name, _ in couples), dict[str, list[str]]()
    for name, short in sorted(couples, key=lambda couple: (-nicknames[couple[0]], couple)):
        formal.setdefault(short, []).append(name)
    return formal


def _spelt(variants: Grain, label: str) -> Scheme:
    return Scheme(
        _letters,
        (
            Grain("initial", lambda value: [value[0]]),
            Grain("start", lambda value: [_letters(value)[:3]]),
            Grain("end", lambda value: [_letters(value)[-3:]]),
            Grain("sound", lambda value: [jellyfish.metaphone(_letters(value))]),
            variants,
        ),
        (
            Likeness("the same initial", 1, ("initial",)),
            Likeness("end alike", 1, ("end",)),
            Likeness("begin alike", 2, ("start",)),
            Likeness("the same initial and end", 2, ("initial", "end")),
            Likeness("sound alike", 2, ("sound",)),
            Likeness("begin and end alike", 3, ("start", "end")),
            Likeness(label, 3, (variants.name,)),
            Likeness("the initial agrees", 3, ("initial",), if_partial=True),
        ),
    )


def _with_formal_names(value: str) -> list[str]:
    return list(dict.fromkeys([*_words(value)[:2], *_formal_names().get(value.partition(" ")[0], ())]))


def _of_date(*parts: int) -> Callable[[str], list[str]]:
    """Some of year, month and day, if all of those are known. A span of days has none."""

    def texts(date: str) -> list[str]:
        chosen = [date.split("-")[at] for at in parts] if len(date) == 10 else ["0"]
        return ["-".join(chosen) if all(map(int, chosen)) else ""]

    return texts


def _either_order(date: str) -> list[str]:
    return ["-".join([date[:4], *sorted(date.split("-")[1:])]) if _of_date(0, 1, 2)(date)[0] else ""]


def _whole_code(code: str) -> str:
    return "" if re.match(LAST_DIGITS, code) else code


def _near(number: str) -> list[str]:
    return [str(round(float(number)) + step) for step in (0, 1)]


def _square(size: float) -> Callable[[str], list[str]]:
    return lambda point: [str([round(float(one) / size) for one in re.split("[ ,]+", point)])]


SCHEMES = {
    "exact": Scheme(str),
    "token-given-name": _spelt(Grain("word", _with_formal_names, 3), "a nickname, or part of a double name"),
    "token-text": _spelt(Grain("word", _words, 2), "share a word"),
    "token-words": Scheme(
        lambda value: " ".join(sorted(value.split())),
        (
            Grain("word", _words, 4),
            Grain("sound", lambda value: list(dict.fromkeys(map(jellyfish.soundex, _words(value)))), 4),
        ),
        (
            Likeness("share a word", 1, ("word",)),
            Likeness("two words sound alike", 2, ("sound",) * 2),
            Likeness("share two words", 3, ("word",) * 2),
            Likeness("three words sound alike", 3, ("sound",) * 3),
            Likeness("share three words", 3, ("word",) * 3),
        ),
    ),
    "token-date": Scheme(
        lambda date: _of_date(0, 1, 2)(date)[0],
        (
            Grain("year", lambda date: sorted({date[:4], date[-10:-6]} - {"0000"}), 2),
            Grain("month", _of_date(0, 1)),
            Grain("year and day", _of_date(0, 2)),
            Grain("birthday", _of_date(1, 2)),
            Grain("either order", _either_order),
        ),
        (
            Likeness("the same year", 1, ("year",)),
            Likeness("only the year differs", 2, ("birthday",)),
            Likeness("only the month differs", 2, ("year and day",)),
            Likeness("only the day differs", 2, ("month",)),
            Likeness("day and month swapped", 3, ("either order",)),
            Likeness("agree to the year, which is all that is known", 3, ("year",), if_partial=True),
            Likeness("agree as far as known", 3, ("month",), if_partial=True),
        ),
    ),
    "token-number": Scheme(
        _whole_code,
        (
            Grain("start", lambda code: [_whole_code(code)[:-4]]),
            Grain("end", lambda code: [code[-4:].zfill(4)]),
        ),
        (
            Likeness("differ only in the last four", 2, ("start",)),
            Likeness("differ only before the last four", 2, ("end",)),
            Likeness("the last four digits agree", 3, ("end",), if_partial=True),
        ),
    ),
    "token-code": Scheme(
        str,
        (
            Grain("start", lambda code: [code[: (len(code) + 1) // 2]]),
            Grain("end", lambda code: [code[len(code) // 2 :]]),
        ),
        (Likeness("begin alike", 2, ("start",)), Likeness("end alike", 2, ("end",))),
    ),
    "token-amount": Scheme(str, (Grain("near", _near, 2),), (Likeness("within 1", 3, ("near",)),)),
    "token-place": Scheme(
        lambda point: _square(0.001)(point)[0],
        (Grain("area", _square(0.05)),),
        (Likeness("in one square of 5 km", 2, ("area",)),),
    ),
}
_BY_KIND: dict[Kind, str] = {
    "given-name": "token-given-name", "full-name": "token-words", "organisation": "token-words",
    "title": "token-words", "description": "token-words", "identifier": "token-number",
    "phone": "token-number", "postcode": "token-code", "email": "token-code",
}  # fmt: skip
_BY_FORM = {"words": "token-text", "date": "token-date", "number": "token-amount", "point": "token-place"}


def scheme_for(kind: Kind) -> str:
    """Its name, which is also that of its comparator."""
    return _BY_KIND.get(kind) or _BY_FORM.get(KINDS[kind].form, "exact")
