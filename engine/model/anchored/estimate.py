"""EM for the anchored model, without labels and by Winkler's equation 9."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.compare.labels import Labels
from engine.model.anchored.classes import (
    FEWEST_PAIRS,
    MATCH,
    ExpectedCounts,
    Parameters,
    Problem,
    maximise,
    smoothed_m,
    start,
    with_m,
)
from engine.model.anchored.constrained_restart import demoted, found_housemates, maximise_guarded
from engine.model.anchored.e_step import Pairs, Stage, Survey, survey
from engine.model.fit import StopReason
from engine.progress import Progress, silent
from engine.threads import attended

_FIRST_STAGES = (3, 8)  # iterations; short, since what is settled changes quickly at first
_TOLERANCE = 1e-4
_SURVEY_TOLERANCE = 1e-3  # for the step after a survey, which also takes in the pairs that were settled
# A label drawn from the hopeless pairs stands for thousands, and one slip there would swamp the rest.
_MOST_STOOD_FOR = 8.0  # times the matches for each labelled match

_Step = Callable[
    [ExpectedCounts, Parameters], Parameters
]  # an M-step, from counts and the parameters before it


@dataclass(frozen=True, eq=False)
class AnchoredEstimate:
    parameters: Parameters
    iterations: int
    stop_reason: StopReason


def estimate_unlabelled(problem: Problem, pairs: Pairs, limit: int, progress: Progress) -> AnchoredEstimate:
    if not len(problem.comparisons):
        nothing = ExpectedCounts(np.zeros((3, len(problem.comparisons.counts))), 0.0)
        return AnchoredEstimate(maximise(problem, nothing, start(problem)), 0, "nothing to fit")
    free = _in_stages(problem, pairs, partial(maximise, problem), start(problem), limit, progress)
    if not found_housemates(problem, free.parameters):
        return free
    step, restart = partial(maximise_guarded, problem), demoted(problem, free.parameters)
    held = _in_stages(problem, pairs, step, restart, limit, progress)
    # One free step lets m describe the matches that were found; more would let it drift again.
    surveyed = attended("Fitting the model", progress, survey, problem, pairs, held.parameters)
    return replace(held, parameters=maximise(problem, surveyed.counts, held.parameters))


def _in_stages(
    problem: Problem, pairs: Pairs, step: _Step, parameters: Parameters, limit: int, progress: Progress
) -> AnchoredEstimate:
    spent, lengths = 0, iter(_FIRST_STAGES)
    while spent < limit:
        surveyed = attended("Fitting the model", progress, survey, problem, pairs, parameters)
        parameters, spent = step(surveyed.counts, parameters), spent + 1
        length = min(next(lengths, limit), limit - spent)
        run = _iterate(Stage(problem, pairs, surveyed), step, parameters, length, progress)
        parameters, spent = run.parameters, spent + run.iterations
        if run.stop_reason == "converged" and _change(surveyed.parameters, parameters) < _SURVEY_TOLERANCE:
            return AnchoredEstimate(parameters, spent, "converged")
    return AnchoredEstimate(parameters, spent, "iteration limit")


@dataclass(frozen=True, eq=False)
class Teaching:
    """Labelled matches as equation 9 counts them."""

    level_counts: Floats  # (L,) each times the pairs that it stands for
    pairs: float
    typical: float  # what one of them stands for

    def m(self, problem: Problem, expected: Floats, label_weight: float) -> Floats:
        """`expected` holds the E-step's matches at each level. The smoothing is one match of each kind."""
        counts = (1 - label_weight) * expected + label_weight * self.level_counts
        return smoothed_m(problem, counts, 1 - label_weight + label_weight * self.typical)

    def share(self, matches: float, label_weight: float) -> float:
        carried = label_weight * self.pairs
        return carried / (carried + (1 - label_weight) * matches) if carried else 0.0


def teaching(problem: Problem, labels: Labels, matches: float) -> Teaching:
    labelled = labels.where(labels.is_match)
    design_weight = np.minimum(
        labelled.design_weight, max(_MOST_STOOD_FOR * matches / max(len(labelled), 1), 1)
    )
    level_counts = design_weight @ problem.levels.in_pattern[problem.comparisons.pattern[labelled.pair]]
    pairs = float(design_weight.sum())
    return Teaching(level_counts, pairs, float(design_weight @ design_weight) / pairs if pairs else 1.0)


def estimate_labelled(
    problem: Problem,
    pairs: Pairs,
    surveyed: Survey,
    taught: Teaching,
    label_weight: float,
    limit: int,
) -> AnchoredEstimate:
    """Labels train m alone. The nonmatches are anchored to all the pairs, which no sample can improve on."""

    def step(counts: ExpectedCounts, earlier: Parameters) -> Parameters:
        m = taught.m(problem, counts.by_pattern[MATCH] @ problem.levels.in_pattern, label_weight)
        sizes = np.append(max(counts.by_pattern[MATCH].sum(), FEWEST_PAIRS), earlier.sizes[1:])
        return replace(with_m(earlier, m), sizes=sizes)

    if surveyed.parameters.guarded:
        return AnchoredEstimate(step(surveyed.counts, surveyed.parameters), 1, "converged")
    return _iterate(Stage(problem, pairs, surveyed), step, surveyed.parameters, limit, silent)


def _iterate(
    stage: Stage,
    step: _Step,
    parameters: Parameters,
    limit: int,
    progress: Progress,
) -> AnchoredEstimate:
    for spent in range(limit):
        progress("Fitting the model", None)
        before, parameters = parameters, step(stage.expect(parameters), parameters)
        if _change(before, parameters) < _TOLERANCE:
            return AnchoredEstimate(parameters, spent + 1, "converged")
    return AnchoredEstimate(parameters, limit, "iteration limit")


def _change(before: Parameters, after: Parameters) -> float:
    matches = abs(after.sizes[MATCH] - before.sizes[MATCH]) / (before.sizes[MATCH] + 1)
    return float(max(np.abs(after.probabilities[MATCH] - before.probabilities[MATCH]).max(), matches))
