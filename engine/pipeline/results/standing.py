"""Where a project stands on the path from files to an export, and how its error rates are known."""

from dataclasses import dataclass, replace
from typing import Literal

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.sample_rates import Estimate, sample_estimates
from engine.pipeline.clerical.sampling import never_compared
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import backlog
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.lineage import key_of
from engine.pipeline.results.checking import is_checked
from engine.pipeline.results.known_nonmatches import known_false_at
from engine.store.exports import export_serials


@dataclass(frozen=True)
class Standing:
    is_checked: bool
    to_review: int
    to_rule_on: int  # unsure, disputed or doubtful answers
    is_register: bool  # it has deliveries, rules, numbered people or changed records

    @property
    def next_step(self) -> Literal["check", "review", "rule", "export"]:
        if not self.is_checked:
            return "check"
        return "review" if self.to_review else "rule" if self.to_rule_on else "export"


def standing(analysis: Analysis) -> Standing:
    is_register = analysis.state.deliveries or analysis.spec.rules or export_serials(analysis.project)
    has_doubts = lineages_of(analysis).doubts(key_of(analysis.state)).size
    work = backlog(analysis)
    return Standing(is_checked(analysis), work.left, work.awaiting_ruling, bool(is_register or has_doubts))


@dataclass(frozen=True)
class KnownRate:
    """The figure to go by: the model's, unless a random sample rules it out."""

    count: float
    share: float
    sample: Estimate | None = None
    is_measured: bool = False  # the figure is the sample's
    is_disputed: bool = False  # the sample has more errors than this allows, though it may give no figure
    by_known_nonmatches: float | None = None  # a second opinion on the share, which needs no label


def model_rates(analysis: Analysis, cutoffs: Cutoffs, lost: float) -> tuple[KnownRate, KnownRate]:
    """False and missed matches as the model expects them, with those `lost` in blocking. It is quick."""
    tally = analysis.ranking.tally(cutoffs)
    missed = tally.expected_missed + lost
    share = missed / (tally.expected_matches + lost) if missed else 0.0
    return KnownRate(tally.expected_false, tally.false_match_rate), KnownRate(missed, share)


def known_rates(analysis: Analysis, cutoffs: Cutoffs) -> tuple[KnownRate, KnownRate]:
    """False and missed matches, each held against its sample."""
    sampled, lost = sample_estimates(analysis, cutoffs), never_compared(analysis)
    false, missed = model_rates(analysis, cutoffs, lost)
    unsampled = 0.0 if sampled.from_records else lost  # a sample of pairs cannot find these
    if known := known_false_at(analysis, cutoffs):
        false = replace(false, by_known_nonmatches=known.rate)
    if any("false matches" in one for one in sampled.disagreements):
        false = replace(false, is_disputed=True)
    return _held_against(false, sampled.false_matches), _held_against(
        missed, sampled.missed_matches, unsampled
    )


def _held_against(expected: KnownRate, sample: Estimate | str, beside: float = 0.0) -> KnownRate:
    if isinstance(sample, str):
        return expected
    sample = replace(sample, count=sample.count + beside, low=sample.low + beside, high=sample.high + beside)
    if sample.low <= expected.count <= sample.high + 0.5:
        return replace(expected, sample=sample)
    return KnownRate(sample.count, sample.rate(sample.count), sample, is_measured=True)
