"""When deduplicating, one entity may have many records, and its pairs are then not separate cases.

Its values are common without being evidence of chance, its pairs count as fewer when m is learned, and two
records that share likely partners are likelier to match. All of this is judged from the pairs' own
probabilities, so that it cannot feed on itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Floats
from engine.compare.comparisons import Comparisons
from engine.kernels import kernel
from engine.kernels.layouts import (
    Float64s,
    Int32s,
)
from engine.model.anchored import priors
from engine.progress import silent
from engine.threads import in_threads

_PAIRS_A_THREAD = 500_000


def likely_partners(pairs: Comparisons, probability: Floats, least: float) -> csr_array:
    """(records, records) the probabilities above `least`, in both directions."""
    likely = np.flatnonzero(probability > least)
    a, b = pairs.a[likely], pairs.b[likely]
    both_ways = np.tile(probability[likely], 2), (np.append(a, b), np.append(b, a))
    return csr_array(both_ways, shape=(pairs.size_a,) * 2)


def own_copies(comparisons: Comparisons, probability: Floats) -> Floats:
    """(records, F) how many other records of its own entity hold each of a record's values."""
    likely = np.flatnonzero(probability > priors.LEAST_PARTNER)
    agrees = (comparisons.patterns == [field.exact for field in comparisons.fields])[
        comparisons.pattern[likely]
    ]
    ends = np.append(comparisons.a[likely], comparisons.b[likely]), np.tile(np.arange(len(likely)), 2)
    return (
        csr_array((np.tile(probability[likely], 2), ends), shape=(comparisons.size_a, len(likely))) @ agrees
    )


@dataclass(frozen=True, eq=False)
class Partners:
    """(N,) each: what the other records say about a pair."""

    shared: Floats  # how many are surely one record's partners, and probably the other's
    apart: Floats  # how many are surely one's and not the other's, for the record that has fewer
    rivals: Floats  # the same for the record that has more, beyond those that shared partners vouch for
    best: Floats  # the probability of the best path through a shared one

    def factor(self, odds: Floats, nonmatch_odds: Floats) -> Floats:
        """What they multiply a pair's `odds` by, given its nonmatch classes' odds against being unrelated.

        An entity draws new records in proportion to its size. Beyond that, shared partners lift a weak pair
        towards its best path, but only against being unrelated: a twin resembles every record of the other.
        A record belongs to one entity, so a vague one that resembles several is less likely to be of each.
        """
        size = (1 + self.shared) / (1 + self.apart)
        lift = (1 + nonmatch_odds) / (size**-priors.RELATED_POWER + nonmatch_odds)
        to_best = self.best / np.maximum((1 - self.best) * odds, 1e-300)
        return size * np.minimum(lift, np.maximum(to_best, 1)) / (1 + priors.RIVAL_ODDS * self.rivals)


def partners_of(comparisons: Comparisons, probability: Floats) -> Partners:
    likely = likely_partners(comparisons, probability, priors.LEAST_PARTNER)
    sure, a, b = likely.power(priors.SURE_POWER), comparisons.a, comparisons.b
    graph = likely.indptr, likely.indices, likely.data, sure.data, priors.MOST_PARTNERS
    parts = [slice(first, first + _PAIRS_A_THREAD) for first in range(0, max(len(a), 1), _PAIRS_A_THREAD)]
    of_a, of_b, best = np.hstack(
        list(in_threads(lambda some: _shared(a[some], b[some], *graph), parts, "", silent))
    )
    degree, own = sure.sum(axis=1), probability**priors.SURE_POWER
    apart = np.maximum(np.minimum(degree[a] - of_a, degree[b] - of_b) - own, 0)
    shared = np.maximum(of_a, of_b)
    rivals = np.maximum(
        np.maximum(degree[a] - of_a, degree[b] - of_b) - own - priors.PARTNERS_VOUCHED * shared, 0
    )
    return Partners(shared, apart, rivals, best)


@kernel
def _shared(
    a: Int32s, b: Int32s, starts: Int32s, partner: Int32s, likely: Float64s, sure: Float64s, most: int
) -> Floats:
    """(3, N) the sure partners of `a` that are likely ones of `b`; the other way round; and the best.

    Pairs are sorted by `a`, whose partners are laid out once. Where `b` has very many, a sample is read.
    """
    shared, of_a, loaded = np.zeros((3, len(a))), np.zeros((len(starts), 2)), 0
    starts, partner = starts.view(np.uint32), partner.view(np.uint32)  # no test for a negative index
    for pair in range(len(a)):
        if a[pair] != loaded or not pair:
            for at in range(starts[loaded], starts[loaded + 1]):
                of_a[partner[at], 0] = of_a[partner[at], 1] = 0.0
            loaded = a[pair]
            for at in range(starts[loaded], starts[loaded + 1]):
                of_a[partner[at], 0], of_a[partner[at], 1] = sure[at], likely[at]
        first, end = starts[b[pair]], starts[b[pair] + 1]
        step, from_a, from_b, best = np.uint32(1 + (end - first) // most), 0.0, 0.0, 0.0
        for at in range(np.uint64(first), np.uint64(end), np.uint64(step)):
            via_a, via_b = of_a[partner[at], 0] * likely[at], of_a[partner[at], 1] * sure[at]
            from_a, from_b, best = from_a + via_a, from_b + via_b, max(best, max(via_a, via_b))
        shared[0, pair], shared[1, pair], shared[2, pair] = step * from_a, step * from_b, best
    return shared
