"""How the review stands: the one count of what is left, of labels and of pace, for every screen and file."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Ints, among, distinct
from engine.decide.linkage import Cutoffs, DecidedPairs, Linkage
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.project.queue import clusters_now, doubts, drawn_and_unread
from engine.review.agreement import seconds_per_pair
from engine.review.events import Label
from engine.review.ids import pair_keys, present_statuses
from engine.review.ledger import UNRESOLVED, Ledger


@dataclass(frozen=True)
class Backlog:
    left: int  # questions that nobody has answered, as Review counts them
    sampled: int  # those of them that were drawn, and are not in doubt
    awaiting_ruling: int
    labels: int  # pairs with a settled verdict
    seconds_per_pair: float | None

    @property
    def counts(self) -> dict[str, int]:
        """For an export, which is the same for the same labels, however quickly they were given."""
        return {name: count for name, count in vars(self).items() if name != "seconds_per_pair"}


def backlog(analysis: Analysis, cutoffs: Cutoffs | None = None) -> Backlog:
    """At the project's cutoffs, or at others."""
    ledger = ledger_of(analysis)
    doubtful = doubts(analysis, ledger, cutoffs)
    sampled = len(np.setdiff1d(drawn_and_unread(analysis, ledger), doubtful))
    return Backlog(
        len(doubtful) + sampled,
        sampled,
        len(_unresolved(analysis, ledger)),
        len(analysis.labels),
        seconds_per_pair(ledger.live(Label)),
    )


def linkage_at(analysis: Analysis, cutoffs: Cutoffs) -> Linkage:
    """The links at some cutoffs. Undecided are Review's questions, and doubtful pairs that await a ruling."""
    ledger, size, ranking = ledger_of(analysis), len(analysis.b), analysis.ranking
    linkage = ranking.linkage(cutoffs)
    between = linkage.undecided.a.astype(np.int64) * size + linkage.undecided.b
    awaiting = np.intersect1d(_unresolved(analysis, ledger), between)
    return replace(
        linkage, undecided=_undecided(analysis, np.union1d(doubts(analysis, ledger, cutoffs), awaiting))
    )


def pairs_in_question(analysis: Analysis, asked: DecidedPairs, cutoffs: Cutoffs) -> tuple[DecidedPairs, Ints]:
    """Within one file: all pairs in doubt between the people who are `asked` about, and each's question."""
    size, person, between = (
        len(analysis.b),
        clusters_now(analysis, cutoffs),
        analysis.ranking.undecided(cutoffs),
    )

    def question_key(a: Ints, b: Ints) -> Ints:
        """A question about a record's place within its person settles only itself."""
        people = np.sort([person[a], person[b]], axis=0).astype(np.int64)
        return np.where(
            people[0] == people[1], -1 - (a.astype(np.int64) * size + b), people[0] * size + people[1]
        )

    keys, first = np.unique(question_key(asked.a, asked.b), return_index=True)
    a, b = np.append(asked.a, analysis.pairs.a[between]), np.append(asked.b, analysis.pairs.b[between])
    found = _undecided(analysis, distinct((a.astype(np.int64) * size + b)[among(question_key(a, b), keys)]))
    return found, first[np.searchsorted(keys, question_key(found.a, found.b))]


def _undecided(analysis: Analysis, keys: Ints) -> DecidedPairs:
    ranking, (a, b) = analysis.ranking, np.divmod(keys, len(analysis.b))
    pair, weight, _ = ranking.look_up(a, b)
    probability = np.where(pair >= 0, ranking.probability[pair], 0.0)
    held_by = ranking.ruled.book.holding(a, b) if ranking.ruled else None
    return DecidedPairs(a, b, pair, weight, probability, np.zeros(len(a), bool), held_by)


def are_in_review(analysis: Analysis, a: Ints, b: Ints) -> Flags:
    """Marks the pairs of rows that an undecided pair will settle: itself, or one of the same two people."""
    waiting = linkage_at(analysis, analysis.cutoffs).undecided
    ends = [(a, b), (waiting.a, waiting.b)]
    if analysis.deduplicating:
        person = clusters_now(analysis)
        ends = [(np.minimum(person[x], person[y]), np.maximum(person[x], person[y])) for x, y in ends]
    own, asked = (x.astype(np.int64) * len(analysis.b) + y for x, y in ends)
    return np.isin(own, asked)


def _unresolved(analysis: Analysis, ledger: Ledger) -> Ints:
    statuses = present_statuses(ledger, analysis.a, analysis.b, analysis.spec.cardinality)[0]
    pairs = [pair for pair, status in statuses.items() if status in UNRESOLVED]
    return pair_keys(analysis.a, analysis.b, pairs, analysis.deduplicating)
