"""Fitting the anchored model: without labels first, then with them."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from engine.compare.comparisons import Comparisons
from engine.em import EMRun
from engine.model.anchored.e_step import FullEStep, Pairs, full_e_step
from engine.model.anchored.estimate import estimate_labelled, estimate_unlabelled, labelled_matches
from engine.model.anchored.housemates import fit_cohesion, housemates_factor
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.anchored.scoring import AnchoredModel
from engine.model.anchored.training_data import TrainingData, training_data
from engine.model.calibration.correction import Correction
from engine.model.calibration.cross_validate import held_out_losses, label_weight_to_use
from engine.model.family import ModelInput
from engine.model.fit import FieldFit, Fit, HeldOutLoss
from engine.model.one_to_one.across_sources import SourceOdds, SourceRivals, fit_source_odds
from engine.model.saving import decode_parameters, encode_parameters
from engine.progress import Progress
from engine.spec.model import ModelSpec
from engine.threads import attended

_e_steps: WeakKeyDictionary[Comparisons, tuple[object, FullEStep]] = WeakKeyDictionary()


def fit_anchored(
    problem: Problem,
    pairs: Pairs,
    data: ModelInput,
    model: ModelSpec,
    earlier: Fit | None,
    progress: Progress,
) -> Fit:
    """`earlier` has the same comparisons and settings, but for λ."""
    run = unlabelled = (
        decode_parameters(earlier.unlabelled, EMRun[Parameters])
        if earlier
        else estimate_unlabelled(problem, pairs, model.iterations, progress)
    )
    cohesion = (
        decode_parameters(earlier.parameters, AnchoredModel).cohesion
        if earlier
        else attended("Linking the households", progress, fit_cohesion, problem, pairs, run.parameters)
    )
    source_odds = (
        decode_parameters(earlier.parameters, AnchoredModel).source_odds
        if earlier
        else attended("Comparing the sources", progress, _source_odds, problem, pairs, run.parameters, model)
    )
    unlabelled_model = AnchoredModel(problem.files, run.parameters, None, cohesion, source_odds)
    labels, correction, label_share = data.labels.where(data.labels.pair >= 0), None, 0.0
    held_out: tuple[HeldOutLoss, ...] = ()
    if len(labels):
        key = earlier and (
            bytes(earlier.unlabelled),
            msgspec.structs.replace(model, label_weight=None),
            problem.cardinality,
        )
        full = attended("Fitting the model", progress, _e_step_once, problem, pairs, unlabelled_model, key)
        training = training_data(problem, full, labels, data.values)
        held_out = held_out_losses(labels.is_match, training.predict, model.label_weight, progress)
    label_weight = label_weight_to_use(held_out, model.label_weight)
    if len(labels) and label_weight:
        run, correction, label_share = attended(
            "Fitting the model", progress, _train, training, label_weight, model.iterations
        )
    fitted = replace(unlabelled_model, parameters=run.parameters, correction=correction)
    return Fit(
        model=model,
        fields=_field_fits(problem, run.parameters),
        class_sizes=_class_sizes(problem, run.parameters),
        prior_log_odds=fitted.prior_log_odds,
        stop_reason=run.stop_reason,
        iterations=run.iterations,
        label_weight=label_weight,
        label_count=len(labels),
        label_share=label_share,
        held_out=held_out,
        unlabelled=encode_parameters(unlabelled),
        parameters=encode_parameters(fitted),
    )


def _source_odds(
    problem: Problem, pairs: Pairs, parameters: Parameters, model: ModelSpec
) -> SourceOdds | None:
    compared = problem.comparisons
    if compared.sources is None or not model.rivals:
        return None
    full, matches = full_e_step(problem, pairs, parameters), parameters.sizes[MATCH]
    cases = np.ones(len(compared)) if full.pairs.cases is None else full.pairs.cases
    prior = matches / problem.free_pairs(matches)
    return fit_source_odds(compared.sources, compared.a, compared.b, full.odds, cases, prior)


def _e_step_once(problem: Problem, pairs: Pairs, model: AnchoredModel, key: object) -> FullEStep:
    """Kept under `key`, if any: it depends on neither the labels nor λ, and is a third of a refit's work."""
    known = _e_steps.get(problem.comparisons)
    if known is not None and known[0] == key:
        return known[1]
    parameters, compared = model.parameters, problem.comparisons
    factor = housemates_factor(problem, pairs, parameters, model.cohesion)
    if model.source_odds is not None and compared.sources is not None:  # so that labels do not learn it again
        factor = model.source_odds.of_pairs(compared.sources, compared.a, compared.b)
        odds = full_e_step(problem, pairs, parameters).odds * factor
        factor *= np.maximum(SourceRivals(compared.sources, compared.a, compared.b).factor(odds), 1e-30)
    full = full_e_step(problem, replace(pairs, housemates=factor), parameters)
    if key is not None:
        _e_steps[problem.comparisons] = key, full
    return full


def _train(
    training: TrainingData, label_weight: float, iterations: int
) -> tuple[EMRun[Parameters], Correction, float]:
    """The labelled fit, its correction, and the share of it that the labels carry."""
    problem, before = training.problem, training.full.parameters
    labelled = labelled_matches(problem, training.labels, before.sizes[MATCH])
    estimate = estimate_labelled(problem, training.full, labelled, label_weight, iterations)
    weights = estimate.parameters.weights
    correction = training.correction(training.cases, weights, label_weight)
    moved = np.append(weights - before.weights, np.zeros(4))
    correction = replace(correction, coefficients=correction.coefficients - moved)
    return estimate, correction, float(labelled.share(before.sizes[MATCH], label_weight))


def _field_fits(problem: Problem, parameters: Parameters) -> tuple[FieldFit, ...]:
    """The classes that share a household are reported together, as the paper's third class."""
    columns = [parameters.probabilities[MATCH], parameters.u, parameters.weights]
    if household := _household_classes(problem):
        columns.append(np.average(parameters.probabilities[household], 0, parameters.sizes[household]))
    names = (field.name for field in problem.comparisons.fields)
    return tuple(map(FieldFit, names, *map(problem.levels.by_field, columns)))


def _class_sizes(problem: Problem, parameters: Parameters) -> dict[str, float]:
    sizes = {"match": parameters.matches}
    if household := _household_classes(problem):
        sizes["household"] = float(parameters.sizes[household].sum())
    return sizes | {"unrelated": max(problem.comparisons.all_pairs - sum(sizes.values()), 0.0)}


def _household_classes(problem: Problem) -> list[int]:
    return [at for at, one in enumerate(problem.classes, 1) if one.of_household or one.look_alike]
