"""Matches as a mixture: stayers or movers, recorded with care or without.

A move changes every address field at once, and a careless record is wrong throughout. Independent fields
would charge for each difference, so a pair gains what the mixture adds to its fields' terms. Carelessness has
one parameter, a factor on the odds of every slip; with more, that kind could turn into a class of nonmatches.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.model.anchored import priors
from engine.model.anchored.levels import Levels
from engine.model.anchored.m_probabilities import plausible

_SCALINGS = 4  # of proportional fitting; the next M-step makes up for what is left


@dataclass(frozen=True, eq=False)
class MatchKinds:
    """The first axis is stayers and movers, the second careful and careless."""

    shares: Floats  # (2, 2) among the matches
    log_ratios: Floats  # (2, 2, L) each kind's probabilities over m

    def ratios(self, levels: Levels) -> Floats:
        """(P, 4) each kind's share, times its likelihood over that of independent fields."""
        log_ratios = levels.in_pattern @ self.log_ratios.reshape(self.shares.size, -1).T
        return np.exp(log_ratios, out=log_ratios) * self.shares.ravel()

    def term(self, levels: Levels) -> Floats:
        """(P,)"""
        if not self.log_ratios.any():
            return np.zeros(levels.in_pattern.shape[0])
        return np.log(self.ratios(levels) @ np.ones(self.shares.size))

    def careless_housemates(self, levels: Levels) -> Floats:
        """(P,) what carelessness adds on household fields alone: a relative's record can be careless too."""
        of_care = self.shares[0] / self.shares[0].sum()
        ratios = np.exp(self.log_ratios[0])
        log_ratios = np.log(ratios / (of_care @ ratios)) * (levels.of_household & ~levels.disagrees)
        return np.log(np.exp(levels.in_pattern @ log_ratios.T) @ of_care)

    def carelessness(self, levels: Levels) -> Floats:
        """(P,) the part of `term` that stayers and movers alone would not give."""
        if not self.log_ratios.any():
            return self.term(levels)
        of_move = self.shares.sum(axis=1)
        ratios = np.einsum("mc,mcl->ml", self.shares / of_move[:, None], np.exp(self.log_ratios))
        return self.term(levels) - np.log(np.exp(levels.in_pattern @ np.log(ratios).T) @ of_move)

    def stayers(self, levels: Levels, m: Floats) -> Floats:
        """(L,) the probabilities of a match who has not moved."""
        return levels.normalised(m * (self.shares[0] @ np.exp(self.log_ratios[0])))


def one_kind(levels: Levels) -> MatchKinds:
    return MatchKinds(np.full((2, 2), 0.25), np.zeros((2, 2, len(levels.level))))


def first_kinds(levels: Levels, m: Floats) -> MatchKinds:
    """EM then finds the household fields, such as a mobile phone, that a mover takes along."""
    kept = np.where(levels.of(priors.Aspect.SURNAME), priors.FIRST_SURNAMES_KEPT, priors.FIRST_UNCHANGED)
    moved = levels.product_u + kept * (m - levels.product_u)
    can_move = len(np.unique(levels.field[levels.of_household])) > 1
    by_move = np.array([m, np.where(levels.of_household & can_move, moved, m)])
    return _kinds(levels, m, by_move, priors.FIRST_MOVERS, priors.FIRST_CARELESS, priors.FIRST_SLIP_FACTOR)


def refitted_kinds(levels: Levels, earlier: MatchKinds, matches: Floats, m: Floats) -> MatchKinds:
    """One EM step within `matches`, the number expected with each pattern."""
    if not earlier.log_ratios.any():
        return earlier
    ratios = earlier.ratios(levels)
    of_kind = ratios * (matches / (ratios @ np.ones(4)))[:, None]
    prior = first_kinds(levels, m)
    counts = (levels.in_pattern.T @ of_kind).T.reshape(2, 2, -1)
    counts += priors.KIND_PRIOR_MATCHES * prior.shares[..., None] * m * np.exp(prior.log_ratios)
    sizes = counts[:, :, levels.field == 0].sum(axis=2)
    by_move = np.where(levels.of_household, counts.sum(axis=1), counts.sum(axis=(0, 1)))
    movers, careless = sizes[1].sum() / sizes.sum(), sizes[:, 1].sum() / sizes.sum()
    return _kinds(levels, m, by_move, movers, careless, _slip_factor(levels, counts))


def _slip_factor(levels: Levels, counts: Floats) -> float:
    """The Mantel-Haenszel odds ratio of a slip, careless against careful, over fields and moves."""
    starts = np.flatnonzero(levels.level == 0)
    slips, exact = (
        np.add.reduceat(counts * (levels.filled & ~levels.exact), starts, 2),
        counts[..., levels.exact],
    )
    total = (slips + exact).sum(axis=1)
    ratio = (slips[:, 1] * exact[:, 0] / total).sum() / (slips[:, 0] * exact[:, 1] / total).sum()
    return float(np.clip(ratio, *priors.SLIP_FACTORS))


def _kinds(
    levels: Levels, m: Floats, by_move: Floats, movers: float, careless: float, slip_factor: float
) -> MatchKinds:
    """The kinds whose stayers and movers are proportional to `by_move` (2, L). Blanks tell no kind apart."""
    shares = np.outer([1 - movers, movers], [1 - careless, careless])
    tilts = np.array([np.ones(len(m)), np.where(levels.exact, 1, slip_factor)])

    def among_filled(values: Floats) -> Floats:
        return np.where(levels.filled, values / levels.field_total(values * levels.filled), 1.0)

    careful = wanted = among_filled(by_move)
    for _ in range(_SCALINGS):
        kinds = among_filled(careful[:, None] * tilts)
        careful = careful * wanted / ((1 - careless) * kinds[:, 0] + careless * kinds[:, 1])
    kinds = among_filled(careful[:, None] * tilts)
    own = among_filled(plausible(levels, m * kinds / np.tensordot(shares, kinds)))
    return MatchKinds(shares, np.log(own / among_filled(m)))
