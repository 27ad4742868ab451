"""What the answered samples say about the error rates, or why they cannot say yet."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.decide.design_rates import PairEstimate, RandomSample, random_labels_needed
from engine.decide.linkage import Cutoffs
from engine.decide.sample_interval import Estimate as Estimate
from engine.decide.sample_interval import SampleProgress as SampleProgress
from engine.decide.sample_interval import figure_or_reason
from engine.decide.unlinked_records import NO_MATCH, UNSURE, RecordSample, unlinked, without_records
from engine.pipeline.project.analysis import Analysis, ledger_of, rounds_of
from engine.pipeline.project.queue import record_rounds
from engine.review.ids import pair_keys
from engine.review.sampling import RANDOM
from engine.store.samples import load_record_rounds

_RECORDS = "unlinked records"
_REFITTED = (
    "The model has been fitted again since unlinked records were sampled, so their answers are no fair test "
    "of it. Sample more unlinked records."
)
_SWAMPED = (
    "A match was found among unlikely pairs, which are too many for this sample of pairs to measure. "
    "More matches may be missed than the model expects."
)


@dataclass(frozen=True, eq=False)
class SampleEstimates:
    """The errors at a pair of cutoffs. A sentence stands in place of an estimate that cannot be given."""

    false_matches: Estimate | str
    missed_matches: Estimate | str  # neither linked nor undecided
    unlinked_matches: Estimate | str  # the undecided too; only from records
    from_records: bool  # and so the missed matches include those lost in blocking
    pairs: SampleProgress
    records: SampleProgress
    random_labels: int  # pairs that the estimates rest on
    disagreements: tuple[str, ...]  # where the model's figure lies outside the interval
    sampled_links: PairEstimate | None

    def labels_needed(self, margin: float) -> int | None:
        """More random pairs that bring the false-match rate's interval within ± `margin`, if it is known."""
        links = self.sampled_links
        return None if links is None else random_labels_needed(links, self.random_labels, margin)


def sample_estimates(analysis: Analysis, cutoffs: Cutoffs) -> SampleEstimates:
    """The estimates from every finished round of sampled pairs and records."""
    (sample, pairs), (answered, records) = _sampled_pairs(analysis), _sampled_records(analysis)
    links, lost = sample.false_matches(cutoffs), None if records.drawn else sample.missed_matches(cutoffs)
    false = figure_or_reason(links.estimate if links else None, pairs, "pairs")
    missed = figure_or_reason(lost.estimate if lost else None, pairs, "pairs")
    if lost and lost.swamped:
        missed = _SWAMPED
    with_undecided = figure_or_reason(None, records, _RECORDS)
    if answered:
        missed, with_undecided = (_from_records(answered, records, cutoffs, every) for every in (False, True))
    elif records.drawn:
        missed = with_undecided
    elif load_record_rounds(analysis.project):
        with_undecided = _REFITTED
        missed, lost = _REFITTED, None
    tally = analysis.ranking.tally(cutoffs)
    disagreements = (
        *_disagreement("false matches", tally.expected_false, false, links),
        *_disagreement("missed matches", tally.expected_missed, missed, lost),
    )
    labels = int(sample.drawn.sum())
    return SampleEstimates(
        false, missed, with_undecided, records.drawn > 0, pairs, records, labels, disagreements, links
    )


def _from_records(
    sample: RecordSample, progress: SampleProgress, cutoffs: Cutoffs, with_undecided: bool
) -> Estimate | str:
    estimate = sample.missed_matches(cutoffs, with_undecided=with_undecided)
    free = unlinked(sample.ranking, cutoffs, sample.side)
    free[sample.rows] = False
    if estimate and not free.any() and not estimate.is_vague:
        return estimate  # every unlinked record was read, however few they are
    if estimate is None and progress.is_finished and not sample.strata[free].all():
        return "The sample was drawn when more records were linked. Sample more unlinked records."
    return figure_or_reason(estimate, progress, _RECORDS)


def _sampled_pairs(analysis: Analysis) -> tuple[RandomSample, SampleProgress]:
    """The random labels of the finished rounds, and the progress of all rounds."""
    ledger, labels, progress, finished = ledger_of(analysis), analysis.labels, SampleProgress(), []
    tables = analysis.a, analysis.b
    for one in rounds_of(analysis):
        drawn = [(draw.id_a, draw.id_b) for draw in one.draws if draw.reason == RANDOM]
        answered = [pair for pair in drawn if ledger.labels(pair)]
        # A pair that a later linkage dropped is never asked, so it must not hold its round up.
        waiting = pair_keys(*tables, list(set(drawn) - set(answered)), analysis.deduplicating)
        asked = np.count_nonzero(analysis.pairs.find(*np.divmod(waiting, len(analysis.b))) >= 0)
        of_round = SampleProgress(len(answered) + int(asked), len(answered))
        progress += of_round
        finished += answered if of_round.is_finished else []
    keys = labels.a.astype(np.int64) * len(analysis.b) + labels.b
    counted = np.isin(keys, pair_keys(*tables, finished, analysis.deduplicating)) & (labels.pair >= 0)
    return replace(analysis.sample, drawn=analysis.sample.drawn & counted), progress


def _sampled_records(analysis: Analysis) -> tuple[RecordSample | None, SampleProgress]:
    """The answers of the finished rounds, and the progress of all rounds."""
    ledger, rounds, progress = ledger_of(analysis), record_rounds(analysis), SampleProgress()
    answers: dict[str, tuple[str | None, bool]] = {}
    for one in rounds:
        read = [question for question in one.questions if not one.unread(question, ledger)]
        of_round = SampleProgress(len(one.questions), len(read))
        progress += of_round
        for question in read if of_round.is_finished else ():
            answers[question.record] = one.match_of(question, ledger), one.is_unsure(question, ledger)
    if not answers:
        return None, progress
    ranking, side = analysis.ranking, rounds[-1].side
    ours, theirs = (analysis.b, analysis.a) if side else (analysis.a, analysis.b)
    rows, partners = ours.rows_of(list(answers)), np.full(len(answers), NO_MATCH)
    matches = [match for match, _ in answers.values()]
    partners[[match is not None for match in matches]] = theirs.rows_of([one for one in matches if one])
    partners[[unsure for _, unsure in answers.values()]] = UNSURE
    # This ranks every pair again, which is too slow for each move of a cutoff.
    blind = ranking.remembered("blind", lambda: without_records(ranking, side, rows), set(answers))
    return RecordSample(ranking, blind, side, rounds[-1].strata, rows, partners), progress


def _disagreement(
    name: str, expected: float, sampled: Estimate | str, pairs: PairEstimate | None
) -> Iterator[str]:
    if isinstance(sampled, Estimate) and not sampled.low <= expected <= sampled.high + 0.5:
        yield (
            f"The model expects {expected:,.0f} {name}, but the random sample puts them between "
            f"{sampled.low:,.0f} and {sampled.high:,.0f}. Trust the sample, and refit with its labels."
        )
    elif pairs and pairs.estimate.low <= expected < pairs.strata.interval()[0]:
        yield (
            f"The model expects {expected:,.0f} {name}, but the random sample suggests more. "
            "That rests on labels that the model strongly doubts: give them a second look."
        )
