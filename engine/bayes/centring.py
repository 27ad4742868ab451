"""Making the sampler draw from the fitted model, with every term and correction that it has."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, sum_by
from engine.bayes.chain import no_link_weights
from engine.bayes.graph import CandidateGraph, level_counts
from engine.bayes.posterior import SamplerSettings
from engine.model.fit import Scores
from engine.model.one_to_one.contest import RIVALS, unopposed_weight

_LARGEST_LOG = 80.0


def centred_on(graph: CandidateGraph, scores: Scores, settings: SamplerSettings) -> CandidateGraph:
    """The graph whose edges have the fit's odds, but for doubt about m and about the number of links.

    m is drawn about the fit's, and not from the links: that would take the fields as independent again, and
    drift to the look-alikes that the fit's further terms keep out.
    """
    probability, width = scores.probability[graph.pair], graph.totals.shape[1]
    matches = sum_by(graph.pattern, probability, len(graph.patterns))
    # A pair in doubt tells less of m than a known match would: p - p (1 - p), by the missing information.
    telling = probability @ probability / max(probability.sum(), 1e-9)
    linked = graph.fixed_counts + telling * level_counts(graph.patterns, matches, width)
    m = _log_shares(linked + settings.prior_m, graph)
    u = _log_shares(np.maximum(graph.totals - linked, 0) + settings.prior_u, graph)
    of_fields = (m - u)[np.arange(len(m)), graph.patterns].sum(axis=1)
    log_ratio = unopposed_weight(scores)[graph.pair] - of_fields[graph.pattern]
    if RIVALS in scores.terms:  # the weight is then against a free pair, and the sampler's own prior too
        no_link = no_link_weights(graph.size_a, graph.size_b, settings.prior_links, settings.prior_nonlinks)
        links = min(round(matches.sum()) + graph.fixed, len(no_link) - 2)
        log_ratio += scores.prior_log_odds + np.log(no_link[links])
    return replace(
        graph, factor=np.exp(np.clip(log_ratio, -_LARGEST_LOG, _LARGEST_LOG)), fitted_counts=linked
    )


def _log_shares(counts: Floats, graph: CandidateGraph) -> Floats:
    total = (counts * graph.modelled).sum(axis=1, keepdims=True)
    return np.log(counts / total) * graph.modelled
