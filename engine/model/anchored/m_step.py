"""Where the anchored model's parameters start, and its M-step."""

import numpy as np

from engine.arrays import Floats
from engine.model.anchored.aspects import Aspect
from engine.model.anchored.e_step import ExpectedCounts
from engine.model.anchored.levels import AGREES, DIFFERS
from engine.model.anchored.m_probabilities import monotone, plausible, within_bounds
from engine.model.anchored.match_kinds import one_kind
from engine.model.anchored.problem import Parameters, Problem
from engine.model.anchored.relations import MOST_VARIANTS, LookAlike

_HALF_A_PAIR = 0.5  # allowed to what has not been seen, since a small file can hide it
_FEWEST_PAIRS = 1e-3  # keeps a class's log-odds finite


def start(problem: Problem) -> Parameters:
    """Half of the records have a match, and each person has a pair in every common class."""
    files, m = problem.background.files, problem.typical_m
    records = files.size_a if problem.cardinality == "many-to-one" else min(files.size_a, files.size_b)
    rates = [one.look_alike.a_person if one.look_alike else 1.0 for one in problem.relations]
    mixes = problem.model.classes == 3 and problem.settings.kinds
    return Parameters(
        m=m,
        u=problem.u,
        kinds=problem.kinds_model.first(m) if mixes else one_kind(problem.levels),
        bare=_first_bare(problem),
        cases=max(records, 1) / 2,
        related=problem.typical_related,
        sizes=np.array(rates) * max(records, 1) * problem.background.people_a_record,
    )


def _first_bare(problem: Problem) -> Floats:
    possible = np.array([problem.of(Aspect.IDENTIFIER).any(), not problem.names.all()])
    return (
        possible
        * problem.settings.first_bare_share
        * (problem.model.classes == 3)
        * problem.settings.bare_matches
    )


def maximise(problem: Problem, counts: ExpectedCounts, earlier: Parameters) -> Parameters:
    levels, settings, people_a_record = problem.levels, problem.settings, problem.background.people_a_record
    by_kind, cases = counts.cases.T @ levels.in_pattern, max(float(counts.cases.sum()), _FEWEST_PAIRS)
    usual = _usual_disagreement(problem, earlier.m)
    u = _u(problem, by_kind.sum(axis=0))
    m = _m(problem, by_kind[0] + by_kind[2] * problem.names, u, usual)
    kinds = problem.kinds_model.refitted(earlier.kinds, counts.cases[:, 0], m)
    bare = counts.cases[:, 1:].sum(axis=0) + settings.prior_matches * _first_bare(problem)

    smoothed = counts.related.T @ levels.in_pattern + settings.prior_class_pairs * problem.typical_related
    stayers, sizes = kinds.stayers(levels, m), counts.related.sum(axis=0)
    related = [
        problem.probabilities(one, own, stayers, u)
        for one, own in zip(problem.relations, smoothed, strict=True)
    ]
    families = counts.unmatched @ [one.name == "families" for one in problem.relations]
    for at, one in enumerate(problem.relations):
        if one.look_alike:
            found = counts.unmatched[at], float(families), cases
            typical = _look_alikes(problem, one.look_alike, *found, by_kind.sum(axis=0), usual)
            sizes[at] = typical / problem.free_share(cases)
        else:
            sizes[at] += _HALF_A_PAIR
            if one.name == "variants":  # or they could shape themselves to one large entity's own pairs
                sizes[at] = min(sizes[at], MOST_VARIANTS * max(problem.free_records(0)) * people_a_record)
    return Parameters(
        m,
        u,
        kinds,
        bare / (cases + settings.prior_matches),
        cases,
        np.array(related).reshape(smoothed.shape),
        np.maximum(sizes, _FEWEST_PAIRS),
    )


def log_prior(problem: Problem, parameters: Parameters) -> float:
    """Of the Dirichlet priors on the classes' probabilities, against their modes; and u's own gain."""
    of_m = _prior_counts(problem) @ np.log(parameters.m / problem.typical_m)
    of_related = np.sum(problem.typical_related * np.log(parameters.related / problem.typical_related))
    of_u = problem.background.files.all_pairs * problem.levels.product_u @ np.log(parameters.u / problem.u)
    return float(of_m + problem.settings.prior_class_pairs * of_related + of_u)


def _prior_counts(problem: Problem) -> Floats:
    return problem.settings.prior_matches * problem.typical_m + _HALF_A_PAIR * problem.u


def _usual_disagreement(problem: Problem, m: Floats) -> Floats:
    """(L,) the share of matches that differ outright. Without grades, it is that of the other fields."""
    levels, prior = problem.levels, problem.prior
    others = np.delete(1 - levels.among_filled(m)[levels.exact], problem.background.aspects.anchor)
    noise = np.median(others) if len(others) else 0.0
    return np.where(
        levels.is_graded | (prior.partial == 0), prior.disagree, np.maximum(prior.disagree, noise)
    )


def _u(problem: Problem, matches: Floats) -> Floats:
    """All pairs less the matches. Were these left in, a level that they dominate could never count for them.

    Pairs that the prior takes for copies stay out. Within one file u is counted in people, before EM.
    """
    levels, files, settings = problem.levels, problem.background.files, problem.settings
    if files.deduplicating or not settings.learned_u:
        return problem.u
    everything = levels.product_u * max(files.all_pairs, 1)
    others = np.clip(
        everything - matches, settings.least_by_chance * everything, problem.u * max(files.all_pairs, 1)
    )
    u = levels.with_blanks(np.maximum(others, 1e-300), problem.u)
    return within_bounds(problem.comparisons.fields, levels, u, problem.model.bounds, "unrelated")


def _m(problem: Problem, counts: Floats, u: Floats, usual: Floats) -> Floats:
    """Relatives look just like matches with a wrong name, so an unusual share of those is drawn back.

    Where slips cannot be told from other values, relatives could take them all, so too few are drawn up.
    """
    levels, fields = problem.levels, problem.comparisons.fields
    wrong = (levels.field == problem.background.aspects.anchor) & levels.disagrees
    share = np.maximum(levels.field_total(levels.among_filled(counts) * levels.disagrees), 1e-9)
    excess = np.maximum(1 - usual / share, np.where(levels.is_graded, 0, -1))
    matches, settings = levels.field_total(counts), problem.settings
    pull = 1 - (1 - settings.prior_pull) * matches / (matches + settings.prior_matches)  # more among few
    counts = counts * (1 - pull * wrong * excess)
    counts = counts + _prior_counts(problem)
    # The prior's matches all have the field, or a few look-alikes would decide m where it is seldom filled.
    unseen = levels.among_filled(problem.typical_m) - problem.typical_m * levels.filled
    filled = counts + problem.settings.prior_matches * unseen
    m = _with_blanks(problem, plausible(levels, problem.prior, levels.with_blanks(filled, u)), counts)
    return within_bounds(fields, levels, monotone(fields, levels, m, u), problem.model.bounds, "match")


def _with_blanks(problem: Problem, by_chance: Floats, counts: Floats) -> Floats:
    """Matches may have fewer blanks than chance, but neither a blank nor a difference counts for one.

    Among a person's many records the fullest are the nearest, so there the blanks show nothing.
    """
    levels, least = problem.levels, problem.settings.least_blanks
    if problem.counts_people:
        return by_chance
    m = levels.with_blanks(by_chance, np.clip(levels.normalised(counts), least * problem.u, problem.u))
    return levels.with_blanks(np.where(levels.disagrees, np.minimum(m, by_chance), m), m)


def _look_alikes(
    problem: Problem,
    kind: LookAlike,
    found: float,
    families: float,
    matches: float,
    match_levels: Floats,
    usual: Floats,
) -> float:
    """The pairs of twins or namesakes that no rival gives away.

    They look like the matches that have one bad field, and the files often fix only the sum of the two. So
    that sum is drawn towards the split that their typical numbers give, and such pairs get middling odds.
    """
    levels, prior = problem.levels, problem.prior
    people = min(problem.free_records(matches)) * problem.background.people_a_record
    own, first = levels.field == kind.differs_in, levels.starts[kind.differs_in]
    typical = kind.a_person * people + kind.a_family_pair * min(families, people)
    if levels.is_graded[first] and prior.partial[first]:
        # How noisy the field is shows in the matches that agree in part, which no look-alike does.
        in_part = match_levels[own & (levels.grade > DIFFERS) & (levels.grade < AGREES)].sum()
        slips = (in_part + 1) * prior.disagree[first] / prior.partial[first]
    else:
        slips = (match_levels[own & levels.filled].sum() + 1) * usual[first]
    by_prior = (found + match_levels[own & levels.disagrees].sum() + 1) * typical / (typical + slips)
    return float(min(found + problem.settings.prior_pull * (by_prior - found), kind.most * people))
