"""Fitting the anchored model, which sees no labels."""

import numpy as np

from engine.model.anchored.e_step import Pairs, full_e_step
from engine.model.anchored.estimate import estimate_unlabelled
from engine.model.anchored.housemates import fit_cohesion
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.anchored.scoring import AnchoredModel, unopposed_gain
from engine.model.fit import FieldFit, Fit
from engine.model.one_to_one.across_sources import SourceOdds, fit_source_odds
from engine.model.saving import encode_parameters
from engine.progress import Progress
from engine.spec.model import ModelSpec
from engine.threads import attended


def fit_anchored(problem: Problem, pairs: Pairs, model: ModelSpec, progress: Progress) -> Fit:
    run = estimate_unlabelled(problem, pairs, model.iterations, progress)
    found = run.parameters
    fitted = AnchoredModel(
        problem.files,
        found,
        attended("Linking the households", progress, fit_cohesion, problem, pairs, found),
        attended("Comparing the sources", progress, _source_odds, problem, pairs, found, model),
    )
    return Fit(
        model=model,
        fields=_field_fits(problem, found),
        class_sizes=_class_sizes(problem, found),
        prior_log_odds=fitted.prior_log_odds,
        unopposed_gain=unopposed_gain(fitted, problem),
        stop_reason=run.stop_reason,
        iterations=run.iterations,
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
