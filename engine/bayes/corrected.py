"""Carrying what labels have taught the fit into the sampler.

The sampler's own draws of m, u and the share of records that link would undo a correction that was merely
added to the weights. So the corrected odds take their place.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from engine.arrays import Floats, sum_by
from engine.bayes.graph import CandidateGraph
from engine.compare.labels import Labels

_FULLEST = 1 - 1e-6  # the most that a record's candidates may hold between them
_PRIOR_ERROR = 1.0  # of a shift in log-odds, before any label
_BANDS = expit(np.array([-4.0, -2, 0, 2, 4]))  # labels vouch only for the pairs of their own band


def corrected_graph(graph: CandidateGraph, probability: Floats, labels: Labels) -> CandidateGraph:
    """The graph whose posterior is centred on `probability` (N,), and as unsure of it as the labels leave."""
    p = probability[graph.pair]
    p = p * _FULLEST / np.maximum(np.maximum(*_held(graph, p)), _FULLEST)
    held_a, held_b = _held(graph, p)
    # Links gained for a unit of shift. It is less than Σ p(1 - p), since rivals take from each other.
    slope = min(p @ (1 - held_a), p @ (1 - held_b))
    error = _count_error(p, probability[labels.pair[labels.pair >= 0]])
    return replace(
        graph,
        factor=p * (1 - p) / ((1 - held_a) * (1 - held_b)),  # these give those marginals, exactly on a tree
        shift_error=float(min(error / max(slope, 1e-9), _PRIOR_ERROR)),
    )


def _count_error(p: Floats, labelled: Floats) -> float:
    """The standard error of Σ p, where each band's log-odds are known only as well as its labels tell."""
    slope, information = (
        np.bincount(np.searchsorted(_BANDS, some), some * (1 - some), len(_BANDS) + 1)
        for some in (p, labelled)
    )
    return float(np.sqrt(np.sum(slope**2 / (information + _PRIOR_ERROR**-2))))


def _held(graph: CandidateGraph, p: Floats) -> tuple[Floats, Floats]:
    """(E,) each: the probability that the edge's first, and second, record has a link."""
    return sum_by(graph.a, p)[graph.a], sum_by(graph.b, p)[graph.b]
