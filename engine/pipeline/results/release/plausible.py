"""Linkages drawn at random from what the model believes, so that an analysis can allow for linkage error."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints
from engine.bayes.posterior import SamplerSettings
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.population import current_draws, run_sampler, why_not_bayesian
from engine.progress import Progress


def drawn_links(
    analysis: Analysis, person: Ints, source: Ints, cohort: int, count: int, progress: Progress
) -> Iterator[tuple[Ints, Ints]]:
    """For each linkage, the places of its linked records: those of the source `cohort`, and their partners.

    `person` and `source` are each record's. What labels and rules have decided holds in every linkage.
    """
    ranking, offset = analysis.ranking, 0 if analysis.deduplicating else len(analysis.a)

    def ends(open_pairs: Ints) -> tuple[Ints, Ints, Floats]:
        links = ranking.linkage_of("", open_pairs[ranking.is_open[open_pairs]]).links
        own, other = np.append(links.a, links.b + offset), np.append(links.b + offset, links.a)
        wanted = (source[own] == cohort) & (source[other] != cohort)
        return own[wanted], other[wanted], np.tile(links.probability, 2)[wanted]

    if not why_not_bayesian(analysis):
        draws = current_draws(analysis)
        if draws is None or draws.stale:
            draws = run_sampler(analysis, draws.posterior.settings if draws else SamplerSettings(), progress)
        found = draws.posterior
        for draw in np.linspace(0, len(found.overlap) - 1, count).round():
            yield ends(found.pair[found.spell_pair[(found.spell_start <= draw) & (draw < found.spell_end)]])[
                :2
            ]
        return
    # The sampler needs two files with no repeats. Here each person draws one partner in each source, or none.
    own, other, chance = ends(np.flatnonzero(ranking.probability > 0))
    asker = person[own].astype(np.int64) * (source.max() + 1) + source[other]
    order = np.lexsort((-chance, person[other], asker))
    # Several records of one person are one candidate, as likely as the likeliest of them.
    order = order[(np.diff(asker[order], prepend=-1) != 0) | (np.diff(person[other[order]], prepend=-1) != 0)]
    _, starts, group = np.unique(asker[order], return_index=True, return_inverse=True)
    reached = np.cumsum(chance[order])
    total = np.bincount(group, chance[order], len(starts))
    rng = np.random.default_rng(analysis.spec.seed)
    for _ in range(count):
        point = rng.random(len(starts)) * np.maximum(total, 1)
        at = np.searchsorted(reached, (reached[starts] - chance[order][starts] + point)[point < total])
        chosen = order[np.minimum(at, len(order) - 1)]
        yield own[chosen], other[chosen]
