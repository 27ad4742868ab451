"""The Fellegi-Sunter rule, prepared once so that any pair of cutoffs can be applied at once."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints, repeated, sharing
from engine.compare.comparisons import Comparisons
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.pair_list import PairList
from engine.compare.rule_book import RuledPairs
from engine.decide.assign import best_matching, best_of_each, touching, untied
from engine.decide.histogram import pruned_candidates
from engine.decide.linkage import Cutoffs, Linkage, decided_pairs
from engine.errors import PairdeskError
from engine.model.fit import Scores
from engine.progress import silent
from engine.remembering import Remembering
from engine.spec.linkage import Cardinality
from engine.spec.rules import NO_RULE
from engine.threads import together

NO_FIELDS = "This project's scores were imported, so it has no fields to fit a model to."
TIE = 1e-3  # weights this close cannot tell two rivals apart
_LEAST_PROBABILITY_ASSIGNED = 1e-4


@dataclass(frozen=True)
class Tally:
    """The counts of links and undecided pairs at some cutoffs, and the errors that the model expects."""

    links: int
    undecided: int
    expected_false: float  # among the links
    expected_missed: float  # matches among the candidates that are neither linked nor undecided
    expected_matches: float

    @property
    def false_match_rate(self) -> float:
        return self.expected_false / max(self.links, 1)

    @property
    def missed_match_rate(self) -> float:
        return self.expected_missed / self.expected_matches if self.expected_matches else 0.0


@dataclass(frozen=True, eq=False)
class PairsByWeight:
    """Pairs by falling weight, with running totals of their probabilities."""

    pairs: Ints
    descending: Floats  # their weights negated, since searchsorted needs a rising order
    matches: Floats  # entry k is the expected number of matches among the first k

    def above(self, weight: float) -> int:
        return int(np.searchsorted(self.descending, np.float32(-weight), "left"))

    def at_or_above(self, weight: float) -> int:
        return int(np.searchsorted(self.descending, np.float32(-weight), "right"))


@dataclass(frozen=True, eq=False)
class Ranking(Remembering):
    """The retained pairs in order of weight, after labels and the assignment among rivals.

    A pair is open unless a label or a rule decides it or rules it out. Weights are compared as float32.
    """

    pairs: PairList
    scores: Scores
    labels: Labels
    cardinality: Cardinality  # many-to-many when deduplicating
    probability: Floats  # (N,) 1 or 0 where labels have settled the pair
    is_open: Flags  # (N,)
    assigned: Flags  # (N,) open, and part of a best assignment; among tied rivals, any one
    settled_at: Floats  # (N,) once the upper cutoff is below this, the pair or a rival is a link
    linkable: PairsByWeight  # those in every best assignment
    others: PairsByWeight  # the other open pairs
    others_settled_at: Floats  # in the order of `others`
    others_probability: Floats
    labelled_matches: int  # with the links of rules
    expected_matches: float
    ruled: RuledPairs | None = None

    def kept_apart(self, a: Ints, b: Ints) -> Flags:
        """Marks the pairs of rows that a rule, or their source, forbids to be one person."""
        apart = np.zeros(len(a), bool) if self.pairs.sources is None else ~self.pairs.sources.allows(a, b)
        return apart if self.ruled is None else apart | (self.ruled.book.barring(a, b) != NO_RULE)

    def never_chained(self, a: Ints, b: Ints) -> Flags:
        """Marks those, and the pairs that are for a clerk: no chain of links may make them one person."""
        apart = self.kept_apart(a, b)
        return apart if self.ruled is None else apart | (self.ruled.book.holding(a, b) != NO_RULE)

    @property
    def comparisons(self) -> Comparisons:
        """The pairs with their fields' levels, which imported scores lack."""
        if not isinstance(self.pairs, Comparisons):
            raise PairdeskError(NO_FIELDS)
        return self.pairs

    def tally(self, cutoffs: Cutoffs) -> Tally:
        linked = self.linkable.above(cutoffs.upper)
        reached = max(self.linkable.at_or_above(cutoffs.lower), linked)
        others = self.others.at_or_above(cutoffs.lower)
        waiting = self.others_settled_at[:others] <= np.float32(cutoffs.upper)
        found = self.linkable.matches[reached] + np.einsum("i,i", self.others_probability[:others], waiting)
        return Tally(
            links=linked + self.labelled_matches,
            undecided=reached - linked + int(np.count_nonzero(waiting)),
            expected_false=max(float(linked - self.linkable.matches[linked]), 0.0),
            expected_missed=max(float(self.expected_matches - self.labelled_matches - found), 0.0),
            expected_matches=self.expected_matches,
        )

    def linked(self, cutoffs: Cutoffs) -> Ints:
        """The open pairs that the cutoffs link."""
        return self.linkable.pairs[: self.linkable.above(cutoffs.upper)]

    def undecided(self, cutoffs: Cutoffs) -> Ints:
        reaches = self.scores.weight >= np.float32(cutoffs.lower)
        return np.flatnonzero(self.is_open & reaches & (self.settled_at <= np.float32(cutoffs.upper)))

    def unassigned(self) -> Flags:
        """Marks the open pairs that cannot be links, though no rival can either: those tied or held."""
        return self.is_open & np.isneginf(self.settled_at)

    def linkage(self, cutoffs: Cutoffs) -> Linkage:
        return self.linkage_of("cutoffs", self.linked(cutoffs), self.undecided(cutoffs))

    def linkage_of(self, rule: str, linked: Ints, undecided: Ints | None = None) -> Linkage:
        """The given open pairs as links, together with those of labels and rules."""

        waiting = linked[:0] if undecided is None else undecided
        return Linkage(
            rule,
            decided_pairs(self.pairs, self.scores, linked, self.probability, self.labels, self.ruled),
            decided_pairs(self.pairs, self.scores, waiting, self.probability, NO_LABELS),
            self.expected_matches,
        )

    def look_up(self, a: Ints, b: Ints) -> tuple[Ints, Floats, Floats]:
        """Any pairs' indices, and the model's weights and probabilities; -1 and NaN where not retained."""
        pair = self.pairs.find(a, b)
        weight = np.full(len(pair), np.nan)
        weight[pair >= 0] = self.scores.weight[pair[pair >= 0]]
        return pair, weight, expit(weight + self.scores.prior_log_odds)

    def between(self, low: float, high: float, limit: int, among: Flags | bool = True) -> Ints:
        """Up to `limit` retained pairs with low <= weight < high, heaviest first, evenly spread."""
        weight = self.scores.weight
        inside = np.flatnonzero((weight >= low) & (weight < high) & among)
        if len(inside) > limit:
            inside = inside[np.linspace(0, len(inside) - 1, limit).astype(np.int64)]
        return inside[np.argsort(-weight[inside], kind="stable")]


def rank(
    pairs: PairList, scores: Scores, labels: Labels, cardinality: Cardinality, ruled: RuledPairs | None = None
) -> Ranking:
    if pairs.deduplicating:
        cardinality = "many-to-many"
    weight = scores.weight
    is_open = labels.open_pairs(pairs, cardinality)
    certain = labels.pair[labels.is_match]
    if ruled is not None:
        is_open &= ~ruled.barred & ruled.links.open_pairs(pairs, cardinality)
        certain = np.append(certain, ruled.links.pair)
    probability = np.where(is_open, scores.probability, 0.0)
    labelled_matches, claims = len(certain), pairs.claims(cardinality)
    pruned_weight, pruned_count = pruned_candidates(pairs, scores)
    unretained = float(pruned_count @ expit(pruned_weight + scores.prior_log_odds))
    expected_matches = float(probability.sum()) + labelled_matches + unretained
    probability[certain[certain >= 0]] = 1.0

    (assigned, linkable), by_weight = together(
        "",
        silent,
        lambda: _assign(claims, scores, is_open),
        lambda: _by_falling_weight(is_open, weight),
    )
    if ruled is not None:  # as after a tie, neither the pair nor a rival is a link until a clerk says so
        linkable = linkable & ~ruled.held
    settled_at = np.where(linkable, weight, np.float32(-np.inf))
    for record in claims:
        np.maximum(settled_at, _weight_of_chosen(record, weight, linkable), out=settled_at)
    can_link = linkable[by_weight]
    links, others = together(
        "",
        silent,
        *(partial(_with_totals, by_weight[some], weight, probability) for some in (can_link, ~can_link)),
    )
    return Ranking(
        pairs,
        scores,
        labels,
        cardinality,
        probability,
        is_open,
        assigned,
        settled_at,
        links,
        others,
        settled_at[others.pairs],
        probability[others.pairs],
        labelled_matches,
        expected_matches,
        ruled,
    )


def _assign(claims: tuple[Ints, ...], scores: Scores, is_open: Flags) -> tuple[Flags, Flags]:
    """Marks a best assignment of the open pairs, and the part of it that no equally good one goes without."""
    if not claims:
        return is_open, is_open
    assigned, linkable = np.zeros((2, len(is_open)), bool)
    if len(claims) == 1:
        record = claims[0]
        assigned[is_open] = best_of_each(record[is_open], scores.weight[is_open])
        as_good = scores.weight >= _weight_of_chosen(record, scores.weight, assigned) - TIE
        return assigned, assigned & ~sharing(record, is_open & ~assigned & as_good)
    # Most likely pairs have no rival, and are links with no more ado.
    is_likely = is_open & (scores.probability >= _LEAST_PROBABILITY_ASSIGNED)
    alone = ~(repeated(claims[0][is_likely]) | repeated(claims[1][is_likely]))
    assigned[is_likely] = linkable[is_likely] = alone
    likely = np.flatnonzero(is_likely & ~assigned)
    a, b, probability = claims[0][likely], claims[1][likely], scores.probability[likely]

    def choose(gain: Floats, margin: Floats) -> Flags:
        best = best_matching(a, b, gain)
        sure = untied(a, b, gain, best, margin)
        assigned[likely[best]] = linkable[likely[sure]] = True
        return sure

    # The likeliest matching has the largest sum of log-odds.
    log_odds = scores.weight[likely].astype(np.float64) + scores.prior_log_odds
    above_even = log_odds > TIE
    sure = choose(np.where(above_even, log_odds, 0), np.full(len(likely), TIE))
    # Records that it neither links nor leaves tied then get their best partners too, in case the upper
    # cutoff goes below even odds.
    tied = above_even & ~touching(a, b, sure)
    choose(np.where(touching(a, b, sure | tied), 0, probability), TIE * probability * (1 - probability))
    return assigned, linkable


def _weight_of_chosen(record: Ints, weight: Floats, chosen: Flags) -> Floats:
    """For each pair, the weight of the chosen pair that has its record."""
    by_record = np.full(int(record.max(initial=0)) + 1, -np.inf, np.float32)
    by_record[record[chosen]] = weight[chosen]
    return by_record[record]


def _by_falling_weight(keep: Flags, weight: Floats) -> Ints:
    pairs = np.flatnonzero(keep).astype(np.int32)
    return pairs[np.argsort(-weight[pairs])]


def _with_totals(pairs: Ints, weight: Floats, probability: Floats) -> PairsByWeight:
    matches = np.zeros(len(pairs) + 1)
    np.cumsum(probability[pairs], out=matches[1:])
    return PairsByWeight(pairs, -weight[pairs], matches)
