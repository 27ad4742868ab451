"""EM for the anchored model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.em import EMRun, EMSteps, run_em
from engine.model.anchored.e_step import Pairs, Stage, full_e_step
from engine.model.anchored.m_step import ExpectedCounts, maximise, start
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.progress import Progress
from engine.threads import attended

_FIRST_STAGES = (3, 8)  # iterations; short, since what is settled changes quickly at first
_LONGEST_STAGE = 30
_SUMMED_EXACTLY = 2_000_000  # pairs; among more, short cycles move no parameter, and are summed only to score
_TOLERANCE = 5e-3  # standard errors; moving on would change less than another draw of the files
_LEAST_ERROR = 0.02  # of the matches: no model is closer to the truth than this, however large the files
_FEW_MATCHES = 10  # with fewer, a standard error is no guide
# Across a stage, whose first step also takes in the pairs that were settled. Much looser, and EM can stop
# on a plateau, where the matches hardly move while the classes of nonmatches still trade pairs.
_STAGE_TOLERANCE = 2e-2

_MStep = Callable[[ExpectedCounts, Parameters], Parameters]  # also given the parameters before it


def estimate_unlabelled(problem: Problem, pairs: Pairs, limit: int, progress: Progress) -> EMRun[Parameters]:
    """Each stage is an iteration on all the pairs, and then a run of EM on the doubtful ones."""
    parameters, spent, lengths = start(problem), 0, iter(_FIRST_STAGES)
    before, longest = parameters, _LONGEST_STAGE
    if not len(problem.comparisons):
        nothing = full_e_step(problem, pairs, parameters).counts
        return EMRun(maximise(problem, nothing, parameters), 0, "nothing to fit")
    cycles = len(problem.comparisons) <= _SUMMED_EXACTLY
    while spent < limit:
        full = attended("Fitting the model", progress, full_e_step, problem, pairs, parameters, cycles)
        steps = _AnchoredSteps(Stage(problem, full), partial(maximise, problem))
        length = min(next(lengths, longest), limit - spent - 1)
        run = run_em(steps, steps.m_step(full.counts, parameters), length, progress)
        parameters, spent = run.parameters, spent + 1 + run.iterations
        moved = steps.change(full.parameters, parameters)
        if moved < _STAGE_TOLERANCE and (run.stop_reason == "converged" or longest < _LONGEST_STAGE):
            return EMRun(parameters, spent, "converged")
        # A stage only approximates the settled pairs. If that overshoots, stages swing back and forth.
        if steps.change(before, parameters) < moved / 2:
            longest = run.iterations // 2
        before = full.parameters
    return EMRun(parameters, spent, "iteration limit")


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
        """The largest move in the matches at any level, in standard errors of a count of all the matches."""
        matches = before.sizes[MATCH]
        old, new = (one.probabilities[MATCH] * one.sizes[MATCH] for one in (before, after))
        return float(np.abs(new - old).max() / max(np.sqrt(matches + _FEW_MATCHES), _LEAST_ERROR * matches))
