"""Score: each pair's weight. A large linkage then drops its hopeless pairs."""

from dataclasses import dataclass, replace

from engine.arrays import Ints
from engine.compare.pair_list import PairList
from engine.model.families import family_of
from engine.model.fit import Fit, Scores
from engine.model.rescoring import rescore
from engine.model.train import score_and_prune
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.stages.compare import Compared
from engine.pipeline.linking.stages.fit import Fitted
from engine.pipeline.project.analysis import Answers
from engine.threads import attended
from engine.workers import Workers

_STAGE = "Scoring the pairs"


@dataclass(frozen=True, eq=False)
class Scored:
    """The retained pairs with their weights, and the labels among them."""

    pairs: PairList
    fit: Fit
    scores: Scores
    answers: Answers
    was_at: Ints | None  # as in `Compared`


def score(plan: Plan, compared: Compared, fitted: Fitted, workers: Workers) -> Scored:
    fit, data = fitted.fit, fitted.data
    if plan.addition:  # only where the delivery reaches
        changes = plan.addition.before.scores, compared.was_at, compared.disturbed
        scores = attended(_STAGE, workers.progress, rescore, fit, data, *changes)
    elif compared.model:
        scores = attended(_STAGE, workers.progress, family_of(fit).score, fit, data)
    else:
        data, fit, scores = score_and_prune(fit, data)
    return Scored(data.pairs, fit, scores, replace(fitted.answers, labels=data.labels), compared.was_at)
