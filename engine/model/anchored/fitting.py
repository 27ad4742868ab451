"""Fitting the anchored model: without labels first, then with them."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels
from engine.model.anchored import constrained_restart
from engine.model.anchored.classes import MATCH, NEIGHBOURS, Parameters, Problem, pose
from engine.model.anchored.e_step import Pairs, Survey, all_pairs, survey
from engine.model.anchored.estimate import AnchoredEstimate, estimate_labelled, estimate_unlabelled, teaching
from engine.model.anchored.mover_stayer import MoverStayer
from engine.model.anchored.scoring import score
from engine.model.anchored.training_data import Lessons, lessons_from
from engine.model.calibration.correction import Correction
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.fit import FieldFit, Fit, HeldOutLoss, Scores, Unlabelled
from engine.model.pruning import without_hope_for_the_rest
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec
from engine.threads import attended, together

_surveys: WeakKeyDictionary[Comparisons, tuple[object, Survey]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Trained:
    estimate: AnchoredEstimate
    correction: Correction | None = None
    label_share: float = 0.0


def fit_anchored(
    comparisons: Comparisons,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    earlier: Unlabelled | None = None,
    progress: Progress = silent,
) -> tuple[Fit, Scores]:
    """`earlier`, from a fit with the same comparisons and settings but for λ, only saves time."""
    problem = attended("Fitting the model", progress, pose, comparisons, model, cardinality)
    pairs = all_pairs(problem)
    unlabelled = (
        _restored(earlier) if earlier else estimate_unlabelled(problem, pairs, model.iterations, progress)
    )
    training, lessons = labels.where(labels.pair >= 0), None
    if len(training):
        key = earlier and (earlier, msgspec.structs.replace(model, label_weight=None), cardinality)
        surveyed = attended("Fitting the model", progress, _survey_once, problem, pairs, unlabelled, key)
        lessons = lessons_from(problem, surveyed, training)

    def checked(progress: Progress) -> tuple[HeldOutLoss, ...]:
        if lessons is None:
            return ()
        return held_out_losses(training.is_match, lessons.predict, model.label_weight, progress)

    def scored(label_weight: float) -> tuple[_Trained, Scores]:
        trained = _Trained(unlabelled)
        if lessons is not None and label_weight:
            trained = _train(lessons, pairs, label_weight, model.iterations)
        return trained, score(problem, pairs.graph, trained.estimate.parameters, labels, trained.correction)

    if model.label_weight is None:
        held_out = checked(progress)
        label_weight = label_weight_to_use(held_out, None)
        trained, scores = attended("Scoring the pairs", progress, scored, label_weight)
    else:
        label_weight = model.label_weight
        held_out, (trained, scores) = together(
            "Scoring the pairs", progress, lambda: checked(silent), lambda: scored(label_weight)
        )
    if comparisons.pruned:
        scores = without_hope_for_the_rest(scores)
    estimate = trained.estimate
    fit = Fit(
        model=model,
        fields=_field_fits(problem, estimate.parameters),
        class_sizes=_class_sizes(problem, estimate.parameters),
        prior_log_odds=scores.prior_log_odds,
        stop_reason=estimate.stop_reason,
        iterations=estimate.iterations,
        label_weight=label_weight,
        label_count=len(training),
        label_share=trained.label_share,
        held_out=held_out,
        warnings=(constrained_restart.WARNING,) if estimate.parameters.guarded and not label_weight else (),
        unlabelled=_kept(unlabelled),
    )
    return fit, scores


def _survey_once(problem: Problem, pairs: Pairs, unlabelled: AnchoredEstimate, key: object) -> Survey:
    """Kept under `key`, if any: it depends on neither the labels nor λ, and is a third of a refit's work."""
    if key is None:
        return survey(problem, pairs, unlabelled.parameters)
    known = _surveys.get(problem.comparisons)
    if known is None or known[0] != key:
        known = _surveys[problem.comparisons] = key, survey(problem, pairs, unlabelled.parameters)
    return known[1]


def _train(lessons: Lessons, pairs: Pairs, label_weight: float, iterations: int) -> _Trained:
    problem, before = lessons.problem, lessons.surveyed.parameters
    taught = teaching(problem, lessons.labels, before.sizes[MATCH])
    estimate = estimate_labelled(problem, pairs, lessons.surveyed, taught, label_weight, iterations)
    weights = estimate.parameters.weights
    correction = lessons.correction(lessons.cases, weights, label_weight)
    moved = np.append(weights - before.weights, np.zeros(4))
    correction = replace(correction, coefficients=correction.coefficients - moved)
    return _Trained(estimate, correction, float(taught.share(before.sizes[MATCH], label_weight)))


def _kept(estimate: AnchoredEstimate) -> Unlabelled:
    found = estimate.parameters
    return Unlabelled(
        found.probabilities.tolist(),
        found.u.tolist(),
        found.sizes.tolist(),
        found.moves.shares.tolist(),
        found.moves.log_ratios.tolist(),
        found.ties.tolist(),
        float(found.leftover),
        estimate.stop_reason,
        estimate.iterations,
    )


def _restored(kept: Unlabelled) -> AnchoredEstimate:
    moves = MoverStayer(np.array(kept.move_shares), np.array(kept.move_log_ratios))
    parameters = Parameters(
        np.array(kept.probabilities),
        np.array(kept.u),
        np.array(kept.sizes),
        moves,
        np.array(kept.ties),
        kept.leftover,
    )
    return AnchoredEstimate(parameters, kept.iterations, kept.stop_reason)


def _field_fits(problem: Problem, parameters: Parameters) -> tuple[FieldFit, ...]:
    """Families and neighbours are reported together, as the paper's third class."""
    columns = [parameters.probabilities[MATCH], parameters.u, parameters.weights]
    if problem.households:
        columns.append(
            np.average(parameters.probabilities[NEIGHBOURS:], 0, parameters.sizes[NEIGHBOURS:] + 1e-9)
        )
    names = (field.name for field in problem.comparisons.fields)
    return tuple(map(FieldFit, names, *map(problem.levels.by_field, columns)))


def _class_sizes(problem: Problem, parameters: Parameters) -> dict[str, float]:
    sizes = {"match": float(parameters.sizes[MATCH])}
    if problem.households:
        sizes["household"] = float(parameters.sizes[NEIGHBOURS:].sum())
    return sizes | {"unrelated": max(problem.comparisons.all_pairs - sum(sizes.values()), 0.0)}
