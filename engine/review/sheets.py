"""Everything about the records that is shown with one pair."""

from dataclasses import dataclass

from engine.review.cards import PairCard, Presenter, Value, folded, marked_against
from engine.review.docket import Docket
from engine.review.households import Neighbours, dwelling_line, side_by_side
from engine.review.layout import Side

MAX_RIVALS = 9  # one for each digit key


@dataclass(frozen=True)
class Rival:
    """A record that could take the place of the pair's record on `side`."""

    side: Side
    row: int
    id: str
    # Both are marked where they differ from the record that would stay.
    person: tuple[Value, ...]  # one for each column, even if blank
    address: tuple[Value, ...] | None  # None if it is that record's own


@dataclass(frozen=True)
class Sheet:
    card: PairCard
    score: tuple[float, float] | None  # weight and probability, if the analyst shows them
    rivals: list[Rival]
    households: list[Neighbours] | None  # None where the records have no address
    asks_about: Side | None  # the side of a sampled unlinked record


def with_record(rows: tuple[int, int], side: Side, row: int) -> tuple[int, int]:
    return (rows[0], row) if side else (row, rows[1])


def sheet_for(docket: Docket, presenter: Presenter, rows: tuple[int, int], revealed: bool = False) -> Sheet:
    pairs, at = docket.candidates, docket.candidate(rows)
    card = presenter.card(rows, [] if at is None else pairs.grades[at].tolist(), revealed=revealed)
    score = None
    if at is not None and presenter.settings.show_score:
        score = float(pairs.weight[at]), float(pairs.probability[at])
    rivals = [_rival(presenter, rows, side, row) for side, row in docket.rivals(rows, MAX_RIVALS)]
    households = side_by_side(presenter, rows) if dwelling_line(presenter) else None
    choices = docket.choices(rows)
    return Sheet(card, score, rivals, households, (0 if choices[0][0] else 1) if choices else None)


def _rival(presenter: Presenter, rows: tuple[int, int], side: Side, row: int) -> Rival:
    kept: Side = 0 if side else 1
    person, address, compared = [], [], []
    for line in presenter.brief_lines:
        text, other = presenter.text(line, side, row), presenter.text(line, kept, rows[kept])
        value = marked_against(line, text, other)
        if not line.household:
            person.append(value)
        elif text:
            address.append(value)
            if other:
                compared.append((value, folded(text) == folded(other)))
    at_home = bool(compared and dwelling_line(presenter)) and all(same for _, same in compared)
    address = [value for value, _ in compared] or address  # what cannot be compared only takes room
    return Rival(side, row, presenter.id(side, row), tuple(person), None if at_home else tuple(address))
