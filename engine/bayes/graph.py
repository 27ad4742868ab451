"""The bipartite graph of pairs that the sampler may link: those that no label decides or rules out."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import BLANK, Comparisons
from engine.compare.labels import Labels


@dataclass(frozen=True, eq=False)
class CandidateGraph:
    """The open pairs as edges, with the counts that m and u are drawn from.

    Shapes: E edges, sorted by (a, b); F fields; P patterns; L levels of the field that has most.
    """

    size_a: int
    size_b: int
    pair: Ints  # (E,) index among the retained pairs
    a: Ints  # (E,)
    b: Ints  # (E,)
    pattern: Ints  # (E,) row in `patterns`
    factor: Floats  # (E,) a fixed multiplier of the likelihood ratio
    patterns: Ints  # (P, F)
    levels: Ints  # (F,) how many each field has
    modelled: Flags  # (F, L) the levels that have an m and a u; any other says nothing either way
    totals: Floats  # (F, L) pairs at each level in the whole product of the files
    fixed: int  # labelled matches, which have no edges
    fixed_counts: Floats  # (F, L) their levels, where they were compared
    fitted_counts: Floats | None = None  # (F, L) if set, m and u are drawn from these in place of the links'

    def only(self, keep: Flags) -> "CandidateGraph":
        used, pattern = np.unique(self.pattern[keep], return_inverse=True)
        edges = {name: getattr(self, name)[keep] for name in ("pair", "a", "b", "factor")}
        return replace(self, **edges, pattern=pattern.astype(np.int32), patterns=self.patterns[used])


def level_totals(comparisons: Comparisons) -> Floats:
    """(F, L) pairs at each level, inside blocking or not."""
    totals = np.zeros((len(comparisons.fields), max(len(field.levels) for field in comparisons.fields)))
    for row, field in zip(totals, comparisons.fields, strict=True):
        row[: len(field.u)] = np.asarray(field.u) * comparisons.all_pairs
    # The shares of partial agreement come from a sample, which can fall short of the candidates' own count.
    return np.maximum(totals, level_counts(comparisons.patterns, comparisons.counts, totals.shape[1]))


def level_counts(patterns: Ints, counts: Floats | Ints, width: int) -> Floats:
    """(F, width) the sum of `counts` (P,) at each level of each field."""
    return np.array([np.bincount(column, counts, width) for column in patterns.T], float)


def candidate_graph(comparisons: Comparisons, labels: Labels, blanks: bool = False) -> CandidateGraph:
    """The graph of open pairs.

    With `blanks`, a blank is a level like any other; without, it is ignored, as in Sadinle's model.
    """
    pair = np.flatnonzero(labels.open_pairs(comparisons, "one-to-one"))
    used, pattern = np.unique(comparisons.pattern[pair], return_inverse=True)
    totals = level_totals(comparisons)
    compared = labels.pair[labels.is_match & (labels.pair >= 0)]
    labelled = comparisons.patterns[comparisons.pattern[compared]]
    levels, level = np.array([len(field.levels) for field in comparisons.fields]), np.arange(totals.shape[1])
    return CandidateGraph(
        size_a=comparisons.size_a,
        size_b=comparisons.size_b,
        pair=pair,
        a=comparisons.a[pair].astype(np.int32),
        b=comparisons.b[pair].astype(np.int32),
        pattern=pattern.astype(np.int32),
        factor=np.ones(len(pair)),
        patterns=np.ascontiguousarray(comparisons.patterns[used], np.uint8),
        levels=levels,
        modelled=(level < levels[:, None]) & ((level != BLANK) | blanks),
        totals=totals,
        fixed=int(labels.is_match.sum()),
        fixed_counts=level_counts(labelled, np.ones(len(labelled)), totals.shape[1]),
    )
