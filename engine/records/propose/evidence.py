"""Agreement between two columns among seed matches, against agreement by chance."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from engine.arrays import Ints
from engine.records.clean import text
from engine.records.clean.points import metres_between, positions
from engine.records.clean.standardise import share_codes
from engine.records.table import BLANK_CODE, VALUE_BREAK

ENOUGH = 8  # fewer pairs than this show nothing
NEAR = 0.1  # the closest share of unrelated pairs
KEPT_KAPPAS = (0.2, 0.4, 0.6, 0.8, 0.9, 0.97)  # from an address after many years to a birth date
CONSTANT = 0.999  # chance agreement above which kappa is noise
MOSTLY_TIED = 0.9  # of unrelated pairs within the closest gap: nearness then means nothing
LEAST_PROBABILITY = 1e-6  # keeps logarithms finite
CODE_SEEN = 3  # times together before one code is taken to translate another
CODE_MAJORITY = 0.6  # of a code's seed matches, which must show the same translation

Gaps = Callable[[pa.Array, pa.Array], np.ndarray]


@dataclass(frozen=True)
class ColumnAgreement:
    observed: float
    chance: float
    pairs: int

    @property
    def kappa(self) -> float:
        """Cohen's: 0 for agreement by chance, 1 for perfect."""
        return (self.observed - self.chance) / (1 - self.chance)

    @property
    def log_bayes_factor(self) -> float:
        """For a column that matches keep, with any of KEPT_KAPPAS, against one that agrees by chance."""
        if not self.pairs or self.chance > CONSTANT:
            return 0.0
        u, agreeing = max(self.chance, LEAST_PROBABILITY), self.observed * self.pairs
        ratios = [
            agreeing * math.log(1 + kappa * (1 - u) / u) + (self.pairs - agreeing) * math.log(1 - kappa)
            for kappa in KEPT_KAPPAS
        ]
        return float(np.logaddexp.reduce(ratios)) - math.log(len(ratios))

    @property
    def weight(self) -> float:
        """The expected match weight (the Kullback-Leibler divergence of m from u), in natural logs."""
        if self.observed <= self.chance:
            return 0.0
        m, u = min(self.observed, 1 - LEAST_PROBABILITY), max(self.chance, LEAST_PROBABILITY)
        return float(m * np.log(m / u) + (1 - m) * np.log((1 - m) / (1 - u)))


NO_AGREEMENT = ColumnAgreement(0, 0, 0)


def both_filled(left: pa.Array, right: pa.Array) -> tuple[pa.Array, pa.Array]:
    filled = pc.and_(pc.not_equal(left, ""), pc.not_equal(right, ""))
    return left.filter(filled), right.filter(filled)


def equality(x: pa.Array, y: pa.Array) -> ColumnAgreement:
    """Exact agreement."""
    if len(x) < ENOUGH:
        return NO_AGREEMENT
    rows = np.arange(len(x))
    values, (a, b) = share_codes([(x, rows), (y, rows)])
    chance = np.bincount(a, minlength=len(values)) @ np.bincount(b, minlength=len(values)) / len(a) ** 2
    return (
        NO_AGREEMENT if chance > CONSTANT else ColumnAgreement(float((a == b).mean()), float(chance), len(a))
    )


def nearness(
    x: pa.Array,
    y: pa.Array,
    numeric: bool,
    unrelated: tuple[pa.Array, pa.Array] | None = None,
    gaps_of: Gaps | None = None,
) -> ColumnAgreement:
    """Agreement as being closer than most unrelated pairs: two measured heights are seldom equal."""
    unrelated = unrelated or (x, y.take(shuffled(len(y))))
    if not len(x) or len(unrelated[0]) < ENOUGH:
        return NO_AGREEMENT
    gaps_of = gaps_of or partial(_gaps, numeric=numeric)
    gaps, random = gaps_of(x, y), gaps_of(*unrelated)
    cut = np.quantile(random, NEAR, method="lower")
    chance = float((random <= cut).mean())
    return (
        NO_AGREEMENT if chance > MOSTLY_TIED else ColumnAgreement(float((gaps <= cut).mean()), chance, len(x))
    )


def metres_apart(x: pa.Array, y: pa.Array) -> np.ndarray:
    return metres_between(positions(x), positions(y))


def nothing_shared(x: pa.Array, y: pa.Array) -> np.ndarray:
    """1 for two lists with no value in common, else 0."""
    lists = (pc.split_pattern(cells, VALUE_BREAK).to_pylist() for cells in (x, y))
    return np.array([set(one).isdisjoint(other) for one, other in zip(*lists, strict=True)], float)


def commonest_gap(x: pa.Array, y: pa.Array) -> int:
    """The modal difference between numbers, such as ages that were taken years apart."""
    gaps, counts = np.unique(np.round(text.to_numbers(x) - text.to_numbers(y)), return_counts=True)
    return int(gaps[counts.argmax()])


def shifted(numbers: pa.Array, gap: int) -> pa.Array:
    return text.from_numbers(text.to_numbers(numbers) + gap)


def translation(x: pa.Array, y: pa.Array) -> dict[str, str]:
    """For each of y's codes, the one of x's that it nearly always goes with."""
    together = Counter(zip(y.to_pylist(), x.to_pylist(), strict=True))
    totals = Counter(y.to_pylist())
    return dict(
        sorted(
            pair
            for pair, count in together.items()
            if count >= CODE_SEEN and count > CODE_MAJORITY * totals[pair[0]]
        )
    )


def neighbouring_rows(*keys: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows that have the same codes, none blank; each row is paired with the next such."""
    codes = np.array(keys)
    rows = np.flatnonzero((codes != BLANK_CODE).all(axis=0))
    rows = rows[np.lexsort(codes[:, rows])]
    same = (codes[:, rows[:-1]] == codes[:, rows[1:]]).all(axis=0)
    return rows[:-1][same], rows[1:][same]


def shuffled(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)


def _gaps(x: pa.Array, y: pa.Array, numeric: bool) -> np.ndarray:
    if numeric:
        first, second = (text.to_numbers(text.clean(cells, "number")) for cells in (x, y))
        return np.nan_to_num(np.abs(first - second), nan=np.inf)
    return cpdist(x.to_pylist(), y.to_pylist(), scorer=Indel.normalized_distance)
