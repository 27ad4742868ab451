"""What known nonmatches teach, with no labels, wherever a source holds each person once.

A pair is *beaten* if one of its records has a stronger link. A match hardly ever is. A nonmatch is, as often
as records have such links. So the beaten pairs show how many nonmatches lie among the others that look like
them, with all the dependence between fields that the model may have missed.

Pairs that are not beaten prove less: a family that leaves, and the one that moves in, are unlinked together.
So this evidence only ever takes weight away.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.comparisons import Comparisons
from engine.model.calibration.evidence import Evidence
from engine.model.one_to_one.claims import Claims

LEAST_LOG_ODDS = -3.0  # before rivals; weaker pairs say little of links, and large linkages drop them
_MOST_PAIRS = 20_000  # a sample of so many fixes the discounts
_ROUNDS = 3  # a discount changes which pairs are the stronger
_TYPICAL_DISCOUNT = 2.0  # the mean of each one's exponential prior, under which most come out as 0
_UNLIKELY, _PRIOR_MATCHES = 0.025, 10  # for the rate of duplicates that no one declared
_WEAK = -2.0  # log-odds under which nearly every pair is a nonmatch
_TIE = 0.01  # log-odds


@dataclass(frozen=True, eq=False)
class Discounts:
    """What is taken off the weight of every pair, and off that of each level of each field."""

    overall: float
    levels: tuple[Floats, ...]

    def term(self, pairs: Comparisons) -> Floats:
        """(N,)"""
        by_pattern = sum(of[level] for of, level in zip(self.levels, pairs.patterns.T, strict=True))
        return np.asarray(-self.overall - by_pattern, np.float32)[pairs.pattern]


def fit_discounts(
    pairs: Comparisons, claims: Claims, log_odds: Floats, probability: Floats
) -> Discounts | None:
    """None if the model needs none. `log_odds`, before rivals, and `probability` are of `claims.pair`."""
    bases = [_steps(len(field.levels)) for field in pairs.fields]
    sample = np.random.default_rng(0).permutation(len(log_odds))[:_MOST_PAIRS]
    levels = pairs.patterns[pairs.pattern[claims.pair[sample]]]
    features = -np.column_stack([np.ones(len(sample)), *map(np.take, bases, levels.T, [0] * len(bases))])
    # The model's odds are of two records known to be free. These are of any two.
    matches = sum_by(claims.group, probability, claims.groups)
    free = np.maximum(claims.records - matches, 0) + 1
    unconditional = (
        log_odds + (claims.is_single * np.log(free / (claims.records + 1))).sum(axis=0)[claims.group]
    )

    sizes, corrected, weak = np.zeros(features.shape[1]), log_odds, unconditional[sample] < _WEAK
    for _ in range(_ROUNDS):
        beaten, chance, stronger = _beaten(claims, corrected, sample)
        # The strongest pairs are matches if any are, so those of them that are beaten show the duplicates.
        surest = stronger < 0.5
        shown = gammaincinv(beaten[surest].sum() + 1, _UNLIKELY)  # no more than they prove
        repeats = shown / (stronger[surest].sum() + _PRIOR_MATCHES)
        # Housemates are linked together, so they may be beaten more often than that. Weak pairs show it.
        spared = ((~beaten[weak]).sum() + _PRIOR_MATCHES) / ((1 - chance[weak]).sum() + _PRIOR_MATCHES)
        chance = 1 - min(spared, 1) * (1 - chance)
        if_match = np.minimum(repeats * stronger, chance)
        seen = (np.where(beaten, one, 1 - one) for one in (if_match, chance))
        sizes = _fitted(Evidence(unconditional[sample].astype(float), features, *seen), sizes)
        if not sizes.any():
            return None
        ends = np.cumsum([basis.shape[1] for basis in bases])[:-1]
        found = Discounts(float(sizes[0]), tuple(map(np.matmul, bases, np.split(sizes[1:], ends))))
        corrected = log_odds + found.term(pairs)[claims.pair]
    return found


def _steps(levels: int) -> Floats:
    """(levels, steps) for each cut between a field's levels, those below it and those above; never blank."""
    level, cut = np.arange(levels)[:, None], np.arange(2, levels)
    return np.hstack([(level > 0) & (level < cut), level >= cut]).astype(float)


def _beaten(claims: Claims, log_odds: Floats, some: Ints) -> tuple[Flags, Floats, Floats]:
    """Whether each pair is beaten, the chance that a nonmatch is, and the share of stronger links."""
    is_link = claims.contested(log_odds) > 0
    to_beat, group = log_odds[some] + _TIE, claims.group[some]
    of_links = np.where(is_link, log_odds, -np.inf)
    beaten = np.any([_best(claim, of_links)[some] > to_beat for claim in claims.ends], axis=0)
    stronger, links = np.zeros((2, len(some)))
    for one in np.unique(group):
        rising = np.sort(log_odds[is_link & (claims.group == one)])
        inside = group == one
        stronger[inside] = len(rising) - np.searchsorted(rising, to_beat[inside], "right") + 0.5
        links[inside] = len(rising) + 1
    taken = np.minimum(stronger / (claims.records[:, group] + 1), 1 - 1 / (links + 1))
    return beaten, 1 - np.prod(1 - taken * claims.is_single[:, group], axis=0), stronger / links


def _best(claim: Ints, log_odds: Floats) -> Floats:
    """For each pair, the greatest log-odds among those with its claim."""
    best = np.full(claim.max(initial=0) + 1, -np.inf, log_odds.dtype)
    np.maximum.at(best, claim, log_odds)
    return best[claim]


def _fitted(evidence: Evidence, start: Floats) -> Floats:
    from scipy.optimize import minimize  # slow to load, and only a fit needs it

    def loss(sizes: Floats) -> tuple[float, Floats]:
        log_likelihood, before, after = evidence.weigh(evidence.features @ sizes)
        gradient = (before - after) @ evidence.features + 1 / _TYPICAL_DISCOUNT
        return float(sizes.sum() / _TYPICAL_DISCOUNT - log_likelihood.sum()), gradient

    bounds = [(0, None)] * len(start)
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x
