"""Missed matches, estimated from a stratified sample of the records that have no link.

Each sampled record is shown with its nearest records in the other file, and has a match among them or not.
So the estimate includes what blocking lost, and cannot exceed the number of unlinked records.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, gammaincinv

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.decide.design_rates import MODEL_DOUBT, most_matches
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import Ranking, rank
from engine.decide.sample_interval import Estimate, Strata
from engine.spec.linkage import single_sides

NO_STRATUM = 0
NO_MATCH, UNSURE = -1, -2
_EDGES = expit([-7.0, -4.5, -3.0, -1.5, 0.0])  # of the chance that a record's best candidate is its match
_UNFORESEEN = 0.01  # the share of any stratum's records that may have a match which the model cannot see
_MOST_UNSAMPLED = 0.25  # of an estimate, the part that may be the model's for want of a sample


def sampled_side(ranking: Ranking) -> int | None:
    """The file to sample: the smaller of those whose records have one match at most. None if neither."""
    sizes = ranking.pairs.size_a, ranking.pairs.size_b
    return min(single_sides(ranking.cardinality), key=sizes.__getitem__, default=None)


def unlinked(ranking: Ranking, cutoffs: Cutoffs, side: int) -> Flags:
    pairs, labels = ranking.pairs, ranking.labels
    free = np.ones((pairs.size_a, pairs.size_b)[side], bool)
    free[(pairs.a, pairs.b)[side][ranking.linked(cutoffs)]] = False
    free[(labels.a, labels.b)[side][labels.is_match]] = False
    return free


def match_chance(ranking: Ranking, side: int, without: Ints | None = None) -> Floats:
    """The model's chance that each record has a match among its candidates, less the pairs `without`."""
    pairs = ranking.pairs
    record, size = (pairs.a, pairs.b)[side], (pairs.size_a, pairs.size_b)[side]
    chance = sum_by(record, ranking.probability, size)
    if without is not None:
        chance = chance - sum_by(record[without], ranking.probability[without], size)
    return np.clip(chance, 0, 1)


def stratify(ranking: Ranking, side: int, wanted: Flags, earlier: Ints) -> Ints:
    """Each record's stratum. The `wanted` records that had none in `earlier` rounds get new ones.

    A record keeps its stratum, so that the answers of all rounds can be pooled.
    """
    best = np.zeros(len(wanted))
    np.maximum.at(best, (ranking.pairs.a, ranking.pairs.b)[side], ranking.probability)
    new, strata = wanted & (earlier == NO_STRATUM), earlier.copy()
    band = np.searchsorted(_EDGES, best[new])
    strata[new] = earlier.max(initial=NO_STRATUM) + 1 + np.unique(band, return_inverse=True)[1]
    return strata


def spread(chance: Floats) -> Floats:
    """The standard deviation of a record's answer, given the model's chance for its stratum."""
    share = np.clip(chance + _UNFORESEEN, 0, 0.5)
    return np.sqrt(share * (1 - share))


def without_records(ranking: Ranking, side: int, rows: Ints) -> Ranking:
    """The ranking as it would be if these records had no labels."""
    labels = ranking.labels
    others = labels.where(~np.isin((labels.a, labels.b)[side], rows))
    return rank(ranking.pairs, ranking.scores, others, ranking.cardinality)


@dataclass(frozen=True, eq=False)
class RecordSample:
    """Answered records, prepared so that missed matches can be estimated at any cutoffs."""

    ranking: Ranking
    blind: Ranking  # without the sampled records' labels, so that they fare as those they stand for do
    side: int
    strata: Ints  # of every record
    rows: Ints
    partners: Ints  # each one's match in the other file, NO_MATCH or UNSURE

    def missed_matches(self, cutoffs: Cutoffs, *, with_undecided: bool = False) -> Estimate | None:
        """The matches of unlinked records, less those that await review unless `with_undecided`.

        None if too many of them may lie among records that no answer stands for.
        """
        ranking, side, size = self.ranking, self.side, int(self.strata.max()) + 1
        waiting, tally = ranking.undecided(cutoffs), ranking.tally(cutoffs)
        chance = match_chance(ranking, side, None if with_undecided else waiting)
        free = unlinked(ranking, cutoffs, side)
        unread = free.copy()
        unread[self.rows[self.partners == NO_MATCH]] = False
        records = sum_by(self.strata, unread, size)
        expected = sum_by(self.strata, chance * unread, size)

        asked = unlinked(self.blind, cutoffs, side)[self.rows]
        missed, unsure = self.partners >= 0, self.partners == UNSURE
        if not with_undecided:
            ends = self.rows[missed], self.partners[missed]
            pair = ranking.pairs.find(ends[side], ends[1 - side])
            missed[missed] = ~np.isin(pair, self.blind.undecided(cutoffs))
        stratum = self.strata[self.rows]
        sure, errors, doubts = (sum_by(stratum, asked & some, size) for some in (~unsure, missed, unsure))
        seen = sure > 0
        plausible = expected[seen] / np.maximum(records[seen], 1) + _UNFORESEEN
        strata = Strata(records[seen], sure[seen], errors[seen], plausible)
        # Unsure records are left out of the estimate. The interval allows for none of them matching, or all.
        fewest = replace(strata, sampled=(sure + doubts)[seen])
        # Its upper end also allows for the candidates that were not shown, as the model rates them.
        unshown = sum_by(stratum, chance[self.rows] * asked * (self.partners == NO_MATCH), size)
        most = replace(fewest, errors=(errors + doubts + unshown)[seen])
        unseen = float(expected[~seen].sum())
        count = strata.count + unseen
        high = most.interval()[1] + min(MODEL_DOUBT * unseen, float(records[~seen].sum()))
        # Even if every record was read, those that showed no match may have one that was not shown.
        without_match = int(np.count_nonzero(self.partners == NO_MATCH))
        high = max(high, min(float(np.ceil(gammaincinv(unshown.sum() + 0.5, 0.975))), without_match))
        if not seen.any() or unseen > max(_MOST_UNSAMPLED * count, 1):
            return None
        found = tally.expected_matches - tally.expected_missed
        if with_undecided:
            found = tally.links - tally.expected_false
        room = most_matches(ranking) - found
        count, low, high = (min(one, room) for one in (count, fewest.interval()[0], max(high, count)))
        return Estimate(count, low, high, int(sure.sum()), int(errors.sum()), found=found)
