"""Offering the labels that were set aside for a second look, on the records that have their ids now."""

from pathlib import Path

from engine.pipeline.clerical.sampling import write_draws
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.project.set_aside import labels_set_aside
from engine.review.events import IdPair
from engine.review.sampling import Draw


def second_looks(analysis: Analysis) -> list[IdPair]:
    return [
        (label.id_a, label.id_b) for label, loss in labels_set_aside(ledger_of(analysis)) if loss == "changed"
    ]


def write_second_looks(analysis: Analysis, path: Path) -> int:
    """In the layout of a sample."""
    draws = [Draw(id_a, id_b, "set aside") for id_a, id_b in second_looks(analysis)]
    write_draws(analysis, draws, path)
    return len(draws)
