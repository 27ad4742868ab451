"""Handing out unlinked records, each with its nearest records in the other file."""

from pathlib import Path

import numpy as np

from engine.arrays import Ints
from engine.compare.nearest import nearest_partners
from engine.decide.linkage import Cutoffs
from engine.decide.unlinked_records import NO_STRATUM, match_chance, sampled_side, stratify, unlinked
from engine.errors import PairdeskError
from engine.export.tables import table_format
from engine.pipeline.clerical.sampling import write_draws
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.project.queue import publish_queue, record_rounds
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.review.events import IdPair
from engine.review.record_questions import (
    UNLINKED,
    RecordQuestion,
    RecordRound,
    pack_strata,
    pick_records,
    waiting_questions,
)
from engine.review.sampling import Draw
from engine.store.samples import load_record_rounds, save_round

_PARTNERS = 8  # shown with a record
_CANDIDATES = 4  # of those, the most that are the model's; the search fills the rest


def why_no_record_sample(analysis: Analysis) -> str:
    """The reason why unlinked records cannot be sampled in this project; empty if they can."""
    if sampled_side(analysis.ranking) is None:
        return "Here a record may have several matches, so missed matches are estimated from sampled pairs."
    if not analysis.family.compares_fields:
        return "Imported scores have no fields to search by, so missed matches come from sampled pairs."
    return ""


def next_records(
    analysis: Analysis, size: int, cutoffs: Cutoffs | None = None, progress: Progress = silent
) -> list[list[IdPair]]:
    """The unread pairs of the records that await an answer, then of new ones, up to `size` records in all."""
    if reason := why_no_record_sample(analysis):
        raise PairdeskError(reason)
    if (more := size - len(waiting_questions(record_rounds(analysis), ledger_of(analysis)))) > 0:
        _draw(analysis, more, cutoffs or analysis.cutoffs, progress)
    return waiting_questions(record_rounds(analysis), ledger_of(analysis))[:size]


def write_record_sample(analysis: Analysis, size: int, path: Path, progress: Progress = silent) -> int:
    """Write the next records, each with a row for each of its nearest records; give their number."""
    table_format(path)  # a bad name is refused before any record is handed out
    questions = next_records(analysis, size, progress=progress)
    chance = {
        pair: question.inclusion_probability
        for one in record_rounds(analysis)
        for question in one.questions
        for pair in one.pairs(question)
    }
    write_draws(
        analysis, [Draw(*pair, UNLINKED, "", chance[pair]) for some in questions for pair in some], path
    )
    return len(questions)


def _draw(analysis: Analysis, size: int, cutoffs: Cutoffs, progress: Progress) -> None:
    ranking, rounds, side = analysis.ranking, record_rounds(analysis), sampled_side(analysis.ranking)
    assert side is not None
    ours, theirs = (analysis.b, analysis.a) if side else (analysis.a, analysis.b)
    available = unlinked(ranking, cutoffs, side)
    available[ours.rows_of([question.record for one in rounds for question in one.questions])] = False
    if not available.any():
        return
    strata = stratify(
        ranking, side, available, rounds[-1].strata if rounds else np.full(len(ours), NO_STRATUM)
    )
    number = len(load_record_rounds(analysis.project))
    rng = np.random.default_rng([analysis.spec.seed, number, 1])
    missed = match_chance(ranking, side, ranking.undecided(cutoffs))
    rows, probability = pick_records(strata, available, missed, size, rng)
    questions = tuple(
        RecordQuestion(ours.ids[row].as_py(), tuple(theirs.ids.take(np.array(some, int)).to_pylist()), chance)
        for row, some, chance in zip(
            rows.tolist(), partners_of(analysis, side, rows, progress), probability.tolist(), strict=True
        )
    )
    state = analysis.state
    drawn = RecordRound(
        side, state.fit, (state.records_a, state.records_b or ""), pack_strata(strata), questions
    )
    save_round(analysis.project, number, drawn)
    publish_queue(analysis)


def partners_of(analysis: Analysis, side: int, rows: Ints, progress: Progress = silent) -> list[list[int]]:
    """Each record's best candidates, then the nearest others. Pairs that labels rule out are left out."""
    pairs, labels, ranking = analysis.pairs, analysis.labels, analysis.ranking
    records = standardise(analysis.a, analysis.b, analysis.spec.fields, progress)
    nearest = nearest_partners(records, side, rows, [one.weights for one in analysis.fit.fields], progress)
    ours, theirs = (pairs.b, pairs.a) if side else (pairs.a, pairs.b)
    around = np.flatnonzero(np.isin(ours, rows, kind="table") & ranking.is_open)
    candidates: dict[int, list[int]] = {row: [] for row in rows.tolist()}
    for pair in around[np.argsort(-analysis.scores.weight[around], kind="stable")].tolist():
        candidates[int(ours[pair])].append(int(theirs[pair]))
    labelled = (labels.b, labels.a) if side else (labels.a, labels.b)
    refused = set(zip(*(ends.tolist() for ends in labelled), strict=True))
    taken = set(labelled[1][labels.is_match].tolist()) if ranking.cardinality == "one-to-one" else set()
    partners = []
    for (row, best), near in zip(candidates.items(), nearest, strict=True):
        offered = dict.fromkeys([*best[:_CANDIDATES], *near])
        partners.append(
            [one for one in offered if one not in taken and (row, one) not in refused][:_PARTNERS]
        )
    return partners
