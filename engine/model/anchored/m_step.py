"""Where the anchored model's parameters start, and its M-step."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.model.anchored import priors
from engine.model.anchored.interactions import pairwise_interactions
from engine.model.anchored.m_probabilities import (
    monotone,
    plausible,
    with_fewer_wrong_names,
    within_bounds,
    without_blank_evidence,
)
from engine.model.anchored.match_kinds import first_kinds, one_kind, refitted_kinds
from engine.model.anchored.nonmatch_classes import LookAlike, constrained
from engine.model.anchored.problem import MATCH, Parameters, Problem
from engine.model.anchored.thing_names import first_names_anchored, names_anchored


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """What an E-step finds."""

    by_pattern: Floats  # (P, C) pairs
    cases: Floats  # (P,) matches, with those of one entity counted as its records less one
    unmatched: Floats  # (C,) pairs of two records that have no match


def start(problem: Problem) -> Parameters:
    """Half of the records have a match, and each has a pair in every common class."""
    files, levels = problem.files, problem.levels
    records = files.size_a if problem.cardinality == "many-to-one" else min(files.size_a, files.size_b)
    shares = [0.5, *(one.look_alike.per_record if one.look_alike else 1.0 for one in problem.classes)]
    first = Parameters(
        probabilities=problem.guess,
        u=levels.product_u,
        sizes=np.array(shares) * max(records, 1),
        matches=shares[MATCH] * max(records, 1),
        leftover=np.ones(len(shares)),
        kinds=first_kinds(levels, problem.guess[MATCH]) if problem.mixes_kinds else one_kind(levels),
        interactions=np.zeros((len(problem.comparisons.fields),) * 2),
    )
    return first_names_anchored(problem, first)


def posterior_counts(problem: Problem, cases: Floats) -> Floats:
    """(L,) the unlabelled matches at each level, with the prior's added, kept to what matches can be."""
    levels = problem.levels
    prior = priors.PRIOR_MATCHES * problem.guess[MATCH] + priors.PRIOR_CHANCE_MATCHES * levels.product_u
    counts = with_fewer_wrong_names(levels, cases) + prior
    m = plausible(levels, without_blank_evidence(levels, levels.normalised(counts)))
    return m * levels.field_total(cases + prior)


def estimate_m(problem: Problem, counts: Floats) -> Floats:
    levels, fields = problem.levels, problem.comparisons.fields
    return within_bounds(
        fields, levels, monotone(fields, levels, levels.normalised(counts)), problem.bounds, "match"
    )


def maximise(problem: Problem, counts: ExpectedCounts, earlier: Parameters) -> Parameters:
    levels, fields, everything = problem.levels, problem.comparisons.fields, max(problem.files.all_pairs, 1)
    level_counts = (levels.in_pattern.T @ counts.by_pattern).T
    sizes = np.maximum(counts.by_pattern.sum(axis=0), priors.FEWEST_PAIRS)
    matches, sizes[MATCH] = float(sizes[MATCH]), max(counts.cases.sum(), priors.FEWEST_PAIRS)
    cases = counts.cases @ levels.in_pattern
    m = estimate_m(problem, posterior_counts(problem, cases))
    kinds = refitted_kinds(levels, earlier.kinds, counts.cases, m)
    free_share = problem.free_pairs(sizes[MATCH]) / everything if problem.rivals else 1.0
    families = sum(counts.unmatched[at] for at, one in enumerate(problem.classes, 1) if one.name == "family")
    probabilities, leftover = [m], np.ones(len(sizes))
    for at, one in enumerate(problem.classes, 1):
        learned = levels.normalised(level_counts[at] + priors.CLASS_SMOOTHING * problem.guess[at])
        own = constrained(one, levels, learned, kinds.stayers(levels, m))
        probabilities.append(
            within_bounds(fields, levels, own, problem.bounds, "household") if one.of_household else own
        )
        if one.look_alike:
            unmatched = _look_alikes(
                problem, one.look_alike, counts.unmatched[at], families, sizes[MATCH], cases
            )
            sizes[at] = max(sizes[at], unmatched) if problem.rivals else unmatched
            leftover[at] = unmatched / (sizes[at] * free_share)
            continue
        sizes[at] += priors.CLASS_PRIOR_PAIRS
        if problem.rivals:
            prior = priors.LEFTOVER_PRIOR_PAIRS
            leftover[at] = (counts.unmatched[at] + prior) / (sizes[at] * free_share + prior)
    by_chance = levels.product_u * everything
    u = levels.normalised(
        np.maximum(by_chance - level_counts[MATCH], priors.LEAST_SHARE_UNRELATED * by_chance)
    )
    u = within_bounds(fields, levels, u, problem.bounds, "unrelated")
    interactions = pairwise_interactions(problem.comparisons, counts.by_pattern[:, MATCH])
    parameters = Parameters(np.array(probabilities), u, sizes, matches, leftover, kinds, interactions)
    return names_anchored(problem, parameters, level_counts[MATCH], cases)


def _look_alikes(
    problem: Problem, kind: LookAlike, found: float, families: float, matches: float, match_levels: Floats
) -> float:
    """The pairs of unmatched twins or namesakes.

    They look like the matches that have one bad field, and the files often fix only the sum of the two. So
    that sum is drawn towards the split that their typical numbers give, and such pairs get middling odds.
    """
    levels = problem.levels
    own = levels.field == levels.field[levels.of(kind.differs_in)][0]
    differs, in_part = own & levels.disagrees, own & (levels.grade > 1) & ~levels.exact
    records = min(problem.free_records(matches))
    prior = priors.MATCH_PRIORS.get(kind.differs_in, priors.VAGUE_MATCH_PRIOR)
    # How noisy the field is shows in the matches that agree in part, which no look-alike is.
    typical, typical_slips = (
        kind.per_record * records + kind.per_family_pair * min(families, records),
        (match_levels[in_part].sum() + 1) * prior.disagree / prior.partial,
    )
    by_prior = (found + match_levels[differs].sum() + 1) * typical / (typical + typical_slips)
    return float(min(found + priors.PRIOR_PULL * (by_prior - found), kind.most * records))
