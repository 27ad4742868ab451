"""The guided check: the most telling pairs until answers change little, then a random sample of the rest.

It keeps no state of its own. Where it stands follows from the project's rounds, labels and fits, so it can be
left at any point, and labels from anywhere count.
"""

from dataclasses import dataclass

import numpy as np

from engine.decide.sample_interval import FEWEST_ANSWERS
from engine.pipeline.clerical.sampling import draw_sample, outstanding_draws, pairs_for_estimate
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import Analysis, rounds_of, seen_pairs, with_latest_labels
from engine.pipeline.results.decision import REJECTED
from engine.pipeline.results.label_gains import comparable_fits, label_gains
from engine.plural import counted
from engine.progress import Progress, silent
from engine.review.events import IdPair
from engine.review.ids import pair_rows
from engine.review.sampling import RANDOM, Draw
from engine.store.runs import load_scores

ROUND = 10  # answers between two refits
IN_HAND = 3  # further questions, to answer while the model is refitted
FEWEST_QUESTIONS = 2 * ROUND
MOST_QUESTIONS = 10 * ROUND
SAMPLE = 30
_NEGLIGIBLE = 0.01  # of the expected matches


@dataclass(frozen=True)
class Question:
    ids: IdPair
    rows: tuple[int, int]
    is_sampled: bool  # it measures the error rate, and the model does not learn from it


@dataclass(frozen=True)
class CheckRound:
    analysis: Analysis
    questions: tuple[Question, ...]  # none when the check is done
    answered: int  # pairs, by anyone, so far
    effect: str


def is_checked(analysis: Analysis) -> bool:
    """Whether enough random pairs have answers to measure the error rate, or every pair has one."""
    if np.count_nonzero(analysis.answers.drawn_at_random) >= FEWEST_ANSWERS:
        return True
    unanswered = analysis.ranking.is_open.copy()
    unanswered[seen_pairs(analysis)] = False
    return len(analysis.pairs) > 0 and not unanswered.any()


def uses_saved_model(analysis: Analysis) -> bool:
    """Its weights may have been published, so a check only measures them, unless more is asked for."""
    return analysis.state.fitted_on is not None


def next_round(analysis: Analysis, progress: Progress = silent, at_least: int = 0) -> CheckRound:
    """Learn from the answers so far, and hand out what to ask next.

    `at_least` asks for telling questions until that many pairs are answered, even after the sample.
    """
    analysis = with_latest_labels(analysis)
    answered = len(seen_pairs(analysis))
    # A refit would learn the sample's answers, and then they would be no fair test of it.
    is_sampling = is_checked(analysis) or any(one.for_estimate for one in rounds_of(analysis))
    is_sampling |= uses_saved_model(analysis)
    is_learning = at_least > 0 or not is_sampling
    if is_learning and np.sum(analysis.labels.pair >= 0) != analysis.fit.label_count:
        analysis = refit(analysis, analysis.spec.model, progress)
    waiting = [one for one in _waiting(analysis) if one.reason != REJECTED]
    if answered < at_least or not (is_sampling or _has_settled(analysis, answered)):
        draws = waiting[: ROUND + IN_HAND]
        draws += draw_sample(analysis, ROUND + IN_HAND - len(draws), random_share=0)
    else:  # those in hand are seen through, so that none is left in the clerks' queue
        draws = waiting if is_learning and len(waiting) <= IN_HAND else []
    if is_learning and not draws and with_latest_labels(analysis) is not analysis:
        return next_round(analysis, progress, at_least)  # the last answers came during the refit
    is_sampled = not draws
    if is_sampled and is_checked(analysis):
        draws = _waiting_sample(analysis)
    elif is_sampled:
        wanted = SAMPLE - int(analysis.answers.drawn_at_random.sum())
        # A pair that got "unsure" is replaced, but only once.
        drawn = sum(len(one.draws) for one in rounds_of(analysis) if one.for_estimate)
        draws = pairs_for_estimate(analysis, wanted) if drawn < 2 * SAMPLE else _waiting_sample(analysis)
    ids = [(one.id_a, one.id_b) for one in draws]
    rows = zip(*pair_rows(analysis.a, analysis.b, ids, analysis.deduplicating), strict=True)
    questions = (Question(two, (int(a), int(b)), is_sampled) for two, (a, b) in zip(ids, rows, strict=True))
    return CheckRound(analysis, tuple(questions), answered, effect_of_answers(analysis))


def effect_of_answers(analysis: Analysis) -> str:
    """What the labels that the fit has seen did to the pairs that nobody has labelled."""
    fits, labels = comparable_fits(analysis), analysis.fit.label_count
    if not fits or min(fits) >= labels:
        return ""
    is_open = analysis.ranking.is_open
    before = load_scores(analysis.project, fits[min(fits)]).probability[is_open] > 0.5
    now = analysis.scores.probability[is_open] > 0.5
    gained, lost = int(np.sum(now & ~before)), int(np.sum(before & ~now))
    answers = counted(labels - min(fits), "answer")
    if not gained + lost:
        return f"The model has learnt from {answers}, and changed its mind on no other pair."
    moves = (
        f"{counted(gained, 'more pair')} likely to match" * bool(gained),
        f"{counted(lost, 'pair')} no longer likely to match" * bool(lost),
    )
    return f"Beyond the pairs of its {answers}, the model now finds {', and '.join(filter(None, moves))}."


def _waiting(analysis: Analysis) -> list[Draw]:
    """Pairs that were handed out before, unless a later answer has settled them."""
    draws = outstanding_draws(analysis)
    rows = pair_rows(analysis.a, analysis.b, [(one.id_a, one.id_b) for one in draws], analysis.deduplicating)
    is_open = analysis.ranking.is_open[analysis.pairs.find(*rows)]
    return [draw for draw, still in zip(draws, is_open, strict=True) if still]


def _waiting_sample(analysis: Analysis) -> list[Draw]:
    return [one for one in outstanding_draws(analysis) if one.reason == RANDOM][:SAMPLE]


def _has_settled(analysis: Analysis, answered: int) -> bool:
    """Whether the last two rounds moved next to nothing.

    While the model itself expects many wrong guesses, it is given half of the most questions to move.
    """
    if answered >= MOST_QUESTIONS:
        return True
    negligible = max(_NEGLIGIBLE * analysis.ranking.expected_matches, 1)
    probability = analysis.scores.probability[analysis.ranking.is_open]
    in_doubt = np.minimum(probability, 1 - probability).sum() > 5 * negligible
    gains = label_gains(analysis, FEWEST_QUESTIONS)
    return bool(gains) and gains[0].changed <= negligible and not (in_doubt and answered < MOST_QUESTIONS / 2)
