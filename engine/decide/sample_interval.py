"""A count of errors estimated from a stratified sample, with its 95% interval.

The interval is a gamma distribution's, fitted to the count's mean and variance after Jeffreys' half an error
is added. That half is shared among the strata by where an error is likely, so that a large, clean and thinly
sampled stratum does not set the width alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from engine.arrays import Floats

FEWEST_ANSWERS = 20  # in a sample, below which no figure is given
_WIDEST = 0.5  # an interval of rates that is wider than this says nothing
_TIGHT = 0.05  # an interval of rates that is no wider than this can vouch for the model


@dataclass(frozen=True, eq=False)
class Strata:
    """What a sample found in each of its strata. Every stratum has at least one answer."""

    unread: Floats  # the units that the answers stand for, themselves excluded
    sampled: Floats
    errors: Floats
    plausible: Floats  # the share of errors to allow for before any is seen

    @property
    def count(self) -> float:
        return float(self.unread @ (self.errors / self.sampled))

    def interval(self, growth: float = 1.0) -> tuple[float, float]:
        """The errors among the unread units; with `growth`, as a sample that many times larger would say."""
        sampled, errors = self.sampled * growth, self.errors * growth
        likely = self.unread * np.maximum(self.plausible, errors / sampled)
        if not likely.sum():
            return 0.0, 0.0
        half = 0.5 * likely / likely.sum()
        share = (errors + half) / (sampled + 2 * half)
        # A stratum that shows few errors by luck must not look certain, so it borrows from the others.
        pooled = self.plausible * errors.sum() / max(float(sampled @ self.plausible), 1e-9)
        nearer = np.maximum(np.minimum(share, 1 - share), np.minimum(pooled, 1 - pooled))
        # The doubt about each share, and the chance in the unread units themselves.
        spread = self.unread * (self.unread + sampled) / np.maximum(sampled - 1, 1)
        variance = float(nearer * (1 - nearer) @ spread)
        mean, most = float(self.unread @ share), float(self.unread.sum())
        fewer = min(mean, most - mean)  # the skew is away from the nearer bound
        ends = gammaincinv(fewer**2 / variance, [0.025, 0.975]) * variance / fewer
        low, high = ends if fewer == mean else most - ends[::-1]
        return float(np.clip(np.floor(low), 0, self.count)), float(np.clip(np.ceil(high), self.count, most))


@dataclass(frozen=True)
class Estimate:
    """A count of errors with its 95% interval."""

    count: float
    low: float
    high: float
    sampled: int  # answers that it rests on
    errors_seen: int
    links: float = 0.0  # for false matches: the links that they are among
    found: float = 0.0  # for missed matches: the matches that were not missed

    def rate(self, count: float) -> float:
        """A count of these errors as a share: of the links, or of all matches, the missed included."""
        return count / (self.links or self.found + count) if count else 0.0

    @property
    def is_vague(self) -> bool:
        return self.rate(self.high) - self.rate(self.low) > _WIDEST

    @property
    def is_tight(self) -> bool:
        return self.rate(self.high) - self.rate(self.low) <= _TIGHT


@dataclass(frozen=True)
class SampleProgress:
    """How many of a sample's pairs or records have been answered."""

    drawn: int = 0
    answered: int = 0

    @property
    def waiting(self) -> int:
        return self.drawn - self.answered

    @property
    def is_finished(self) -> bool:
        """A few stragglers hold nothing up. More would bias the figure, as the hard ones are left to last."""
        return self.answered >= 0.9 * self.drawn

    def __add__(self, other: "SampleProgress") -> "SampleProgress":
        return SampleProgress(self.drawn + other.drawn, self.answered + other.answered)

    def __str__(self) -> str:
        return f"{self.answered:,} of {self.drawn:,} answered"


def figure_or_reason(estimate: Estimate | None, progress: SampleProgress, units: str) -> Estimate | str:
    """The estimate if it is fit to be shown, and otherwise a sentence to stand in its place."""
    if estimate and progress.answered >= FEWEST_ANSWERS and not estimate.is_vague:
        return estimate
    if not progress.drawn:
        return f"No sample of {units} has been drawn."
    if not progress.is_finished:
        return f"The sample of {units} is unfinished: {progress}."
    if estimate and progress.answered >= FEWEST_ANSWERS:
        return f"The sample of {units} leaves too wide a range for a figure: {progress}."
    return f"The sample of {units} is too small for a figure: {progress}."
