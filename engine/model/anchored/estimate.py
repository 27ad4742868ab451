"""EM for the anchored model, without labels and by Winkler's equation 9."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.compare.labels import Labels
from engine.em import EMRun, EMSteps, run_em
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
from engine.model.anchored.constrained_restart import demoted, found_housemates, maximise_constrained
from engine.model.anchored.e_step import FullEStep, Pairs, Stage, full_e_step
from engine.progress import Progress
from engine.threads import attended

_FIRST_STAGES = (3, 8)  # iterations; short, since what is settled changes quickly at first
_TOLERANCE = 1e-4
_STAGE_TOLERANCE = 1e-3  # across a stage, whose first step also takes in the pairs that were settled
# A label drawn from the hopeless pairs stands for thousands, and one slip there would swamp the rest.
_LARGEST_DESIGN_WEIGHT = 8.0  # times the matches for each labelled match

_MStep = Callable[
    [ExpectedCounts, Parameters], Parameters
]  # an M-step, from counts and the parameters before it


def estimate_unlabelled(problem: Problem, pairs: Pairs, limit: int, progress: Progress) -> EMRun[Parameters]:
    if not len(problem.comparisons):
        nothing = ExpectedCounts(np.zeros((3, len(problem.comparisons.counts))), 0.0)
        return EMRun(maximise(problem, nothing, start(problem)), 0, "nothing to fit")
    free = _in_stages(problem, pairs, partial(maximise, problem), start(problem), limit, progress)
    if not found_housemates(problem, free.parameters):
        return free
    step, restart = partial(maximise_constrained, problem), demoted(problem, free.parameters)
    held = _in_stages(problem, pairs, step, restart, limit, progress)
    # One free step lets m describe the matches that were found; more would let it drift again.
    full = attended("Fitting the model", progress, full_e_step, problem, pairs, held.parameters)
    return replace(held, parameters=maximise(problem, full.counts, held.parameters))


@dataclass(frozen=True, eq=False)
class _AnchoredSteps(EMSteps[Parameters, ExpectedCounts]):
    stage: Stage
    maximise: _MStep
    tolerance = _TOLERANCE

    def e_step(self, parameters: Parameters) -> ExpectedCounts:
        return self.stage.expect(parameters)

    def m_step(self, expected: ExpectedCounts, earlier: Parameters) -> Parameters:
        return self.maximise(expected, earlier)

    def change(self, before: Parameters, after: Parameters) -> float:
        matches = abs(after.sizes[MATCH] - before.sizes[MATCH]) / (before.sizes[MATCH] + 1)
        return float(max(np.abs(after.probabilities[MATCH] - before.probabilities[MATCH]).max(), matches))


def _in_stages(
    problem: Problem, pairs: Pairs, step: _MStep, parameters: Parameters, limit: int, progress: Progress
) -> EMRun[Parameters]:
    """Each stage is an iteration on all the pairs, and then a run of EM on the doubtful ones."""
    spent, lengths = 0, iter(_FIRST_STAGES)
    while spent < limit:
        full = attended("Fitting the model", progress, full_e_step, problem, pairs, parameters)
        steps = _AnchoredSteps(Stage(problem, pairs, full), step)
        length = min(next(lengths, limit), limit - spent - 1)
        run = run_em(steps, step(full.counts, parameters), length, progress)
        parameters, spent = run.parameters, spent + 1 + run.iterations
        if run.stop_reason == "converged" and steps.change(full.parameters, parameters) < _STAGE_TOLERANCE:
            return EMRun(parameters, spent, "converged")
    return EMRun(parameters, spent, "iteration limit")


@dataclass(frozen=True, eq=False)
class LabelledMatches:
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


def labelled_matches(problem: Problem, labels: Labels, matches: float) -> LabelledMatches:
    labelled = labels.where(labels.is_match)
    design_weight = np.minimum(
        labelled.design_weight, max(_LARGEST_DESIGN_WEIGHT * matches / max(len(labelled), 1), 1)
    )
    level_counts = design_weight @ problem.levels.in_pattern[problem.comparisons.pattern[labelled.pair]]
    pairs = float(design_weight.sum())
    return LabelledMatches(
        level_counts, pairs, float(design_weight @ design_weight) / pairs if pairs else 1.0
    )


def estimate_labelled(
    problem: Problem,
    pairs: Pairs,
    full: FullEStep,
    labelled: LabelledMatches,
    label_weight: float,
    limit: int,
) -> EMRun[Parameters]:
    """Labels train m alone. The nonmatches are anchored to all the pairs, which no sample can improve on."""

    def step(counts: ExpectedCounts, earlier: Parameters) -> Parameters:
        # After a constrained restart, fresh counts would let m drift back to the housemates.
        unlabelled = full.counts if earlier.restarted else counts
        m = labelled.m(problem, unlabelled.by_pattern[MATCH] @ problem.levels.in_pattern, label_weight)
        sizes = np.append(max(counts.by_pattern[MATCH].sum(), FEWEST_PAIRS), earlier.sizes[1:])
        return replace(with_m(earlier, m), sizes=sizes)

    return run_em(_AnchoredSteps(Stage(problem, pairs, full), step), full.parameters, limit)
