"""Draws of the matching, and the settings that made them."""

import math
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import PairdeskError

MAX_CHAINS = 16
FEWEST_SWEEPS = 20
MAX_SWEEPS = 1_000_000
LEAST_PRIOR = 0.01


class SamplerSettings(msgspec.Struct, frozen=True):
    chains: int = 4
    sweeps: int = 1000  # in each chain; the first quarter is burn-in
    seed: int | None = None  # None for the project's
    prior_links: float = 1.0  # a and b of the beta prior on the share of the smaller file that links
    prior_nonlinks: float = 1.0
    prior_m: float = 1.0  # the Dirichlet priors' count at each level
    prior_u: float = 1.0
    model_terms: bool = True  # keep the fit's terms and what labels taught it, and blank as a level

    def __post_init__(self) -> None:
        if not 1 <= self.chains <= MAX_CHAINS:
            raise PairdeskError(f"The number of chains must be from 1 to {MAX_CHAINS}.")
        if not FEWEST_SWEEPS <= self.sweeps <= MAX_SWEEPS:
            raise PairdeskError(f"The number of sweeps must be from {FEWEST_SWEEPS} to {MAX_SWEEPS:,}.")
        if self.seed is not None and self.seed < 0:
            raise PairdeskError("The seed cannot be negative.")
        priors = (self.prior_links, self.prior_nonlinks, self.prior_m, self.prior_u)
        if not all(LEAST_PRIOR <= prior < math.inf for prior in priors):
            raise PairdeskError(f"Each prior count must be a number of at least {LEAST_PRIOR}.")

    @property
    def burn_in(self) -> int:
        return self.sweeps // 4


@dataclass(frozen=True, eq=False)
class Posterior:
    """The kept draws of the matching.

    Links change little from draw to draw, so each is stored as spells: runs of draws that hold it.

    Shapes: E pairs that some draw links, S spells, D draws (chain after chain), C chains, W sweeps, F fields.
    """

    settings: SamplerSettings
    size_a: int
    size_b: int
    fixed: int  # labelled matches: in every draw and every count, but not among the pairs below
    pair: Ints  # (E,) index among the retained pairs, ascending
    a: Ints  # (E,)
    b: Ints  # (E,)
    spell_pair: Ints  # (S,) index into `pair`
    spell_start: Ints  # (S,) its first draw
    spell_end: Ints  # (S,) one past its last
    overlap: Ints  # (D,) links in each draw: the poster's n12
    overlap_trace: Ints  # (C, W) the same after every sweep, burn-in included
    agreement_trace: Floats  # (C, W, F) m at exact agreement

    def mean_where_linked(self, value: Floats) -> Floats:
        """(E,) the mean over draws of `value` (D,) times whether the draw links the pair."""
        running = np.concatenate([[0.0], np.cumsum(value)])
        in_spell = running[self.spell_end] - running[self.spell_start]
        return np.bincount(self.spell_pair, in_spell, len(self.pair)) / len(self.overlap)

    @cached_property
    def probability(self) -> Floats:
        return self.mean_where_linked(np.ones(len(self.overlap)))

    def true_links(self, chosen: Ints) -> Ints:
        """(D,) how many of the `chosen` entries of `pair` each draw holds, plus the labelled matches."""
        is_chosen = np.zeros(len(self.pair), bool)
        is_chosen[chosen] = True
        spells, length = is_chosen[self.spell_pair], len(self.overlap) + 1
        begun = np.bincount(self.spell_start[spells], minlength=length)
        ended = np.bincount(self.spell_end[spells], minlength=length)
        return self.fixed + np.cumsum(begun - ended)[:-1]

    @property
    def smaller_file(self) -> Ints:
        """(E,) each pair's record in the smaller file, over which Sadinle's losses are summed."""
        return self.b if self.size_b <= self.size_a else self.a
