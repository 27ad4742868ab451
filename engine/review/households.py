"""Who else lives at a record's address, and the two households set side by side."""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz

from engine.review.cards import Presenter, folded
from engine.review.layout import SIDES, Line, Side

MAX_HOUSEHOLD = 20  # more than this is an institution, or an address too vague to mean a home
_DWELLING_KINDS = ("house-number", "identifier", "street", "phone")  # the first that a file has is looked up
_WRITTEN_KINDS = ("street", "place", "text")  # compared loosely, since they are often mistyped
_SAME_PLACE = 80
_SAME_PERSON = 70


@dataclass(frozen=True)
class Neighbours:
    """A member of each household. Where `alike`, they may well be one person."""

    texts: tuple[str, str]
    alike: bool


def dwelling_line(presenter: Presenter) -> Line | None:
    lines = (
        line for kind in _DWELLING_KINDS for line in presenter.lines if line.household and line.kind == kind
    )
    return next(lines, None)


def household(presenter: Presenter, side: Side, row: int) -> list[int]:
    """The rows of the record's housemates."""
    dwelling = dwelling_line(presenter)
    table = presenter.records[side].columns
    if dwelling is None or not (key := table[dwelling.columns[side][0]])[row].as_py().strip():
        return []
    rows = pc.indices_nonzero(pc.equal(key, key[row])).to_numpy().astype(np.int64)
    checks = [
        (line.kind in _WRITTEN_KINDS or line is dwelling, name)
        for line in presenter.lines
        if line.household
        for name in line.columns[side]
        if name != dwelling.columns[side][0]
    ]
    for loosely, name in sorted(checks):
        if wanted := folded(table[name][row].as_py()):
            # Each distinct value is judged once: a common house number has tens of thousands of rows.
            found = table[name].take(rows).combine_chunks().dictionary_encode()
            least = _SAME_PLACE if loosely else 100
            fits = [fuzz.ratio(wanted, folded(text)) >= least for text in found.dictionary.to_pylist()]
            rows = rows[np.array(fits, bool)[found.indices.to_numpy()]]
    return [] if len(rows) > MAX_HOUSEHOLD else [other for other in rows.tolist() if other != row]


def _named_alike(presenter: Presenter, row_a: int, row_b: int) -> bool:
    """Whether two housemates' names allow them to be one person.

    Relatives share most of a description, so the given names must not plainly differ.
    """
    line = next((line for line in presenter.open_lines if line.kind == "given-name"), None)
    if line is None:
        return True
    one, other = folded(presenter.text(line, 0, row_a)), folded(presenter.text(line, 1, row_b))
    return one.startswith(other) or other.startswith(one) or fuzz.ratio(one, other) >= _SAME_PERSON


def side_by_side(presenter: Presenter, rows: tuple[int, int]) -> list[Neighbours]:
    """Both records' housemates, with those who resemble each other on one line."""
    one_file = presenter.records[0] is presenter.records[1]
    members = (
        [other for other in household(presenter, side, rows[side]) if not (one_file and other in rows)]
        for side in SIDES
    )
    left, right = (
        {row: presenter.brief(side, row, address=False) or presenter.id(side, row) for row in found}
        for side, found in zip(SIDES, members, strict=True)
    )
    likeness = [(fuzz.ratio(folded(left[x]), folded(right[y])), x, y) for x in left for y in right]
    lines = []
    for score, x, y in sorted(likeness, reverse=True):
        if score >= _SAME_PERSON and x in left and y in right and _named_alike(presenter, x, y):
            lines.append(Neighbours((left.pop(x), right.pop(y)), alike=True))
    rest = zip_longest(left.values(), right.values(), fillvalue="")
    return lines + [Neighbours(texts, alike=False) for texts in rest]
