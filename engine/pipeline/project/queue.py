"""Publishing the review queue, so that clerks can work without the model."""

import numpy as np

from engine.arrays import Ints, among
from engine.compare.labels import NO_LABELS
from engine.compare.scales import scale
from engine.decide.linkage import Cutoffs
from engine.decide.unlinked_records import sampled_side
from engine.pipeline.project.analysis import Analysis, ledger_of, rounds_of
from engine.pipeline.project.masks import follow_columns
from engine.records.sources import SOURCE_COLUMN, unstacked
from engine.review.acceptance import band_tests
from engine.review.cards import PairCard, Presenter
from engine.review.cluster_questions import merge_questions, split_questions
from engine.review.docket import (
    MAX_QUEUE,
    Candidates,
    Docket,
    Heading,
    HouseholdIds,
    Questions,
    Queue,
    best_few,
    mix,
)
from engine.review.events import Batch, IdPair
from engine.review.ids import pair_keys, present_statuses
from engine.review.layout import ReviewSettings
from engine.review.ledger import Ledger
from engine.review.record_questions import RecordRound, waiting_questions
from engine.review.sampling import RANDOM
from engine.review.signs import ModelSigns, level_sign
from engine.store.samples import load_record_rounds
from engine.store.team import published_queue, save_docket

_BEST_FEW = 4
_PLAUSIBLE = 0.001
_AMPLE = 5_000  # pairs; each publication makes every clerk's window read the queue again


def publish_queue(analysis: Analysis) -> None:
    """Write the clerks' queue to the project.

    Call after the fit, the cutoffs or the drawn pairs change. A stale analysis publishes nothing.
    """
    docket = docket_for(analysis)
    if analysis.project.revision() == analysis.state.revision:
        follow_columns(analysis)
        save_docket(analysis.project.folder, docket)


def renew_queue(analysis: Analysis) -> None:
    """Publish if the clerks' queue is another state's, or is low while labels put more in doubt."""
    revision, queue = published_queue(analysis.project.folder)
    if queue is not None and revision == analysis.state.revision:
        size, labels = len(analysis.b), analysis.labels
        published = queue.a * size + queue.b
        if np.count_nonzero(~among(published, labels.a * size + labels.b)) > _AMPLE:
            return
        wanted = review_queue(analysis, ledger_of(analysis))
        keys = wanted.a * size + wanted.b
        # A label that joins two people can settle questions that a clerk's window cannot see are settled.
        answered = labels.a.astype(np.int64) * size + labels.b
        is_stale = analysis.deduplicating and not among(published, np.append(keys, answered)).all()
        if among(keys, published).all() and not is_stale:
            return
    publish_queue(analysis)


def docket_for(analysis: Analysis) -> Docket:
    state = analysis.state
    ledger = ledger_of(analysis)
    presenter = presenter_of(analysis)
    heading = Heading(
        state.revision,
        state.fit,
        state.records_a,
        state.records_b,
        state.spec.cardinality,
        presenter.all_lines,
        presenter.fields,
        _household_ids(analysis),
        presenter.signs,
    )
    queue = review_queue(analysis, ledger)
    # Batches outlive the queue that they were cut from, and labelled pairs may get a second look.
    others = list({*ledger.pairs(), *(pair for batch in ledger.live(Batch) for pair in batch.pairs)})
    keys = np.append(queue.a * len(analysis.b) + queue.b, _keys(analysis, others))
    keys.sort()  # pairs in order are found sooner
    candidates = candidates_around(analysis, *np.divmod(keys, len(analysis.b)))
    cluster = clusters_now(analysis) if analysis.deduplicating else np.empty(0, np.int32)
    return Docket(
        heading,
        (analysis.a, analysis.b),
        queue,
        candidates,
        _links(analysis),
        _questions(analysis, ledger),
        cluster,
    )


def _household_ids(analysis: Analysis) -> HouseholdIds:
    homes, a = analysis.spec.households, analysis.a
    if homes is None or not homes.enabled or (analysis.deduplicating and not a.stacked):
        return (), ()
    if a.stacked:  # an id means something only within its source
        return {
            name: (*unstacked(a, name).spelling_of(ids), SOURCE_COLUMN) for name, ids in homes.sources.items()
        }
    return a.spelling_of(homes.a), analysis.b.spelling_of(homes.b)


def _links(analysis: Analysis) -> Candidates:
    """With the labelled pairs that are heavy enough, which are links again if their labels are undone."""
    ranking, scores = analysis.ranking, analysis.scores
    labelled = ranking.labels.pair[ranking.labels.pair >= 0]
    own = np.sort(
        np.append(
            ranking.linked(analysis.cutoffs), labelled[scores.weight[labelled] > analysis.cutoffs.upper]
        )
    )
    ruled = ranking.ruled.links if ranking.ruled else NO_LABELS
    a, b = (
        np.append(*ends).astype(np.int32)
        for ends in ((ranking.pairs.a[own], ruled.a), (ranking.pairs.b[own], ruled.b))
    )
    weight = np.append(scores.weight[own], np.full(len(ruled), np.inf, np.float32))
    probability = np.append(scores.probability[own], np.ones(len(ruled))).astype(np.float32)
    return Candidates(a, b, weight, probability, np.empty((len(a), 0), np.uint8))


def clusters_now(analysis: Analysis, cutoffs: Cutoffs | None = None) -> Ints:
    """Each record's person at the project's cutoffs, or at others."""
    ranking, cutoffs = analysis.ranking, cutoffs or analysis.cutoffs
    return ranking.remembered(
        "people", lambda: analysis.clusters(ranking.linkage(cutoffs)).entity, cutoffs.upper
    )


def presenter_of(analysis: Analysis) -> Presenter:
    """The records as an analyst sees them, with nothing masked."""
    tables, settings = (analysis.a, analysis.b), ReviewSettings()
    if not analysis.family.compares_fields:
        return Presenter(tables, analysis.lines, settings)
    signs = []
    for field, levels, fitted in zip(
        analysis.spec.fields, analysis.comparisons.fields, analysis.fit.fields, strict=True
    ):
        compatible = {one.label for one in scale(field) if one.compatible}
        signs.append(
            tuple(
                level_sign(label, grade, weight, label in compatible)
                for label, grade, weight in zip(levels.levels, levels.grades, fitted.weights, strict=True)
            )
        )
    personal = tuple(at for at, field in enumerate(analysis.spec.fields) if field.role == "person")
    model = ModelSigns(tuple(signs), analysis.scores.prior_log_odds, personal)
    return Presenter(tables, analysis.lines, settings, analysis.spec.fields, model)


def record_rounds(analysis: Analysis) -> list[RecordRound]:
    """The rounds of unlinked records that test the present fit.

    A later fit has learnt from their answers, so it does better on them than on the records they stand for.
    """
    state = analysis.state
    now = sampled_side(analysis.ranking), state.fit, (state.records_a, state.records_b)
    return [one for one in load_record_rounds(analysis.project) if (one.side, one.fit, one.files) == now]


def _questions(analysis: Analysis, ledger: Ledger) -> Questions:
    """Answered questions are kept whole, in case an answer is undone or given a second look."""
    rounds = record_rounds(analysis)
    pairs = [
        pair
        for one in rounds
        for question in one.questions
        for pair in one.unread(question, ledger) or one.pairs(question)
    ]
    a, b = np.divmod(_keys(analysis, pairs), len(analysis.b))
    return Questions(a, b, np.full(len(a), 1 - rounds[0].side if rounds else 0))


def pair_card(analysis: Analysis, row_a: int, row_b: int) -> PairCard:
    """A pair as the analyst sees it, whatever is masked for clerks."""
    rows = sorted((row_a, row_b)) if analysis.deduplicating else (row_a, row_b)
    pair = analysis.pairs.find(np.array(rows[:1]), np.array(rows[1:]))
    grades = candidates_at(analysis, pair[pair >= 0]).grades.ravel().tolist()
    return presenter_of(analysis).card((row_a, row_b), grades)


def candidates_around(analysis: Analysis, rows_a: Ints, rows_b: Ints) -> Candidates:
    """The given pairs, their records' best few other candidates, and any more that are plausible."""
    retained, scores = analysis.pairs, analysis.scores
    wanted_a = np.zeros(retained.size_a, bool)
    wanted_b = wanted_a if analysis.deduplicating else np.zeros(retained.size_b, bool)
    wanted_a[rows_a], wanted_b[rows_b] = True, True
    themselves = retained.find(rows_a, rows_b)
    kept = np.zeros(len(retained), bool)
    kept[themselves[themselves >= 0]] = True
    for rows, wanted in ((retained.a, wanted_a), (retained.b, wanted_b)):
        around = np.flatnonzero(wanted[rows])
        best = best_few(rows[around], scores.weight[around], _BEST_FEW)
        kept[around[best | (scores.probability[around] >= _PLAUSIBLE)]] = True
    return candidates_at(analysis, np.flatnonzero(kept))


def candidates_at(analysis: Analysis, pairs: Ints) -> Candidates:
    a, b, scores = analysis.pairs.a[pairs], analysis.pairs.b[pairs], analysis.scores
    probability = scores.probability[pairs].astype(np.float32)
    return Candidates(a, b, scores.weight[pairs], probability, _grades(analysis, pairs))


def _grades(analysis: Analysis, pairs: Ints) -> Ints:
    """(pairs, fields) each field's level."""
    if not analysis.family.compares_fields:
        return np.empty((len(pairs), 0), np.uint8)
    return analysis.comparisons.patterns[analysis.comparisons.pattern[pairs]]


def _keys(analysis: Analysis, pairs: list[IdPair]) -> Ints:
    return pair_keys(analysis.a, analysis.b, pairs, analysis.deduplicating)


def doubts(analysis: Analysis, ledger: Ledger, cutoffs: Cutoffs | None = None) -> Ints:
    """The unanswered pairs to ask about, those with most at stake first, each as row_a * len(b) + row_b.

    In one table a pair stands for two whole people, or asks whether a record belongs with the rest.
    """
    retained, size, cutoffs = analysis.pairs, len(analysis.b), cutoffs or analysis.cutoffs
    undecided, splits = analysis.ranking.undecided(cutoffs), np.empty(0, np.int64)
    _, *answered = present_statuses(ledger, analysis.a, analysis.b, analysis.spec.cardinality)
    ruled, decided = analysis.ranking.ruled, np.ones(1, np.int64)  # the pairs that one answer decides
    held = ruled.asked if ruled else splits
    if analysis.deduplicating:
        cluster, ends = clusters_now(analysis, cutoffs), (answered[0], answered[1])
        held = held[cluster[held // size] != cluster[held % size]]
        undecided = merge_questions(analysis.ranking, undecided, cluster, ends)
        a, b = split_questions(analysis.ranking, cluster, ends)
        splits = a * size + b
        sizes = np.bincount(cluster)[cluster]
        decided = sizes[retained.a[undecided]] * sizes[retained.b[undecided]]
    doubt = 0.5 - np.abs(analysis.scores.probability[undecided] - 0.5)
    undecided = undecided[np.argsort(-doubt * decided, kind="stable")]
    keys = np.append(retained.a[undecided].astype(np.int64) * size + retained.b[undecided], splits)
    keys = np.append(keys, held[~among(held, keys)])
    return keys[~among(keys, answered[0] * size + answered[1])]


def drawn_and_unread(analysis: Analysis, ledger: Ledger) -> Ints:
    """The pairs of every kind of sample that wait in the queue."""
    return np.concatenate(_samples(analysis, ledger)[:2])


def review_queue(analysis: Analysis, ledger: Ledger) -> Queue:
    first, drawn, at_random = _samples(analysis, ledger)
    keys = mix(drawn, doubts(analysis, ledger))
    keys = np.append(first, keys[~among(keys, first)])[:MAX_QUEUE]
    return Queue(*np.divmod(keys, len(analysis.b)), among(keys, at_random))


def _samples(analysis: Analysis, ledger: Ledger) -> tuple[Ints, Ints, Ints]:
    """The unread pairs that go first, those that are mixed with the doubts, and all that are random."""

    def unread(pairs: list[IdPair]) -> Ints:
        return _keys(analysis, [pair for pair in dict.fromkeys(pairs) if not ledger.labels(pair)])

    rounds = rounds_of(analysis)
    draws = [draw for one in rounds for draw in one.draws]
    drawn = [(draw.id_a, draw.id_b) for draw in draws]
    at_random = [pair for pair, draw in zip(drawn, draws, strict=True) if draw.reason == RANDOM]
    banded = [pair for test in band_tests(ledger) if test.decision is None for pair in test.sample.pairs]
    awaited = rounds[: max((at + 1 for at, one in enumerate(rounds) if one.for_estimate), default=0)]
    urgent = [(draw.id_a, draw.id_b) for one in awaited for draw in one.draws if draw.reason == RANDOM]
    asked = [pairs[0] for pairs in waiting_questions(record_rounds(analysis), ledger)]
    return unread(urgent + asked), unread(banded + drawn), _keys(analysis, banded + at_random + asked)
