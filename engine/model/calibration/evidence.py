"""Imperfect evidence on whether pairs are matches, and its likelihood.

A clerk's answer is such evidence, and so is a pair's being beaten by a stronger link. It is modelled given
the pair, so choosing pairs by their scores biases nothing.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints

SLIPS = 0.02  # the share of labels that are taken to be wrong


@dataclass(frozen=True, eq=False)
class Evidence:
    """Shapes: K pairs, D features."""

    log_odds: Floats  # (K,) the model's
    features: Floats  # (K, D)
    if_match: Floats  # (K,) the chance of what was seen of the pair, were it a match
    if_nonmatch: Floats

    def where(self, keep: Ints) -> "Evidence":
        return Evidence(self.log_odds[keep], self.features[keep], self.if_match[keep], self.if_nonmatch[keep])

    def weigh(self, moves: Floats | float) -> tuple[Floats, Floats, Floats]:
        """(K,) each, once the log-odds move: the log-likelihood, and a match's chance before and after it."""
        before = expit(self.log_odds + moves)
        likelihood = self.if_match * before + self.if_nonmatch * (1 - before)
        return np.log(likelihood), before, self.if_match * before / likelihood


def answers(log_odds: Floats, features: Floats, is_match: Flags, slips: float = SLIPS) -> Evidence:
    if_match = np.where(is_match, 1 - slips, slips)
    return Evidence(log_odds, features, if_match, 1 - if_match)
