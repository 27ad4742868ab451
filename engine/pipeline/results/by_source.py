"""A linkage of several sources, two of them at a time."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.decide.histogram import Histogram
from engine.decide.linkage import Linkage
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import linkage_at

SourcePair = tuple[str, str]


@dataclass(frozen=True)
class SourcePairTally:
    a: str
    b: str
    links: int
    undecided: int
    expected_false: float


def source_pairs(analysis: Analysis) -> list[SourcePair]:
    """Each two sources, and a source with itself if it may hold a person twice."""
    if (sources := analysis.pairs.sources) is None:
        return []
    return [(sources.names[one], sources.names[other]) for one, other in np.argwhere(sources.all_pairs)]


def is_between(analysis: Analysis, between: SourcePair, a: Ints, b: Ints) -> Flags:
    sources = analysis.pairs.sources
    assert sources is not None
    first, second = sorted(map(sources.names.index, between))
    return sources.cells(a, b) == first * len(sources) + second


def tallies_by_source(analysis: Analysis, linkage: Linkage) -> list[SourcePairTally]:
    def tally(between: SourcePair) -> SourcePairTally:
        links, waiting = (
            is_between(analysis, between, one.a, one.b) for one in (linkage.links, linkage.undecided)
        )
        false = float((1 - linkage.links.probability[links]).sum())
        return SourcePairTally(*between, int(links.sum()), int(waiting.sum()), round(false, 3))

    return list(map(tally, source_pairs(analysis)))


def figures_between(analysis: Analysis, between: SourcePair) -> tuple[Histogram, SourcePairTally]:
    tallies = tallies_by_source(analysis, linkage_at(analysis, analysis.cutoffs))
    return _histogram(analysis, between), tallies[source_pairs(analysis).index(between)]


def _histogram(analysis: Analysis, between: SourcePair) -> Histogram:
    """On the whole project's bars. Candidates that were only counted have no sources, and are left out."""
    whole, scores, labels = analysis.histogram, analysis.scores, analysis.labels
    own = is_between(analysis, between, analysis.pairs.a, analysis.pairs.b)
    labels = labels.where(np.append(own, False)[labels.pair])

    def count(pairs: Flags | Ints, each: Floats | None = None) -> Floats:
        weight = np.clip(scores.weight[pairs], whole.edges[0], whole.edges[-1])
        return np.histogram(weight, whole.edges, weights=each)[0].astype(float)

    matches, nonmatches = labels.pair[labels.is_match], labels.pair[~labels.is_match]
    return Histogram(
        whole.edges, count(own), count(own, scores.probability[own]), count(matches), count(nonmatches)
    )
