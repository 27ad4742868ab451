"""The false links that known nonmatches point to, for any of a project's linkages."""

from engine.checks.known_nonmatches import KnownFalse as KnownFalse
from engine.checks.known_nonmatches import known_false
from engine.decide.linkage import Cutoffs
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.decision import Decision


def known_false_at(analysis: Analysis, cutoffs: Cutoffs) -> KnownFalse | None:
    """None where no source is known to hold each person once, or the links are too few."""
    return known_false(analysis.ranking, analysis.ranking.linked(cutoffs), cutoffs.upper)


def known_false_of(analysis: Analysis, decision: Decision) -> KnownFalse | None:
    if decision.cutoffs is not None:
        return known_false_at(analysis, decision.cutoffs)
    linked = decision.linkage.links.pair
    linked = linked[linked >= 0]
    return known_false(analysis.ranking, linked[analysis.ranking.is_open[linked]])
