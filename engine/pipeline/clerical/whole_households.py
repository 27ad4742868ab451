"""Two households side by side, and deciding all their members at once."""

from dataclasses import dataclass
from functools import partial

from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.cards import uncut
from engine.review.events import Label, Verdict
from engine.review.households import Housemates, aligned, alike_members, home_of
from engine.review.layout import SIDES, Side
from engine.review.sheets import card_for

Rows = tuple[int, int]


@dataclass(frozen=True)
class TwoHouseholds:
    rows: Rows  # the pair under review
    members: tuple[list[int], list[int]]  # its own records first
    addresses: tuple[str, str]  # with why no one else is listed
    links: frozenset[Rows]  # between the two, as they are now
    elsewhere: dict[tuple[Side, int], str]  # the ids outside them to which a member is linked
    paired: dict[int, int]  # who stands beside whom at first: the pair, the links, and whoever is alike


def two_households(work: Reviewing, rows: Rows) -> TwoHouseholds:
    presenter = work.presenter
    homes = [home_of(presenter, work.docket.heading.household_ids, side, rows[side]) for side in SIDES]
    left, right = ([row, *home.others] for row, home in zip(rows, homes, strict=True))
    partners = {(side, row): work.partners(side, row) for side in SIDES for row in (left, right)[side]}

    def address(side: Side) -> str:
        texts = (
            presenter.text(uncut(line), side, rows[side]) for line in presenter.open_lines if line.household
        )
        return " · ".join(filter(None, (" ".join(dict.fromkeys(texts)).strip(), homes[side].remark)))

    def away(side: Side, row: int) -> str:
        other = SIDES[1 - side]
        return ", ".join(
            presenter.id(other, one) for one in partners[side, row] if one not in (left, right)[other]
        )

    links = [(row, other) for row in left for other in partners[0, row] if other in right]
    paired: dict[int, int] = {}
    for one, other in (rows, *links):
        if one not in paired and other not in paired.values():
            paired[one] = other
    free = [row for row in left if row not in paired], [row for row in right if row not in paired.values()]
    paired |= alike_members(presenter, *free)
    beside = [paired[row] for row in left if row in paired]
    return TwoHouseholds(
        rows,
        (left, list(dict.fromkeys(beside + right))),
        (address(0), address(1)),
        frozenset(links),
        {member: ids for member in partners if (ids := away(*member))},
        paired,
    )


def household_rows(work: Reviewing, homes: TwoHouseholds, paired: dict[int, int]) -> Housemates:
    return aligned(work.presenter, homes.members, paired, partial(card_for, work.docket, work.presenter))


def household_concerns(
    work: Reviewing, homes: TwoHouseholds, verdicts: dict[Rows, Verdict]
) -> dict[Rows, str]:
    new = (rows for rows, verdict in verdicts.items() if verdict == "match" and rows not in homes.links)
    return {rows: concern for rows in new if (concern := work.concern_about(rows, asked=rows == homes.rows))}


def household_labels(
    work: Reviewing, homes: TwoHouseholds, verdicts: dict[Rows, Verdict], batch: str
) -> list[Label]:
    """The pair under review first, and then the others that have a verdict.

    If any of the matches needs a ruling, so does every label that changes something of the same records.
    """
    concerns = household_concerns(work, homes, verdicts)
    labels = []
    for rows in dict.fromkeys([homes.rows, *verdicts]):
        pair = work.presenter.id(0, rows[0]), work.presenter.id(1, rows[1])
        concern = next(
            (why for other, why in concerns.items() if other[0] == rows[0] or other[1] == rows[1]), ""
        )
        label = work.label(pair, verdicts[rows], "household", batch if rows == homes.rows else "")
        labels.append(work.held(label, concern))
    return labels
