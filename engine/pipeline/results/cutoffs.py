"""Cutoffs that an analyst may choose for a project."""

from engine.decide.cutoffs import cutoffs_for_rates, default_cutoffs
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import Tally as Tally
from engine.pipeline.project.analysis import Analysis


def usual_cutoffs(analysis: Analysis) -> Cutoffs:
    """Those of a new project, which review the pairs that are between 10% and 90% likely to match."""
    return default_cutoffs(analysis.scores)


def cutoffs_for_targets(analysis: Analysis, false_match_rate: float, missed_match_rate: float) -> Cutoffs:
    """The narrowest review region whose expected errors are within both rates."""
    return cutoffs_for_rates(analysis.ranking, false_match_rate, missed_match_rate)
