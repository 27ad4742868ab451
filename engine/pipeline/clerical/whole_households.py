"""Two households side by side, and deciding all their members at once."""

from dataclasses import dataclass

from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.events import Label, Verdict
from engine.review.households import alike_members, home_of, member_text
from engine.review.layout import SIDES, Side


@dataclass(frozen=True)
class Member:
    row: int
    id: str
    text: str
    partners: tuple[int, ...]  # rows that it is linked to now
    elsewhere: str  # the ids of those that are not in the other household


@dataclass(frozen=True)
class TwoHouseholds:
    rows: tuple[int, int]  # the pair under review
    members: tuple[list[Member], list[Member]]  # its own records first
    headings: tuple[str, str]  # each address, and why no one else is listed
    proposed: dict[int, int]  # left row to right row: the links as they are, and then whoever is alike


def two_households(work: Reviewing, rows: tuple[int, int]) -> TwoHouseholds:
    presenter = work.presenter
    homes = [home_of(presenter, work.docket.heading.household_ids, side, rows[side]) for side in SIDES]
    left, right = ([row, *home.others] for row, home in zip(rows, homes, strict=True))

    def member(side: Side, row: int) -> Member:
        partners, other = tuple(work.partners(side, row)), SIDES[1 - side]
        away = ", ".join(presenter.id(other, one) for one in partners if one not in (left, right)[other])
        return Member(row, presenter.id(side, row), member_text(presenter, side, row), partners, away)

    def heading(side: Side) -> str:
        address = " ".join(
            presenter.text(line, side, rows[side]) for line in presenter.open_lines if line.household
        )
        return " · ".join(filter(None, (" ".join(address.split()), homes[side].remark)))

    members = [member(0, row) for row in left], [member(1, row) for row in right]
    proposed = {one.row: partner for one in members[0] for partner in one.partners if partner in right}
    free = ([one.row for one in some if not one.partners] for some in members)
    proposed |= alike_members(presenter, next(free), next(free))
    return TwoHouseholds(rows, members, (heading(0), heading(1)), proposed)


def household_concerns(
    work: Reviewing, homes: TwoHouseholds, chosen: dict[int, int]
) -> dict[tuple[int, int], str]:
    found = {
        rows: work.concern_about(rows) for rows in chosen.items() if rows[1] not in work.partners(0, rows[0])
    }
    return {rows: concern for rows, concern in found.items() if concern}


def household_labels(
    work: Reviewing, homes: TwoHouseholds, chosen: dict[int, int], batch: str
) -> list[Label]:
    """The pair under review first; then each chosen match, and each link or proposal that was turned down.

    If any of the matches needs a ruling, so does every label that changes something of the same records.
    """
    concerns = household_concerns(work, homes, chosen)
    labels = []
    for rows in dict.fromkeys([homes.rows, *chosen.items(), *homes.proposed.items()]):
        pair = work.presenter.id(0, rows[0]), work.presenter.id(1, rows[1])
        verdict: Verdict = "match" if chosen.get(rows[0]) == rows[1] else "nonmatch"
        concern = next(
            (why for other, why in concerns.items() if other[0] == rows[0] or other[1] == rows[1]), ""
        )
        labels.append(
            work.held(work.label(pair, verdict, "household", batch if rows == homes.rows else ""), concern)
        )
    return labels
