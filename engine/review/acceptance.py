"""Acceptance sampling: judging a band of weights by a random sample of its pairs."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

from engine.errors import PairdeskError
from engine.review.events import BandDecision, BandSample
from engine.review.ledger import Ledger

Outcome = Literal["waiting", "passes", "fails"]


def chance_of_accepting(band_size: int, wrong: int, sample_size: int, allowed_errors: int) -> float:
    """The hypergeometric chance of at most `allowed_errors` in the sample, of `wrong` in the band."""

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    right, samples = band_size - wrong, log_choose(band_size, sample_size)
    possible = range(max(0, sample_size - right), min(allowed_errors, wrong, sample_size) + 1)
    return min(
        sum(math.exp(log_choose(wrong, k) + log_choose(right, sample_size - k) - samples) for k in possible),
        1,
    )


@dataclass(frozen=True)
class SamplingPlan:
    band_size: int
    sample_size: int
    allowed_errors: int
    risk: float  # of accepting a band whose share of wrong pairs is the tolerance or more
    risk_to_good_band: float  # of rejecting a band with a fifth of that share


def sampling_plan(band_size: int, tolerance: float, risk: float, allowed_errors: int) -> SamplingPlan:
    """The smallest sample that keeps the risk of accepting a bad band within `risk`."""
    if not (0 < tolerance < 1 and 0 < risk < 1 and allowed_errors >= 0):
        raise PairdeskError("The tolerance and the risk are shares between 0 and 1.")
    if not band_size:
        raise PairdeskError("No unlabelled pair has a weight in that band.")
    wrong = math.ceil(round(tolerance * band_size, 9))
    allowed = min(allowed_errors, wrong - 1)  # or reading the whole band could still let a bad one through
    size = bisect_left(
        range(band_size + 1), True, key=lambda n: chance_of_accepting(band_size, wrong, n, allowed) <= risk
    )
    to_good = 1 - chance_of_accepting(band_size, wrong // 5, size, allowed)
    return SamplingPlan(
        band_size, size, allowed, chance_of_accepting(band_size, wrong, size, allowed), to_good
    )


@dataclass(frozen=True)
class BandTest:
    sample: BandSample
    read: int
    errors: int
    decision: BandDecision | None

    @property
    def outcome(self) -> Outcome:
        if self.errors > self.sample.allowed_errors:
            return "fails"
        return "passes" if self.read == len(self.sample.pairs) else "waiting"


def band_tests(ledger: Ledger) -> list[BandTest]:
    """The state of each band's acceptance test.

    Oldest first. A pair that awaits adjudication is not yet read; one ruled undecidable is an error.
    """
    # Of two analysts' decisions on one sample, a rejection stands.
    ordered = sorted(ledger.live(BandDecision), key=lambda decision: (not decision.accepted, decision.id))
    decisions = {decision.sample: decision for decision in ordered}
    tests = []
    for sample in sorted(ledger.live(BandSample), key=lambda sample: (sample.time, sample.id)):
        statuses = ["match" if one == "duplicate" else one for one in map(ledger.status, sample.pairs)]
        read = [status for status in statuses if status in ("match", "nonmatch", "undecidable")]
        errors = sum(status != sample.claim for status in read)
        tests.append(BandTest(sample, len(read), errors, decisions.get(sample.id)))
    return tests
