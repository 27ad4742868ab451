"""Who else lives with a record, and the two households set side by side."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz

from engine.review.cards import PairCard, Presenter
from engine.review.docket import HouseholdIds
from engine.review.layout import SIDES, Line, Side
from engine.review.listed import Listed, by_text, listed
from engine.review.marks import folded

MAX_HOUSEHOLD = 20  # more than this is an institution, or an address too vague to mean a home
_DWELLING_KINDS = ("house-number", "identifier", "street", "phone")  # the first that a file has is looked up
_WRITTEN_KINDS = ("street", "place", "text")  # compared loosely, since they are often mistyped
_RELATIONSHIP = re.compile(
    r"relat|^rel(?![a-z])|kinship|(household|family|hh).?(role|position)", re.IGNORECASE
)
_SAME_PLACE = 80
_SAME_PERSON = 70


@dataclass(frozen=True)
class Home:
    others: tuple[int, ...]  # rows; none in an institution
    size: int  # with the record itself; 0 where it has no address

    @property
    def remark(self) -> str:
        """Why no one else is shown."""
        if self.size > MAX_HOUSEHOLD:
            return f"{self.size:,} people at this address"
        return "" if self.others else "No one else" if self.size else "No address"


@dataclass(frozen=True)
class Housemates:
    """Two households in rows. Members who resemble each other share a row, with their differences marked."""

    headings: tuple[str, ...]
    rows: list[tuple[Listed | None, Listed | None]]
    remarks: tuple[str, str] = ("", "")  # why a household has no one to show


def dwelling_line(presenter: Presenter) -> Line | None:
    lines = (
        line for kind in _DWELLING_KINDS for line in presenter.lines if line.household and line.kind == kind
    )
    return next(lines, None)


def has_households(presenter: Presenter, ids: HouseholdIds) -> bool:
    return any(ids) or dwelling_line(presenter) is not None


def home_of(presenter: Presenter, ids: HouseholdIds, side: Side, row: int) -> Home:
    table, source = presenter.records[side].columns, presenter.source(side, row)
    dwelling = dwelling_line(presenter)
    own = ids.get(source, ()) if isinstance(ids, dict) else ids[side]
    if own and set(own) <= set(table.column_names):  # a batch file lacks hidden columns
        first, checks = own[0], [(False, name) for name in own[1:]]
    elif dwelling is not None and dwelling.columns_in(side, source):
        first = dwelling.columns_in(side, source)[0]
        lines = [line for line in presenter.lines if line.household or line.kind == "source"]
        checks = [
            (line.kind in _WRITTEN_KINDS or line is dwelling, name)
            for line in lines
            for name in line.columns_in(side, source)
            if name != first
        ]
    else:
        return Home((), 0)
    if not table[first][row].as_py().strip():
        return Home((), 0)
    rows = pc.indices_nonzero(pc.equal(table[first], table[first][row])).to_numpy().astype(np.int64)
    for loosely, name in sorted(checks):
        if wanted := folded(table[name][row].as_py()):
            # Each distinct value is judged once: a common house number has tens of thousands of rows.
            found = table[name].take(rows).combine_chunks().dictionary_encode()
            least = _SAME_PLACE if loosely else 100
            fits = [fuzz.ratio(wanted, folded(text)) >= least for text in found.dictionary.to_pylist()]
            rows = rows[np.array(fits, bool)[found.indices.to_numpy()]]
    others = () if len(rows) > MAX_HOUSEHOLD else tuple(other for other in rows.tolist() if other != row)
    return Home(others, len(rows))


def member_lines(presenter: Presenter) -> list[Line]:
    """What describes a person without their address, and their place in the household if a file gives it."""
    own = [line for line in presenter.brief_lines if not line.household]
    return own + [
        line for line in presenter.open_lines if _RELATIONSHIP.search(line.name) and line not in own
    ]


def _named_alike(presenter: Presenter, row_a: int, row_b: int) -> bool:
    """Whether two housemates' names allow them to be one person.

    Relatives share most of a description, so the given names must not plainly differ.
    """
    line = next((line for line in presenter.open_lines if line.kind == "given-name"), None)
    if line is None:
        return True
    one, other = folded(presenter.text(line, 0, row_a)), folded(presenter.text(line, 1, row_b))
    return one.startswith(other) or other.startswith(one) or fuzz.ratio(one, other) >= _SAME_PERSON


def alike_members(presenter: Presenter, left: Sequence[int], right: Sequence[int]) -> dict[int, int]:
    """Members of two households who may well be one person, each once, the likest first."""
    texts = [
        {row: folded(presenter.brief(side, row, address=False)) for row in rows}
        for side, rows in zip(SIDES, (left, right), strict=True)
    ]
    paired: dict[int, int] = {}
    for score, x, y in sorted(
        ((fuzz.ratio(texts[0][x], texts[1][y]), x, y) for x in left for y in right), reverse=True
    ):
        if (
            score >= _SAME_PERSON
            and x not in paired
            and y not in paired.values()
            and _named_alike(presenter, x, y)
        ):
            paired[x] = y
    return paired


def aligned(
    presenter: Presenter,
    members: tuple[Sequence[int], Sequence[int]],
    paired: dict[int, int],
    card_of: Callable[[tuple[int, int]], PairCard],
) -> Housemates:
    """A row for each member of the left household, and then for those of the right one who are left over."""
    lines = member_lines(presenter)
    couples = [(row, paired.get(row)) for row in members[0]]
    rows = []
    for one, other in [*couples, *((None, row) for row in members[1] if row not in paired.values())]:
        card = None if one is None or other is None else card_of((one, other))
        left, right = (
            None if row is None else listed(presenter, lines, side, row, card, alone=False)
            for side, row in zip(SIDES, (one, other), strict=True)
        )
        rows.append((left, right))
    return Housemates(tuple(line.name for line in lines), rows)


def side_by_side(presenter: Presenter, ids: HouseholdIds, rows: tuple[int, int]) -> Housemates:
    """Both records' housemates, or why there are none."""
    one_file = presenter.records[0] is presenter.records[1]
    homes = [home_of(presenter, ids, side, rows[side]) for side in SIDES]
    left, right = ([row for row in home.others if not (one_file and row in rows)] for home in homes)
    paired = alike_members(presenter, left, right)
    left.sort(key=lambda row: row not in paired)
    found = aligned(presenter, (left, right), paired, by_text(presenter, member_lines(presenter)).card)
    remarks = [
        "" if members else home.remark or "No one else"
        for members, home in zip((left, right), homes, strict=True)
    ]
    return Housemates(found.headings, found.rows, (remarks[0], remarks[1]))
