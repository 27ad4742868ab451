"""Everything about the records that is shown with one pair."""

from dataclasses import dataclass, replace

from engine.review.cards import PairCard, Presenter, Value, marked_alone
from engine.review.docket import Docket
from engine.review.households import Neighbours, dwelling_line, has_households, side_by_side
from engine.review.layout import Side

MAX_RIVALS = 9  # one for each digit key
MAX_MATES = 50  # of a cluster, shown and bound by one verdict
_PLAUSIBLE = 0.001
_BEYOND_CHANCE = 2  # telling lines in common; strangers often share one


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
    mates: tuple[list[Rival], list[Rival]]  # when deduplicating, the rest of each record's cluster
    one_cluster: bool  # then the mates are all on the second side


def with_record(rows: tuple[int, int], side: Side, row: int) -> tuple[int, int]:
    return (rows[0], row) if side else (row, rows[1])


def card_for(docket: Docket, presenter: Presenter, rows: tuple[int, int], revealed: bool = False) -> PairCard:
    at = docket.candidate(rows)
    return presenter.card(
        rows, [] if at is None else docket.candidates.grades[at].tolist(), revealed=revealed
    )


def sheet_for(
    docket: Docket,
    presenter: Presenter,
    rows: tuple[int, int],
    revealed: bool = False,
    nearest: tuple[tuple[Side, int], ...] = (),
) -> Sheet:
    """`nearest` take the place of the rivals, for a record that is being searched for."""
    pairs, at, ids = docket.candidates, docket.candidate(rows), docket.heading.household_ids
    score = None
    if at is not None and presenter.settings.show_score:
        score = float(pairs.weight[at]), float(pairs.probability[at])
    choices, clusters = docket.choices(rows), [docket.cluster_of(row) for row in rows]
    one_cluster = rows[1] in clusters[0]
    rivals = []
    for side, row in nearest or docket.rivals(rows, MAX_RIVALS):
        card = card_for(docket, presenter, other := with_record(rows, side, row))
        is_mate = docket.heading.deduplicating and row in clusters[0] + clusters[1]
        if nearest or choices or not (is_mate or _is_stranger(docket, other, card)):
            rivals.append(_rival(presenter, card, side, row))

    def mates(side: Side) -> list[Rival]:
        others = [] if one_cluster and not side else [row for row in clusters[side] if row not in rows]
        plain = replace(presenter, fields=())  # grading dozens afresh would hold up the next pair
        cards = (card_for(docket, plain, with_record(rows, side, row)) for row in others[:MAX_MATES])
        return [_rival(presenter, card, side, row) for card, row in zip(cards, others, strict=False)]

    return Sheet(
        card_for(docket, presenter, rows, revealed),
        score,
        rivals,
        side_by_side(presenter, ids, rows) if has_households(presenter, ids) else None,
        (0 if choices[0][0] else 1) if choices else None,
        (mates(0), mates(1)),
        one_cluster,
    )


def _is_stranger(docket: Docket, rows: tuple[int, int], card: PairCard) -> bool:
    at = docket.candidate(rows)
    is_plausible = at is not None and docket.candidates.probability[at] >= _PLAUSIBLE
    return not is_plausible and sum(card.telling) < min(_BEYOND_CHANCE, len(card.telling))


def _rival(presenter: Presenter, card: PairCard, side: Side, row: int) -> Rival:
    on_card = {line.name: line for line in card.lines}
    person, address, compared = [], [], []
    for line in presenter.brief_lines:
        shown = on_card.get(line.name)
        value = marked_alone(shown, side) if shown else Value(presenter.text(line, side, row))
        if not line.household:
            person.append(value)
        elif value.text:
            address.append(value)
            if shown and shown.agreement != "blank":
                compared.append((value, shown.agreement == "same"))
    at_home = bool(compared and dwelling_line(presenter)) and all(same for _, same in compared)
    address = [value for value, _ in compared] or address  # what cannot be compared only takes room
    return Rival(side, row, presenter.id(side, row), tuple(person), None if at_home else tuple(address))
