"""Everything about the records that is shown with one pair."""

from dataclasses import dataclass, replace

from engine.review.cards import PLAUSIBLE, PairCard, Presenter
from engine.review.docket import Docket
from engine.review.households import Housemates, has_households, side_by_side
from engine.review.layout import SIDES, Side
from engine.review.listed import Listed, by_text, listed

MAX_RIVALS = 9  # one for each digit key
MAX_MATES = 50  # of a person, shown and bound by one verdict


@dataclass(frozen=True)
class Sheet:
    card: PairCard
    score: tuple[float, float] | None  # weight and probability, if the analyst shows them
    headings: tuple[str, ...]  # of the rivals' and the mates' values
    rivals: list[Listed]  # each could take the place of the pair's record on its side
    households: Housemates | None  # None where the records have no address
    asks_about: Side | None  # the side of a sampled unlinked record
    mates: tuple[list[Listed], list[Listed]]  # when deduplicating, the rest of each record's person
    one_cluster: bool  # then the record in doubt stands alone, and the mates are on the other side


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
    lines = [line for line in presenter.open_lines if line.fields or line in presenter.brief_lines]
    briefly, rivals = replace(presenter, all_lines=tuple(lines)), []
    for side, row in nearest or docket.rivals(rows, MAX_RIVALS):
        card = card_for(docket, briefly, other := with_record(rows, side, row))
        is_mate = docket.heading.deduplicating and row in clusters[0] + clusters[1]
        if nearest or choices or not (is_mate or are_strangers(docket, other, card)):
            rivals.append(listed(presenter, lines, side, row, card))
    alone = min(SIDES, key=lambda side: len(docket.links_of(side, rows[side]))) if one_cluster else None
    others = [
        [row for row in clusters[side] if row not in rows and side != alone][:MAX_MATES] for side in SIDES
    ]
    plain = by_text(presenter, lines)

    def mates(side: Side) -> list[Listed]:
        cards = ((row, card_for(docket, plain, with_record(rows, side, row))) for row in others[side])
        return [listed(presenter, lines, side, row, card) for row, card in cards]

    card = card_for(docket, presenter, rows, revealed)
    return Sheet(
        presenter.with_people(card, ([rows[0], *others[0]], [rows[1], *others[1]])) if any(others) else card,
        score,
        tuple(line.name for line in lines),
        rivals,
        side_by_side(presenter, ids, rows) if has_households(presenter, ids) else None,
        (0 if choices[0][0] else 1) if choices else None,
        (mates(0), mates(1)),
        one_cluster,
    )


def are_strangers(docket: Docket, rows: tuple[int, int], card: PairCard) -> bool:
    """Whether neither the model's probability nor the fields by themselves give the pair a chance."""
    at = docket.candidate(rows)
    return card.strangers and not (at is not None and docket.candidates.probability[at] >= PLAUSIBLE)
