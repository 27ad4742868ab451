"""The compiled moves of the sampler. Each leaves the posterior of the matching, given m and u, unchanged.

A matching is held twice, as each record's edge (or -1) in `link_a` and in `link_b`.
"""

import numpy as np

from engine.kernels import kernel
from engine.kernels.layouts import (
    Float64s,
    Int32s,
    Int64s,
    Out,
    Table,
    UInt8s,
)


@kernel
def fill_ratios(
    ratio: Out[Float64s],
    level_ratio: Table[Float64s],
    patterns: Table[UInt8s],
    pattern: Int32s,
    factor: Float64s,
) -> None:
    """Set each edge's likelihood ratio from m / u at each level."""
    of_pattern = np.ones(len(patterns))
    for row in range(len(patterns)):
        for field in range(patterns.shape[1]):
            of_pattern[row] *= level_ratio[field, patterns[row, field]]
    for edge in range(len(ratio)):
        ratio[edge] = of_pattern[pattern[edge]] * factor[edge]


@kernel
def relink(
    starts: Int64s,
    edges: Int32s,
    partner: Int32s,
    ratio: Float64s,
    own_link: Out[Int32s],
    partner_link: Out[Int32s],
    no_link: Float64s,
    links: int,
    uniform: Float64s,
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


@kernel
def swap_partners(
    starts: Int64s,
    a: Int32s,
    b: Int32s,
    ratio: Float64s,
    link_a: Out[Int32s],
    link_b: Out[Int32s],
    uniform: Table[Float64s],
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


@kernel
def add_levels(
    counts: Out[Table[Float64s]], link_a: Int32s, patterns: Table[UInt8s], pattern: Int32s
) -> None:
    """Add the linked pairs' levels to `counts` (F, L)."""
    for edge in link_a:
        if edge >= 0:
            for field in range(patterns.shape[1]):
                counts[field, patterns[pattern[edge], field]] += 1
