"""EM for the anchored model."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.em import EMRun, EMSteps, run_em
from engine.model.anchored.e_step import ExpectedCounts, Stage
from engine.model.anchored.m_step import log_prior, maximise
from engine.model.anchored.pairs import Pairs
from engine.model.anchored.problem import Parameters, Problem
from engine.progress import Progress
from engine.threads import attended

_FIRST_STAGE, _LATER_STAGES = 4, 12  # iterations; which pairs are possible changes quickly at first
_TOLERANCE = 5e-3  # standard errors; moving on would change less than another draw of the files
_STAGE_TOLERANCE = 0.1
_LEAST_ERROR = 0.02  # of the matches: no model is closer to the truth than this, however large the files
_FEW_MATCHES = 10  # with fewer, a standard error is no guide


def estimate(
    problem: Problem, pairs: Pairs, counts: Floats, start: Parameters, limit: int, progress: Progress
) -> EMRun[Parameters]:
    """Stages of EM, until a whole one hardly moves the matches."""
    parameters, objective, one_in = start, tuple[float, ...](), 1
    while len(objective) < limit:
        stage = attended("Fitting the model", progress, Stage, problem, pairs, counts, parameters, one_in)
        steps, one_in = _Steps(stage), stage.one_in
        length = min(_LATER_STAGES if objective else _FIRST_STAGE, limit - len(objective))
        run = run_em(steps, parameters, length, progress)
        has_rested = bool(objective) and steps.change(parameters, run.parameters) < _STAGE_TOLERANCE
        parameters, objective = run.parameters, objective + run.objective
        if has_rested or not len(problem.comparisons):
            return EMRun(
                parameters, len(objective), "converged" if has_rested else "nothing to fit", objective
            )
    return EMRun(parameters, limit, "iteration limit", objective)


@dataclass(frozen=True, eq=False)
class _Steps(EMSteps[Parameters, ExpectedCounts]):
    stage: Stage
    tolerance = _TOLERANCE

    def e_step(self, parameters: Parameters) -> ExpectedCounts:
        return self.stage.expect(parameters)

    def m_step(self, expected: ExpectedCounts, earlier: Parameters) -> Parameters:
        return maximise(self.stage.problem, expected, earlier)

    def objective(self, parameters: Parameters, expected: ExpectedCounts) -> float:
        return expected.log_likelihood + log_prior(self.stage.problem, parameters)

    def change(self, before: Parameters, after: Parameters) -> float:
        """The largest move in the matches at any level, in standard errors of a count of all the matches."""
        moved = np.abs(after.m * after.cases - before.m * before.cases).max()
        return float(moved / max(np.sqrt(before.cases + _FEW_MATCHES), _LEAST_ERROR * before.cases))
