"""From the anchored model's parameters to each pair's weight, as a sum of named terms."""

import numpy as np

from engine.arrays import Floats
from engine.compare.labels import Labels
from engine.model.anchored.classes import FAMILY, MATCH, NEIGHBOURS, Parameters, Problem
from engine.model.anchored.training_data import household_term
from engine.model.calibration.correction import Correction
from engine.model.fit import Scores
from engine.model.one_to_one.rivals import MAX_LOG_ODDS, RivalGraph, compete

_RULED_OUT = -30.0  # what a pair loses when a labelled match has taken one of its records


def score(
    problem: Problem, graph: RivalGraph, parameters: Parameters, labels: Labels, correction: Correction | None
) -> Scores:
    """`correction` adds to the parameters. A labelled pair is scored as if its own label were unknown."""
    comparisons, matches = problem.comparisons, parameters.sizes[MATCH]
    prior = float(np.log(matches / max(comparisons.all_pairs - matches, 1.0)))
    # Where records compete, a match lies among the few pairs still free, so its own odds are higher.
    competing_prior = float(np.log(matches / problem.free_pairs(matches)))
    pattern_odds = problem.pattern_odds(parameters)
    of_fields = problem.levels.in_pattern @ parameters.weights
    household = household_term(problem, pattern_odds, parameters.leftover, slice(None))
    interaction = problem.interaction(parameters)
    terms = {
        "frequency": problem.frequency,
        "household": household.astype(np.float32),
        "interaction": interaction.astype(np.float32)[comparisons.pattern],
    }
    weight = (
        (of_fields + interaction).astype(np.float32)[comparisons.pattern]
        + terms["frequency"]
        + terms["household"]
    )
    pattern_weight = of_fields + interaction - np.log1p(pattern_odds[FAMILY] + pattern_odds[NEIGHBOURS])

    learned = np.float32(0)
    if correction is not None:
        *of_levels, of_frequency, of_household, of_interaction, constant = correction.coefficients.astype(
            np.float32
        )
        by_pattern = problem.levels.in_pattern @ np.array(of_levels) + of_interaction * interaction + constant
        learned = by_pattern.astype(np.float32)[comparisons.pattern]
        learned += of_frequency * terms["frequency"] + of_household * terms["household"]
        pattern_weight += by_pattern
    if problem.rivals:
        own_log_odds = weight + learned + np.float32(competing_prior)
        terms["rivals"] = _rivals_term(graph, own_log_odds, labels) + np.float32(competing_prior - prior)
        weight += terms["rivals"]
    if correction is not None:
        contested = weight + learned + np.float32(prior)
        terms["labels"] = learned + (correction.after_rivals(contested) - contested)
        weight += terms["labels"]
        pattern_weight = correction.after_rivals(pattern_weight + prior) - prior
    return Scores(weight, prior, {name: term for name, term in terms.items() if term.any()}, pattern_weight)


def _rivals_term(graph: RivalGraph, log_odds: Floats, labels: Labels) -> Floats:
    matches, labelled = labels.where(labels.is_match), labels.where(labels.pair >= 0)
    graph = graph.with_matches(matches.a, matches.b)
    odds = np.exp(np.minimum(log_odds, MAX_LOG_ODDS), dtype=np.float64)
    odds[labelled.pair] = 0.0
    factor = compete(graph, odds).factor
    term = np.log(np.maximum(factor, 1e-300)).astype(np.float32)
    if len(matches):
        ruled_out = graph.taken_a[graph.a] | graph.taken_b[graph.b]
        ruled_out[labelled.pair[labelled.is_match]] = False
        term[ruled_out] += _RULED_OUT
    return term
