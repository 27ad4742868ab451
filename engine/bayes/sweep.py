"""The compiled moves of the sampler. Each leaves the posterior of the matching, given m and u, unchanged.

A matching is held twice, as each record's edge (or -1) in `link_a` and in `link_b`.
"""

import numpy as np
from numba import njit

from engine.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def fill_ratios(ratio: Floats, level_ratio: Floats, patterns: Ints, pattern: Ints, factor: Floats) -> None:
    """Set each edge's likelihood ratio from m / u at each level."""
    of_pattern = np.ones(len(patterns))
    for row in range(len(patterns)):
        for field in range(patterns.shape[1]):
            of_pattern[row] *= level_ratio[field, patterns[row, field]]
    for edge in range(len(ratio)):
        ratio[edge] = of_pattern[pattern[edge]] * factor[edge]


@njit(cache=True, nogil=True)
def relink(
    starts: Ints,
    edges: Ints,
    partner: Ints,
    ratio: Floats,
    own_link: Ints,
    partner_link: Ints,
    no_link: Floats,
    links: int,
    uniform: Floats,
) -> int:
    """Draw each record of one file afresh, between no link and its free candidates; give the new link count.

    A record's edges are `edges[starts[record]:starts[record + 1]]`. `no_link[n]` is the weight of
    staying unlinked when the other records have n links.
    """
    for record in range(len(starts) - 1):
        if own_link[record] >= 0:
            partner_link[partner[own_link[record]]] = -1
            own_link[record] = -1
            links -= 1
        total = 0.0
        for at in range(starts[record], starts[record + 1]):
            if partner_link[partner[edges[at]]] < 0:
                total += ratio[edges[at]]
        left = uniform[record] * (total + no_link[links])
        if left >= total:
            continue
        for at in range(starts[record], starts[record + 1]):
            edge = edges[at]
            if partner_link[partner[edge]] < 0:
                left -= ratio[edge]
                if left < 0:
                    own_link[record] = partner_link[partner[edge]] = edge
                    links += 1
                    break
    return links


@njit(cache=True, nogil=True)
def swap_partners(
    starts: Ints, a: Ints, b: Ints, ratio: Floats, link_a: Ints, link_b: Ints, uniform: Floats
) -> None:
    """Let two linked records of the first file trade partners, by Metropolis-Hastings.

    Without this, twins would have to pass through a most unlikely state with no link. A record proposes an
    edge in proportion to its ratio, so only the other record's two ratios decide acceptance.
    """
    for record in range(len(starts) - 1):
        mine, first, end = link_a[record], starts[record], starts[record + 1]
        if mine < 0 or end - first < 2:
            continue
        left = uniform[record, 0] * ratio[first:end].sum() - ratio[first]
        wanted = first
        while left >= 0 and wanted < end - 1:
            wanted += 1
            left -= ratio[wanted]
        theirs = link_b[b[wanted]]
        if wanted == mine or theirs < 0:
            continue
        rival = a[theirs]
        for offered in range(starts[rival], starts[rival + 1]):
            if b[offered] == b[mine] and uniform[record, 1] * ratio[theirs] < ratio[offered]:
                link_a[record] = link_b[b[wanted]] = wanted
                link_a[rival] = link_b[b[offered]] = offered


@njit(cache=True, nogil=True)
def add_levels(counts: Floats, link_a: Ints, patterns: Ints, pattern: Ints) -> None:
    """Add the linked pairs' levels to `counts` (F, L)."""
    for edge in link_a:
        if edge >= 0:
            for field in range(patterns.shape[1]):
                counts[field, patterns[pattern[edge], field]] += 1
