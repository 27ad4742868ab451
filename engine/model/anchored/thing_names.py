"""Things that are known by name alone: companies, products or papers with no address or contact.

The likelihood then hardly says which of the similar pairs are matches, and EM could end with none of them.
So the nonmatches that have a close name are held to a part of all such pairs.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.model.anchored import priors
from engine.model.anchored.priors import Aspect
from engine.model.anchored.problem import MATCH, NONMATCHES, Parameters, Problem

_HALFWAY = 0.5


def first_names_anchored(problem: Problem, parameters: Parameters) -> Parameters:
    """A start at which the many pairs of one large entity do not make its name seem common."""
    if not problem.clusters or not _applies(problem):
        return parameters
    odds = priors.FIRST_ODDS_OF_NAME ** _beyond(problem, priors.EVEN_CLOSENESS)
    matches = parameters.probabilities[MATCH] * parameters.sizes[MATCH]
    return _limited(problem, parameters, 1.0, np.where(odds > 1, matches / odds, np.inf))


def names_anchored(problem: Problem, parameters: Parameters, matches: Floats, cases: Floats) -> Parameters:
    """`matches` and `cases` (L,) are the E-step's, at each level.

    Where a level is mostly the pairs of a few large entities, so is what is left of it, and that is few
    separate cases too. An entity's own pairs fall by its size, and those between two by the square. Only
    close names are treated so: among loose ones it would feed on itself, until one shared word made a match.
    """
    if not _applies(problem):
        return parameters
    files = problem.files
    pairs = problem.levels.product_u * max(files.all_pairs, 1)
    separate = np.minimum((np.maximum(pairs - matches, 0) + cases) / pairs, 1) ** 2
    separate[problem.levels.closeness < priors.EVEN_CLOSENESS] = 1
    share = priors.LEAST_SHARE_UNRELATED ** _beyond(problem, priors.EVEN_CLOSENESS)
    # Between two files, more pairs than records must be namesakes.
    could_match = problem.comparisons.deduplicating | (pairs <= min(files.size_a, files.size_b))
    parameters = _with_few_variants(problem, parameters)
    return _limited(problem, parameters, separate, np.where(could_match & (share < 1), share * pairs, np.inf))


def _with_few_variants(problem: Problem, parameters: Parameters) -> Parameters:
    """Variants grow rarer from halfway up the name's levels, and are few, as ranges are small.

    Otherwise their class could shape itself to the matches, or to one large entity's own pairs.
    """
    levels, beyond = problem.levels, _beyond(problem, _HALFWAY)
    name, sizes, shares = (
        levels.of(Aspect.THING_NAME),
        parameters.sizes.copy(),
        parameters.probabilities.copy(),
    )
    for at, one in enumerate(problem.classes, 1):
        if one.name == "variants":
            halfway = shares[at, name & (beyond == 0)][-1]
            most = np.where(name & (beyond > 0), halfway * priors.CLOSEST_VARIANTS**beyond, 1)
            shares[at] = levels.normalised(np.minimum(shares[at], most))
            sizes[at] = min(sizes[at], priors.MOST_VARIANTS * max(problem.files.size_a, problem.files.size_b))
    return replace(parameters, sizes=sizes, probabilities=shares)


def _applies(problem: Problem) -> bool:
    return priors.known_by_name(problem.levels.aspect.tolist())


def _beyond(problem: Problem, closeness: float) -> Floats:
    """(L,) from 0 at this closeness to 1 at exact agreement."""
    return np.maximum(problem.levels.closeness - closeness, 0) / (1 - closeness)


def _limited(problem: Problem, parameters: Parameters, factor: Floats | float, most: Floats) -> Parameters:
    """With each class of nonmatches having at most so many pairs at the name's levels, times `factor`."""
    levels = problem.levels

    def limited(probabilities: Floats, pairs: Floats | float) -> Floats:
        own = np.minimum(probabilities, most / pairs) * factor
        return levels.normalised(np.where(levels.of(Aspect.THING_NAME), own, probabilities))

    classes = limited(parameters.probabilities[NONMATCHES], parameters.sizes[NONMATCHES, None])
    return replace(
        parameters,
        u=limited(parameters.u, max(problem.files.all_pairs, 1)),
        probabilities=np.vstack([parameters.probabilities[MATCH], classes]),
    )
