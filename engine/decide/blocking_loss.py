"""Matches that no blocking pass found, estimated from a search that ignores the passes."""

import numpy as np

from engine.arrays import Flags, Floats, sum_by
from engine.compare.comparisons import Comparisons
from engine.compare.pair_list import PairList
from engine.compare.search import SearchSample
from engine.decide.loss_estimate import BlockingLoss
from engine.graphs import components
from engine.model.fit import Scores
from engine.spec.blocking import leaves_pairs_out
from engine.spec.linkage import Spec, single_sides

_LEAST_RECALL = 0.5  # a search that finds less of the known matches says too little about the unknown ones
_UNSEEN = 0.5  # pairs added to those seen, since a search that finds no loss does not prove there is none
_LARGE_SHARE = 0.02  # of all matches: a smaller loss hardly moves a published figure
_AFFORDABLE = 3  # times the candidates that there are already
_FEWEST_SEEN = 3  # lost matches in the sample, so that a stray pair or two raise no warning


def _unknown(reason: str) -> BlockingLoss:
    return BlockingLoss(None, f"The number of matches lost in blocking is unknown, since {reason}.")


def blocking_loss(
    pairs: PairList,
    scores: Scores,
    spec: Spec,
    search: SearchSample | None = None,
    searched: Scores | None = None,
) -> BlockingLoss:
    """The expected matches among the searched pairs that no pass finds, scaled to the whole files.

    `searched` are the scores of the search's pairs, if it found any.
    """
    if not isinstance(pairs, Comparisons):
        return _unknown("another tool chose the pairs")
    if not leaves_pairs_out(spec.passes):
        return BlockingLoss(0.0, "Every pair was compared.")
    if search is None:
        return _unknown("no search was made beyond the passes. Link again, on one machine, to make one")
    if searched is None:
        return _unknown("a search that ignores the passes found no pairs")
    known = float(scores.probability.sum())
    found = searched.probability[~search.missed].sum()
    if found + _FEWEST_SEEN < _LEAST_RECALL * known / search.design_weight:
        return _unknown("a search that ignores the passes did not find most of the known matches either")
    seen = searched.probability * search.missed * _still_free(pairs, search, scores.probability, spec)
    lost = float(seen.sum() + _UNSEEN) * search.design_weight
    assumption = (
        f"Estimated by linking {search.records:,} records again without the passes. Matches too badly "
        "spoiled for a model to recognise are not counted, so the true loss may be higher."
    )
    if pairs.deduplicating:
        together = _in_one_cluster(pairs, search, scores.probability)
        if (joined := seen[together].sum() * search.design_weight) >= 1:
            assumption += f" About {joined:,.0f} of the lost pairs are linked through other records."
        seen = seen * ~together
    return BlockingLoss(lost, assumption, _warnings(search, seen, known + lost, pairs))


def _still_free(pairs: Comparisons, search: SearchSample, probability: Floats, spec: Spec) -> Floats:
    """The chance that no record outside the sample has taken each pair's partner."""
    free, flipped = np.ones(len(search.a)), pairs.size_b < pairs.size_a
    if int(not flipped) in single_sides(spec.cardinality, pairs.deduplicating):
        (ours, theirs), (asker, partner) = (
            (one.b, one.a) if flipped else (one.a, one.b) for one in (pairs, search)
        )
        outside = ~np.isin(ours, asker)
        taken = sum_by(theirs[outside], probability[outside], max(pairs.size_a, pairs.size_b))
        free = np.maximum(1 - taken[partner], 0)
    return free


def _in_one_cluster(pairs: Comparisons, search: SearchSample, probability: Floats) -> Flags:
    likely = probability > 0.5
    cluster = components(pairs.size_a, pairs.a[likely], pairs.b[likely])
    return cluster[search.a] == cluster[search.b]


def _warnings(search: SearchSample, seen: Floats, matches: float, pairs: Comparisons) -> tuple[str, ...]:
    """For a large loss, with the pass that would recover much of it, if one can be afforded."""
    lost = seen.sum() * search.design_weight
    if lost < _LARGE_SHARE * matches or seen.sum() < _FEWEST_SEEN:
        return ()
    names = _recovering_key(search.comparisons, seen, _AFFORDABLE * pairs.counts.sum() / pairs.all_pairs)
    advice = (
        f"Many agree on {' and on '.join(names)}: add a blocking pass on that, and link again"
        if names
        else "They share nothing rare enough to block on: check a sample of unlinked records"
    )
    return (
        f"About {lost:,.0f} matches ({lost / matches:.0%}) are lost in blocking. No pass finds them, so they "
        f"are neither linked nor counted in the error rates. {advice}.",
    )


def _recovering_key(small: Comparisons, seen: Floats, most: float) -> list[str]:
    """Fields on which a quarter of the `seen` matches agree together, and at most this share of pairs."""
    agrees = small.patterns == [field.exact for field in small.fields]
    left, names = sum_by(small.pattern, seen, len(agrees)), list[str]()
    rarity = -np.log([field.u[-1] for field in small.fields])
    needed = -np.log(most)
    while needed > 0 or not names:
        worth = (left @ agrees) ** 2 * rarity
        best = int(worth.argmax())
        left = left * agrees[:, best]
        if not worth[best] or left.sum() < seen.sum() / 4:
            return []
        names.append(small.fields[best].name)
        needed, rarity[best] = needed - rarity[best], 0
    return names
