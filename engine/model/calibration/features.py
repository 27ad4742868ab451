"""The ways in which a model may be wrong about a whole class of pairs, as the features of a regression.

Each is scaled by how far a model is apt to be wrong in that way, so that one prior serves them all.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.pair_list import PairList

_FIELD = 3.5  # in log-odds, from a field's disagreement to its exact agreement
_LEVEL = 0.3  # of one level, beyond that
_TERM = 0.2  # as a share of a named term
_SLOPE = 0.05  # as a share of the whole log-odds
_CERTAIN = 20.0  # log-odds or terms; more says no more of how wrong they may be
_DOUBTFUL = 4.0  # log-odds; within them the scale may be stretched like a term
_LEAST_RIVAL = 0.01  # probability; a weaker rival hardly moves a pair


@dataclass(frozen=True, eq=False)
class Features:
    """For the retained pairs: their fields' levels, their terms, their log-odds, and 1."""

    pairs: PairList
    terms: Mapping[str, Floats]  # (N,) each, without the rivals' and the labels'
    log_odds: Floats  # (N,) before rivals and labels

    def of(self, some: Ints) -> Floats:
        """(pairs, D)"""
        columns = [scale * values for scale, values in self._measures(some)]
        if isinstance(self.pairs, Comparisons):
            levels = self.pairs.patterns[self.pairs.pattern[some]]
            columns += [basis[level] for basis, level in zip(self._bases, levels.T, strict=True)]
        return np.column_stack(columns).astype(float)

    def against_rivals(self, some: Ints, claims: tuple[Ints, ...], probability: Floats) -> Floats:
        """`of`, less the features of each pair's rivals by their `probability`: what lifts them lowers it."""
        table, likely = self.of(some), np.flatnonzero(probability > _LEAST_RIVAL)
        for claim in claims:
            rivals = likely[np.isin(claim[likely], claim[some])]
            claimed, row = np.unique(claim[some], return_inverse=True)
            cells = np.searchsorted(claimed, claim[rivals]), np.arange(len(rivals))
            shares = csr_array((probability[rivals], cells), shape=(len(claimed), len(rivals)))
            table -= (shares @ self.of(rivals))[row]
        return table

    def times(self, coefficients: Floats) -> Floats:
        """(N,) float32: every pair's features times the coefficients, without laying them out."""
        moved, left = np.zeros(len(self.pairs), np.float32), iter(coefficients.tolist())
        for scale, values in self._measures(slice(None)):
            moved += scale * next(left) * values
        if isinstance(self.pairs, Comparisons):
            by_pattern = np.zeros(len(self.pairs.patterns), np.float32)
            for basis, level in zip(self._bases, self.pairs.patterns.T, strict=True):
                by_pattern += (basis @ np.fromiter(left, float, basis.shape[1]))[level]
            moved += by_pattern[self.pairs.pattern]
        return moved

    def _measures(self, some: Ints | slice) -> Iterator[tuple[float, Floats]]:
        log_odds = self.log_odds[some]
        yield 1.0, np.ones_like(log_odds)
        yield _SLOPE, np.clip(log_odds, -_CERTAIN, _CERTAIN)
        yield _TERM, np.clip(log_odds, -_DOUBTFUL, _DOUBTFUL)
        for term in self.terms.values():
            yield _TERM, np.clip(term[some], -_CERTAIN, _CERTAIN)

    @cached_property
    def _bases(self) -> list[Floats]:
        """For each field, (levels, 1 + levels): how closely the level agrees, and which level it is."""
        assert isinstance(self.pairs, Comparisons)
        counts = (len(field.levels) for field in self.pairs.fields)
        return [
            np.column_stack(
                [_FIELD * np.append(0, np.linspace(-0.5, 0.5, count - 1)), _LEVEL * np.eye(count)]
            )
            for count in counts
        ]
