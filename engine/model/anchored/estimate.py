"""EM for the anchored model, without labels and by Winkler's equation 9."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.compare.labels import Labels
from engine.em import EMRun, EMSteps, run_em
from engine.model.anchored.e_step import FullEStep, Pairs, Stage, full_e_step
from engine.model.anchored.m_step import ExpectedCounts, estimate_m, maximise, posterior_counts, start
from engine.model.anchored.priors import FEWEST_PAIRS
from engine.model.anchored.problem import MATCH, NONMATCHES, Parameters, Problem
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
# A label drawn from the hopeless pairs stands for thousands, and one slip there would swamp the rest.
_LARGEST_DESIGN_WEIGHT = 8.0  # times the matches for each labelled match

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


@dataclass(frozen=True, eq=False)
class LabelledMatches:
    """Labelled matches as equation 9 counts them."""

    level_counts: Floats  # (L,) each times the pairs that it stands for
    pairs: float
    typical: float  # what one of them stands for

    def m(self, problem: Problem, expected: Floats, label_weight: float) -> Floats:
        """`expected` holds the E-step's matches at each level. The labels are smoothed by one like them."""
        labelled = self.level_counts + self.typical * (problem.guess[MATCH] + problem.levels.product_u) / 2
        return estimate_m(
            problem, (1 - label_weight) * posterior_counts(problem, expected) + label_weight * labelled
        )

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
    full: FullEStep,
    labelled: LabelledMatches,
    label_weight: float,
    limit: int,
) -> EMRun[Parameters]:
    """Labels train m alone. The nonmatches are anchored to all the pairs, which no sample can improve on."""

    def step(counts: ExpectedCounts, earlier: Parameters) -> Parameters:
        m = labelled.m(problem, counts.cases @ problem.levels.in_pattern, label_weight)
        cases = max(counts.cases.sum(), FEWEST_PAIRS)
        sizes = np.append(cases, earlier.sizes[NONMATCHES])
        return replace(earlier.with_m(m), sizes=sizes, matches=float(counts.by_pattern[:, MATCH].sum()))

    return run_em(_AnchoredSteps(Stage(problem, full), step), full.parameters, limit)
