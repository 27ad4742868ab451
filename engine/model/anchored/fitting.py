"""Fitting the anchored model, which sees no labels."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.compare.comparisons import Comparisons
from engine.compare.excerpts import GroupSample
from engine.em import EMRun
from engine.model.anchored.background import FileSizes, find_background, person_shares
from engine.model.anchored.e_step import pairs_of_people
from engine.model.anchored.estimate import estimate
from engine.model.anchored.housemates import fit_cohesion, housemates_factor
from engine.model.anchored.levels import levels_of
from engine.model.anchored.m_step import start
from engine.model.anchored.narrowing import in_play, narrowed
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.partition import EWENS, PersonSizes, ewens_sizes
from engine.model.anchored.people import fit_sizes
from engine.model.anchored.problem import Parameters, Problem
from engine.model.anchored.rarity import Commonness, find_commonness
from engine.model.anchored.scoring import (
    AnchoredModel,
    competing_as,
    holders_of,
    pairs_of,
    remembered_pairs,
    unopposed_gain,
)
from engine.model.anchored.settings import Settings
from engine.model.fit import FieldFit, Fit
from engine.model.households.cohesion import Cohesion
from engine.model.one_to_one.across_sources import SourceOdds, fit_source_odds
from engine.model.saving import encode_parameters
from engine.progress import Progress
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec
from engine.threads import attended

_HOUSEHOLDS = "Linking the households"
_HOUSEHOLD_ROUNDS = 3
_LITTLE_MOVED = 0.03  # of the matches


def prepare(
    compared: Comparisons, model: ModelSpec, cardinality: Cardinality, files: FileSizes, settings: Settings
) -> tuple[Problem, Commonness, Pairs]:
    """All that is settled before EM."""
    levels = levels_of(compared)
    background = find_background(compared, levels, files, settings)
    problem = Problem(
        compared, levels, background, model, competing_as(compared, model, cardinality), settings
    )
    copies = background.copy_probability(levels)
    sampled = (compared.weight_a, compared.weight_b) if isinstance(compared, GroupSample) else None
    weight = np.concatenate(sampled or (np.ones(compared.size_a), np.ones(compared.size_b)))
    weight, people = weight[: compared.size_a if compared.deduplicating else None], None
    if problem.counts_people:
        share = person_shares(compared, copies)[0]
        weight, people = weight * share, share[compared.a] * share[compared.b]
    holders = holders_of(problem, copies)
    commonness = find_commonness(compared, levels, background, holders, weight, settings)
    pairs = remembered_pairs(problem, commonness, lambda: pairs_of(problem, commonness, holders))
    return problem, commonness, replace(pairs, people=people)


def fit_anchored(
    compared: Comparisons,
    model: ModelSpec,
    cardinality: Cardinality,
    files: FileSizes,
    settings: Settings,
    progress: Progress,
) -> Fit:
    problem, commonness, pairs = attended(
        "Fitting the model", progress, prepare, compared, model, cardinality, files, settings
    )
    counts = pairs_of_people(problem, pairs)
    run = estimate(problem, pairs, counts, start(problem), model.iterations, progress)
    problem, pairs = attended("Fitting the model", progress, _in_play, problem, pairs, run.parameters)
    run, source_odds, cohesion = _with_households(problem, pairs, counts, run, progress)
    found = run.parameters
    sizes = attended("Counting the people", progress, _person_sizes, problem, pairs, found)
    fitted = AnchoredModel(settings, problem.background, commonness, found, cohesion, source_odds, sizes)
    return Fit(
        model=model,
        fields=_field_fits(problem, found),
        class_sizes=_class_sizes(problem, pairs, found),
        prior_log_odds=fitted.prior_log_odds,
        unopposed_gain=unopposed_gain(fitted, problem),
        stop_reason=run.stop_reason,
        iterations=run.iterations,
        objective=run.objective,
        parameters=encode_parameters(fitted),
    )


def _in_play(problem: Problem, pairs: Pairs, parameters: Parameters) -> tuple[Problem, Pairs]:
    return narrowed(problem, pairs, in_play(problem, pairs, parameters))[1:]


def _with_households(
    problem: Problem, pairs: Pairs, counts: Floats, run: EMRun[Parameters], progress: Progress
) -> tuple[EMRun[Parameters], SourceOdds | None, dict[str, Cohesion]]:
    """Where housemates find many more matches than people's own fields do, m learns from those too."""

    def priors(known: Pairs, parameters: Parameters) -> tuple[SourceOdds | None, dict[str, Cohesion]]:
        odds = attended("Comparing the sources", progress, _source_odds, problem, known, parameters)
        return odds, attended(_HOUSEHOLDS, progress, fit_cohesion, problem, pairs, parameters, odds)

    odds, cohesion = priors(pairs, run.parameters)
    for _ in range(_HOUSEHOLD_ROUNDS if cohesion and run.stop_reason == "converged" else 0):
        before, left = run.parameters, problem.model.iterations - run.iterations
        factor = attended(_HOUSEHOLDS, progress, housemates_factor, problem, pairs, before, odds, cohesion)
        housed = replace(pairs, housemates=factor)
        more = estimate(problem, housed, counts, before, min(left, 4), progress)
        if abs(more.parameters.cases / before.cases - 1) < _LITTLE_MOVED:
            break
        run = replace(run, parameters=more.parameters, iterations=run.iterations + more.iterations)
        odds, cohesion = priors(housed, run.parameters)
    return run, odds, cohesion


def _design_weights(compared: Comparisons) -> Floats:
    """How many of one table's records each stands for."""
    return compared.weight_a if isinstance(compared, GroupSample) else np.ones(compared.size_a)


def _source_odds(problem: Problem, pairs: Pairs, parameters: Parameters) -> SourceOdds | None:
    compared = problem.comparisons
    if compared.sources is None or not problem.model.rivals:
        return None
    odds, prior = pairs.odds(problem, parameters)[0], problem.prior_odds(parameters.cases)
    odds = odds if pairs.housemates is None else odds * pairs.housemates
    cases = np.ones(len(compared)) if pairs.people is None else np.minimum(2 * np.sqrt(pairs.people), 1)
    weight = _design_weights(compared)
    return fit_source_odds(compared.sources, compared.a, compared.b, odds, cases, prior, weight)


def _person_sizes(problem: Problem, pairs: Pairs, parameters: Parameters) -> PersonSizes:
    """Among several sources, how many people each two share says as much."""
    compared, settings = problem.comparisons, problem.settings
    if not (problem.counts_people and settings.person_sizes) or compared.sources is not None:
        return EWENS
    odds, related = pairs.odds(problem, parameters)
    weight = _design_weights(compared)
    records, copying = problem.background.files.size_a, problem.prior_odds(parameters.cases)
    start = ewens_sizes(records, copying, settings.prior_people)
    return fit_sizes(compared, np.log(np.maximum(odds, 1e-30)), related, weight, start, settings)


def _field_fits(problem: Problem, parameters: Parameters) -> tuple[FieldFit, ...]:
    """The classes that share a household are reported together, as the paper's third class."""
    columns = [parameters.m, parameters.u, np.log(parameters.m / parameters.u)]
    if household := _household_classes(problem):
        columns.append(np.average(parameters.related[household], 0, parameters.sizes[household]))
    names = (field.name for field in problem.comparisons.fields)
    return tuple(map(FieldFit, names, *map(problem.levels.by_field, columns)))


def _class_sizes(problem: Problem, pairs: Pairs, parameters: Parameters) -> dict[str, float]:
    """In pairs of records."""
    compared, all_pairs = problem.comparisons, problem.background.files.all_pairs
    sizes = {"match": parameters.cases}
    if problem.counts_people:
        odds = pairs.odds(problem, parameters)[0]
        weight = compared.design_weight if isinstance(compared, GroupSample) else 1.0
        sizes["match"] = float(np.sum(weight * odds / (1 + odds)))
    if household := _household_classes(problem):
        sizes["household"] = float(parameters.sizes[household].sum() * all_pairs / problem.pairs_of_people)
    return sizes | {"unrelated": max(all_pairs - sum(sizes.values()), 0.0)}


def _household_classes(problem: Problem) -> list[int]:
    return [at for at, one in enumerate(problem.relations) if one.of_household or one.look_alike]
