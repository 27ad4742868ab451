"""What the trees see of a pair: finer evidence than its levels, and its place among the other pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from engine.arrays import Floats, Ints
from engine.compare.comparisons import BLANK, Comparisons
from engine.compare.pair_list import PairList
from engine.compare.similarities import KnownSimilarities, RecordValues

SCORE, RIVALS, PARTNERS = "the score", "rivals", "shared partners"
_CLEAR_LEAD = 15.0  # log-odds; a rival that is further behind is as good as none
_LEAST_PARTNER = 0.1  # probability
_BATCH = 20_000  # pairs whose records' partners are laid out at once


@dataclass(frozen=True, eq=False)
class PairFeatures:
    """The features of any of the retained pairs."""

    pairs: PairList
    log_odds: Floats  # (N,) before the trees; none may depend on the pair's own label
    rivals: Floats | None  # (N,) the part of the log-odds that is due to rivals, where they compete
    values: RecordValues | None

    def of(self, some: Ints) -> tuple[list[str], Floats]:
        """The evidence that each column belongs to, and the (pairs, columns) table, with NaN for blank."""
        evidence, columns = zip(*self._columns(some), strict=True)
        return list(evidence), np.stack(columns, axis=1, dtype=np.float32)

    def _columns(self, some: Ints) -> Iterator[tuple[str, Floats]]:
        pairs, a, b = self.pairs, self.pairs.a[some], self.pairs.b[some]
        yield SCORE, self.log_odds[some]
        if pairs.deduplicating:
            yield from ((PARTNERS, column) for column in self._partners(some))
        elif self.rivals is not None or not isinstance(pairs, Comparisons):  # few tools let rivals compete
            yield from ((RIVALS, column) for column in self._leads(some))
        if isinstance(pairs, Comparisons):
            for at, field in enumerate(pairs.fields):
                level = pairs.patterns[pairs.pattern[some], at]
                shares = pairs.share_a[at, a], pairs.share_b[at, b]
                yield field.name, np.where(level == BLANK, np.float32("nan"), level)
                yield field.name, np.minimum(*shares)
                yield field.name, np.maximum(*shares)
        if self.values is not None:
            yield from pairs.remembered("similarities", self._similarities, self.values.fields).of(some)

    def _similarities(self) -> KnownSimilarities:
        assert self.values is not None
        return KnownSimilarities(self.values, self.pairs)

    @cached_property
    def _likely(self) -> csr_array:
        return likely_partners(self.pairs, expit(self.log_odds), _LEAST_PARTNER)

    def _leads(self, some: Ints) -> Iterator[Floats]:
        """The pair's log-odds before rivals compete, and its lead over each record's best other candidate."""
        alone = self.log_odds if self.rivals is None else self.log_odds - self.rivals
        yield alone[some]
        for record, size in ((self.pairs.a, self.pairs.size_a), (self.pairs.b, self.pairs.size_b)):
            own = record[some]
            around = np.flatnonzero(np.isin(record, own, kind="table"))
            holder, odds = record[around], alone[around]
            best, second = np.full((2, size), -np.inf, alone.dtype)
            np.maximum.at(best, holder, odds)
            is_best = odds == best[holder]
            np.maximum.at(second, holder[~is_best], odds[~is_best])
            sole_best = (alone[some] == best[own]) & (np.bincount(holder[is_best], minlength=size) == 1)[own]
            yield np.minimum(alone[some] - np.where(sole_best, second[own], best[own]), _CLEAR_LEAD)

    def _partners(self, some: Ints) -> Iterator[Floats]:
        """The other likely partners that the two records share, and those that each has."""
        a, b = self.pairs.a[some], self.pairs.b[some]
        probability, likely = expit(self.log_odds[some]), self._likely
        shared = np.zeros(len(some))
        for start in range(0, len(some), _BATCH):
            batch = slice(start, start + _BATCH)
            shared[batch] = likely[a[batch]].multiply(likely[b[batch]]).sum(axis=1)
        own = probability * (probability > _LEAST_PARTNER)
        # Rounded, or the trees would split on what is left of subtracting the pair's own probability.
        fewer, more = np.sort(likely.sum(axis=1)[[a, b]] - own, axis=0).round(2)
        yield from (shared, fewer, more, fewer - shared)
        yield from ((shared + 0.5) / (partners + 1) for partners in (fewer, more))


def likely_partners(pairs: PairList, probability: Floats, least: float) -> csr_array:
    """(records, records) the probabilities above `least`, in both directions."""
    likely = np.flatnonzero(probability > least)
    a, b = pairs.a[likely], pairs.b[likely]
    both_ways = np.tile(probability[likely], 2), (np.append(a, b), np.append(b, a))
    return csr_array(both_ways, shape=(pairs.size_a,) * 2)
