"""Matches as a mixture: stayers or movers, recorded with care or without.

A move changes many fields at once, and a careless record is wrong throughout. Independent fields would charge
for each difference, so a pair gains what the mixture adds to its fields' terms. Carelessness has one
parameter, a factor on the odds of every slip; with more, that kind could turn into a class of nonmatches.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.model.anchored.levels import Levels
from engine.model.anchored.m_probabilities import MatchPrior, plausible

_SCALINGS = 4  # of proportional fitting; the next M-step makes up for what is left
_FIRST_SHARE = 0.1  # of movers, and of careless records
_FIRST_KEPT, _FIRST_SURNAMES_KEPT = 0.15, 0.9  # how far a mover's fields start from chance towards m
# The odds of a slip in a careless record over those in another. At 1 EM could not leave.
_LEAST_SLIP_FACTOR, _FIRST_SLIP_FACTOR, _MOST_SLIP_FACTOR = 1.5, 4.0, 20.0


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
            return np.zeros(len(levels.of_pattern))
        return np.log(self.ratios(levels) @ np.ones(self.shares.size))

    def careless_housemates(self, levels: Levels, of_household: Flags) -> Floats:
        """(P,) what carelessness adds on household fields alone: a relative's record can be careless too."""
        of_care = self.shares[0] / self.shares[0].sum()
        ratios = np.exp(self.log_ratios[0])
        log_ratios = np.log(ratios / (of_care @ ratios)) * (of_household & ~levels.disagrees)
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
        return levels.with_blanks(m * (self.shares[0] @ np.exp(self.log_ratios[0])), m)


def one_kind(levels: Levels) -> MatchKinds:
    return MatchKinds(np.full((2, 2), 0.25), np.zeros((2, 2, len(levels.level))))


@dataclass(frozen=True, eq=False)
class KindsModel:
    """How the kinds are fitted. The flags are (L,)."""

    levels: Levels
    u: Floats
    prior: MatchPrior
    movable: Flags  # EM finds among these the fields, such as a mobile phone, that a mover takes along
    is_surname: Flags
    prior_matches: float

    def first(self, m: Floats) -> MatchKinds:
        moved = self.u + np.where(self.is_surname, _FIRST_SURNAMES_KEPT, _FIRST_KEPT) * (m - self.u)
        can_move = np.count_nonzero(self.movable & self.levels.exact) > 1
        by_move = np.array([m, np.where(self.movable & can_move, moved, m)])
        return self._kinds(m, by_move, _FIRST_SHARE, _FIRST_SHARE, _FIRST_SLIP_FACTOR)

    def refitted(self, earlier: MatchKinds, matches: Floats, m: Floats) -> MatchKinds:
        """One EM step within `matches`, the number expected with each pattern."""
        if not earlier.log_ratios.any():
            return earlier
        levels, ratios, prior = self.levels, earlier.ratios(self.levels), self.first(m)
        of_kind = ratios * (matches / (ratios @ np.ones(4)))[:, None]
        counts = (levels.in_pattern.T @ of_kind).T.reshape(2, 2, -1)
        counts += self.prior_matches * prior.shares[..., None] * m * np.exp(prior.log_ratios)
        sizes = counts[:, :, levels.field == 0].sum(axis=2)
        by_move = np.where(self.movable, counts.sum(axis=1), counts.sum(axis=(0, 1)))
        movers, careless = sizes[1].sum() / sizes.sum(), sizes[:, 1].sum() / sizes.sum()
        return self._kinds(m, by_move, movers, careless, self._slip_factor(counts))

    def _slip_factor(self, counts: Floats) -> float:
        """The Mantel-Haenszel odds ratio of a slip, careless against careful, over fields and moves."""
        levels = self.levels
        slips = np.add.reduceat(counts * (levels.filled & ~levels.exact), levels.starts, 2)
        exact = counts[..., levels.exact]
        total = (slips + exact).sum(axis=1)
        ratio = (slips[:, 1] * exact[:, 0] / total).sum() / (slips[:, 0] * exact[:, 1] / total).sum()
        return float(np.clip(ratio, _LEAST_SLIP_FACTOR, _MOST_SLIP_FACTOR))

    def _kinds(
        self, m: Floats, by_move: Floats, movers: float, careless: float, slip_factor: float
    ) -> MatchKinds:
        """The kinds whose stayers and movers are proportional to `by_move` (2, L). Blanks tell none apart."""
        levels, shares = self.levels, np.outer([1 - movers, movers], [1 - careless, careless])
        tilts = np.array([np.ones(len(m)), np.where(levels.exact, 1, slip_factor)])

        def among_filled(values: Floats) -> Floats:
            return levels.among_filled(values) + ~levels.filled

        careful = wanted = among_filled(by_move)
        for _ in range(_SCALINGS):
            kinds = among_filled(careful[:, None] * tilts)
            careful = careful * wanted / ((1 - careless) * kinds[:, 0] + careless * kinds[:, 1])
        kinds = among_filled(careful[:, None] * tilts)
        own = among_filled(plausible(levels, self.prior, m * kinds / np.tensordot(shares, kinds)))
        return MatchKinds(shares, np.log(own / among_filled(m)))
