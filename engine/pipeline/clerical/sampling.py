"""Handing out pairs to label."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from engine.arrays import Flags, Ints
from engine.decide.blocking_loss import blocking_loss
from engine.decide.design_rates import support
from engine.decide.loss_estimate import BlockingLoss as BlockingLoss
from engine.export.tables import table_format, write_table
from engine.model.calibration.evidence import SLIPS
from engine.pipeline.project.analysis import Analysis, ledger_of, rounds_of, seen_pairs
from engine.pipeline.project.masks import clerks_settings
from engine.pipeline.project.queue import publish_queue
from engine.pipeline.project.versions import key_of
from engine.records.table import NO_ROW
from engine.review.ids import pair_ids, pair_rows
from engine.review.layout import SIDES, columns_of
from engine.review.sampling import (
    AGAIN,
    RANDOM,
    RANDOM_SHARE,
    Draw,
    Pick,
    Round,
    pick_pairs,
    usual_random_share,
)
from engine.store.samples import save_round

_ONE_AGAIN_IN = 10  # at most, since it may be the model that is wrong


def draw_sample(analysis: Analysis, size: int, random_share: float = RANDOM_SHARE) -> list[Draw]:
    """Record and give up to `size` pairs that have neither been answered nor handed out."""
    rounds = rounds_of(analysis)
    rng = np.random.default_rng([analysis.spec.seed, len(rounds)])
    picks = pick_pairs(analysis.ranking, _available(analysis, rounds), size, rng, random_share)
    return _record(analysis, len(rounds), picks)


def next_pairs(analysis: Analysis, size: int) -> list[Draw]:
    """The pairs that were drawn and still await an answer, any likely slips, then new ones: up to `size`."""
    waiting = outstanding_draws(analysis)[:size]
    waiting += _ask_again(analysis, (size - len(waiting)) // _ONE_AGAIN_IN)
    return waiting + draw_sample(
        analysis, size - len(waiting), usual_random_share(size, len(analysis.labels))
    )


def pairs_for_estimate(analysis: Analysis, size: int) -> list[Draw]:
    """The random pairs that await an answer, then new ones up to `size`, put at the head of the queue."""
    rounds = rounds_of(analysis)
    waiting = [draw for draw in outstanding_draws(analysis) if draw.reason == RANDOM]
    rng = np.random.default_rng([analysis.spec.seed, len(rounds)])
    picks = pick_pairs(analysis.ranking, _available(analysis, rounds), max(size - len(waiting), 0), rng, 1.0)
    return waiting + _record(analysis, len(rounds), picks, for_estimate=True)


def write_sample(analysis: Analysis, size: int, path: Path) -> int:
    """Write the next pairs with an empty label column and both records, but no score; give their number."""
    table_format(path)  # a bad name is refused before any pair is handed out
    clerks_settings(analysis)  # and so are lost masks
    draws = next_pairs(analysis, size)
    write_draws(analysis, draws, path)
    return len(draws)


def write_draws(analysis: Analysis, draws: Sequence[Draw], path: Path) -> None:
    """The file is for a clerk, so it lacks the columns that are masked or hidden."""
    settings, lines = clerks_settings(analysis), analysis.lines
    withheld = {one for line in lines if settings.visibility(line) != "shown" for one in columns_of(line)}
    rows = pair_rows(analysis.a, analysis.b, [(one.id_a, one.id_b) for one in draws], analysis.deduplicating)
    columns = {
        "id_a": pa.array([draw.id_a for draw in draws], pa.string()),
        "id_b": pa.array([draw.id_b for draw in draws], pa.string()),
        "label": pa.array([""] * len(draws), pa.string()),
    }
    for side, table, some in zip(SIDES, (analysis.a, analysis.b), rows, strict=True):
        records = table.columns.take(some)
        columns |= {
            f"{'ab'[side]}.{name}": records[name]
            for name in records.column_names
            if (side, name) not in withheld
        }
    columns["reason"] = pa.array([draw.reason for draw in draws], pa.string())
    columns["inclusion_probability"] = pa.array([draw.inclusion_probability for draw in draws], pa.float64())
    write_table(pa.table(columns), path, source=analysis.project.folder)


def request_review(analysis: Analysis, pairs: Ints, reason: str) -> list[Draw]:
    """Put retained pairs in the clerks' queue, unless they are there already."""
    rounds = rounds_of(analysis)
    available = _available(analysis, rounds)
    return _record(analysis, len(rounds), [Pick(int(pair), reason) for pair in pairs if available[pair]])


def outstanding_draws(analysis: Analysis) -> list[Draw]:
    """Draws with no verdict yet, in the order drawn."""
    draws = [draw for one in rounds_of(analysis) for draw in one.draws]
    pairs = _pairs_of(analysis, draws)
    unanswered = _unanswered(analysis)
    return [draw for draw, pair in zip(draws, pairs, strict=True) if pair >= 0 and unanswered[pair]]


def lost_in_blocking(analysis: Analysis) -> BlockingLoss:
    return analysis.state.blocking_loss or blocking_loss(analysis.pairs, analysis.scores, analysis.spec)


def never_compared(analysis: Analysis) -> float:
    """The matches that blocking is thought to have lost, less those that reviewers have since found."""
    found = np.count_nonzero(analysis.labels.is_match & (analysis.labels.pair < 0))
    return max((lost_in_blocking(analysis).lost or 0.0) - int(found), 0.0)


def _ask_again(analysis: Analysis, size: int) -> list[Draw]:
    """Once each, the lone verdicts that are likelier to be slips than right. A wrong label binds too."""
    labels, rounds = analysis.labels.where(analysis.labels.pair >= 0), rounds_of(analysis)
    chance = support(analysis.scores, labels)
    labels = labels.where(np.argsort(chance, kind="stable")[: np.count_nonzero(chance < SLIPS)])
    if not (size and len(labels)):
        return []
    again = _pairs_of(analysis, [draw for one in rounds for draw in one.draws if draw.reason == AGAIN])
    verdicts = map(ledger_of(analysis).labels, pair_ids(analysis.a, analysis.b, labels.a, labels.b))
    is_lone = np.array([len(some) == 1 and not some[0].ruling for some in verdicts])
    pairs = labels.pair[is_lone & ~np.isin(labels.pair, again)][:size]
    return _record(analysis, len(rounds), [Pick(int(pair), AGAIN) for pair in pairs])


def _record(analysis: Analysis, number: int, picks: Sequence[Pick], for_estimate: bool = False) -> list[Draw]:
    if not picks and not for_estimate:
        return []
    pairs = np.array([pick.pair for pick in picks], np.int64)
    ids = pair_ids(analysis.a, analysis.b, analysis.pairs.a[pairs], analysis.pairs.b[pairs])
    draws = [
        Draw(id_a, id_b, pick.reason, pick.stratum, pick.inclusion_probability)
        for (id_a, id_b), pick in zip(ids, picks, strict=True)
    ]
    save_round(analysis.project, number, Round(tuple(draws), for_estimate, key_of(analysis.state)))
    publish_queue(analysis)
    return draws


def _pairs_of(analysis: Analysis, draws: Sequence[Draw]) -> Ints:
    ids = [(draw.id_a, draw.id_b) for draw in draws]
    rows_a, rows_b = pair_rows(analysis.a, analysis.b, ids, analysis.deduplicating)
    return np.where((rows_a == NO_ROW) | (rows_b == NO_ROW), -1, analysis.pairs.find(rows_a, rows_b))


def _unanswered(analysis: Analysis) -> Flags:
    unanswered = np.ones(len(analysis.pairs), bool)
    unanswered[seen_pairs(analysis)] = False
    return unanswered


def _available(analysis: Analysis, rounds: Sequence[Round]) -> Flags:
    available = analysis.ranking.is_open & _unanswered(analysis)
    drawn = _pairs_of(analysis, [draw for one in rounds for draw in one.draws])
    available[drawn[drawn >= 0]] = False
    return available
