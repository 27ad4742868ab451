"""Accepting or rejecting a band of weights from a sample, and moving the cutoff next to it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Ints
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.clerical.team import queued_pairs, undo_events
from engine.pipeline.project.analysis import Analysis, ledger_of, seen_pairs, with_latest_labels
from engine.pipeline.project.labels import record_events
from engine.pipeline.project.queue import publish_queue
from engine.pipeline.project.saving import set_cutoffs
from engine.review.acceptance import BandTest as BandTest
from engine.review.acceptance import SamplingPlan as SamplingPlan
from engine.review.acceptance import (
    band_tests,
    sampling_plan,
)
from engine.review.batches import sample_batches
from engine.review.events import BandDecision, BandSample, Batch, IdPair, reviewer_name, signed
from engine.review.ids import pair_ids
from engine.review.roster import Roster


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    claim: Literal["match", "nonmatch"]
    tolerance: float = 0.05
    risk: float = 0.05
    allowed_errors: int = 1


def band_pairs(analysis: Analysis, band: Band) -> Ints:
    """The unread pairs that accepting the band would link, or would drop from review."""
    if not (math.isfinite(band.low) and math.isfinite(band.high) and band.low < band.high):
        raise PairdeskError("A band's lower weight must be below its upper weight.")
    ranking, weight = analysis.ranking, analysis.scores.weight
    if band.claim == "match":
        pairs = ranking.linked(Cutoffs(band.low, band.low))
        pairs = pairs[weight[pairs] <= np.float32(band.high)]
    else:
        pairs = ranking.undecided(Cutoffs(band.low, max(band.high, analysis.cutoffs.upper)))
        pairs = pairs[weight[pairs] < np.float32(band.high)]
    return np.setdiff1d(pairs, seen_pairs(analysis))


def plan_band(analysis: Analysis, band: Band) -> SamplingPlan:
    return sampling_plan(len(band_pairs(analysis, band)), band.tolerance, band.risk, band.allowed_errors)


def sample_band(analysis: Analysis, analyst: str, band: Band) -> BandSample:
    """Draw the band's sample, and put it at the head of the queue."""
    analysis = with_latest_labels(analysis)
    pairs, plan = band_pairs(analysis, band), plan_band(analysis, band)
    rng = np.random.default_rng([analysis.spec.seed, len(ledger_of(analysis).every(BandSample))])
    drawn = rng.choice(pairs, plan.sample_size, replace=False)
    sample = BandSample(
        **signed(reviewer_name(analyst)),
        fit=analysis.state.fit,
        low=band.low,
        high=band.high,
        claim=band.claim,
        band_size=plan.band_size,
        tolerance=band.tolerance,
        risk=plan.risk,
        allowed_errors=plan.allowed_errors,
        pairs=tuple(pair_ids(analysis.a, analysis.b, analysis.pairs.a[drawn], analysis.pairs.b[drawn])),
    )
    record_events(analysis.project.folder, [sample, *sample_batches(ledger_of(analysis), sample)])
    publish_queue(analysis)
    return sample


def withdraw_sample(analysis: Analysis, analyst: str, sample: str) -> None:
    """Cancel a band's acceptance sample. The labels given so far stay."""
    batches = [batch.id for batch in ledger_of(analysis).live(Batch) if batch.sample == sample]
    undo_events(analysis, analyst, [sample, *batches])
    publish_queue(analysis)


def cutoffs_if_accepted(analysis: Analysis, sample: BandSample) -> Cutoffs | None:
    """The cutoffs that accepting the band would give.

    None unless the band reaches a cutoff, and the weights are still those that it was drawn under.
    """
    lower, upper = analysis.cutoffs.lower, analysis.cutoffs.upper
    if sample.fit != analysis.state.fit:
        return None
    if sample.claim == "match" and sample.low < upper <= sample.high:
        return Cutoffs(min(lower, sample.low), sample.low)
    if sample.claim == "nonmatch" and sample.low <= lower < sample.high:
        return Cutoffs(sample.high, max(upper, sample.high))
    return None


def decide_band(analysis: Analysis, analyst: str, sample: str, *, move_cutoff: bool = True) -> Analysis:
    """Record what the sample says: the band is accepted if it passes, and rejected if it fails."""
    analyst = reviewer_name(analyst)
    test = next((test for test in band_tests(ledger_of(analysis)) if test.sample.id == sample), None)
    if test is None or test.decision is not None:
        raise PairdeskError("Someone has already decided on that band, or withdrawn its sample.")
    if test.outcome == "waiting":
        left = len(test.sample.pairs) - test.read
        raise PairdeskError(f"{left:,} of the sample's pairs are still to be read or adjudicated.")
    accepted = test.outcome == "passes"
    spared: tuple[IdPair, ...] = ()
    if accepted and move_cutoff and (cutoffs := cutoffs_if_accepted(analysis, test.sample)):
        before = set(queued_pairs(analysis))
        analysis = set_cutoffs(analysis, cutoffs)
        spared = tuple(sorted((before & Roster(ledger_of(analysis)).batched) - set(queued_pairs(analysis))))
    decision = BandDecision(
        **signed(analyst), sample=sample, accepted=accepted, errors=test.errors, spared=spared
    )
    record_events(analysis.project.folder, [decision])
    analysis = with_latest_labels(analysis)
    publish_queue(analysis)
    return analysis
