"""Records in a grid beside the pair: rivals, housemates, and the rest of a person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.review.cards import PairCard, Presenter, Value, marked_alone
from engine.review.layout import Line, Side


@dataclass(frozen=True)
class Listed:
    side: Side
    row: int
    id: str
    values: tuple[Value, ...]  # one for each heading, even if blank


def listed(
    presenter: Presenter,
    lines: Sequence[Line],
    side: Side,
    row: int,
    card: PairCard | None,
    alone: bool = True,
) -> Listed:
    """The record, marked where it differs from the other one on its `card`, in view or not (`alone`)."""
    shown = {line.name: line for line in card.lines} if card else {}
    values = (
        (marked_alone(own.values[side], own.agreement) if alone else own.values[side])
        if (own := shown.get(line.name))
        else Value(presenter.text(line, side, row))
        for line in lines
    )
    return Listed(side, row, presenter.id(side, row), tuple(values))


def by_text(presenter: Presenter, lines: Sequence[Line]) -> Presenter:
    """For marking many records quickly: only these lines, and no fresh comparison by the model."""
    return replace(presenter, all_lines=tuple(lines), fields=())
