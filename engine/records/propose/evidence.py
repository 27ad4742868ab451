"""Agreement between two columns among seed matches, against agreement by chance."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.fuzz import token_set_ratio
from rapidfuzz.process import cpdist

from engine.arrays import Floats, Ints
from engine.records.clean import text
from engine.records.clean.dates import day_range
from engine.records.clean.points import metres_between, positions
from engine.records.clean.standardise import share_codes
from engine.records.table import BLANK_CODE, VALUE_BREAK
from engine.spec.kinds import KINDS, Kind

ENOUGH = 8  # fewer pairs than this show nothing
MOSTLY = 0.5  # the kappa of a column that most matches agree on
PLAIN_EVIDENCE = 4  # a log Bayes factor
NEAR = (0.01, 0.1)  # the closest shares of unrelated pairs
KEPT_KAPPAS = (0.2, 0.4, 0.6, 0.8, 0.9, 0.97)  # from an address after many years to a birth date
CONSTANT = 0.999  # chance agreement above which kappa is noise
LEAST_PROBABILITY = 1e-6  # keeps logarithms finite
LETTERS_COMPARED = 200  # of a text; the work grows with the square


@dataclass(frozen=True)
class ColumnAgreement:
    observed: float
    chance: float
    pairs: int

    @property
    def kappa(self) -> float:
        """Cohen's: 0 for agreement by chance, 1 for perfect."""
        return (self.observed - self.chance) / max(1 - self.chance, LEAST_PROBABILITY)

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


def nearness(gaps: Floats, unrelated: Floats) -> ColumnAgreement:
    """Agreement as being closer than most unrelated pairs: two measured heights are seldom equal."""
    if not len(gaps) or len(unrelated) < ENOUGH:
        return NO_AGREEMENT
    within = [
        ColumnAgreement(
            float((gaps < cut).mean()), ((unrelated < cut).sum() + 1) / (len(unrelated) + 1), len(gaps)
        )
        for cut in np.maximum([0, *np.quantile(unrelated, NEAR, method="lower")], LEAST_PROBABILITY)
    ]
    return max(within, key=lambda one: one.log_bayes_factor)


def gaps_between(x: pa.Array, y: pa.Array, kind: Kind) -> Floats:
    """How far apart standardised values are, in their own way; 0 where they could be the same."""
    match KINDS[kind].form:
        case "point":
            return metres_apart(x, y)
        case "number":
            return np.abs(text.to_numbers(x) - text.to_numbers(y))
        case "date":
            first, last = np.array([day_range(x), day_range(y)]).transpose(1, 0, 2)
            return np.maximum(first.max(axis=0) - last.min(axis=0), 0)
        case "words":
            starts = (pc.utf8_slice_codeunits(cells, 0, LETTERS_COMPARED).to_pylist() for cells in (x, y))
            return 100 - cpdist(*starts, scorer=token_set_ratio)
    ends = map(text.last_digits, (x, y)) if kind == "identifier" else (x, y)
    return np.asarray(pc.not_equal(*ends), float)


def metres_apart(x: pa.Array, y: pa.Array) -> np.ndarray:
    return metres_between(positions(x), positions(y))


def nothing_shared(x: pa.Array, y: pa.Array) -> np.ndarray:
    """1 for two lists with no value in common, else 0."""
    lists = (pc.split_pattern(cells, VALUE_BREAK).to_pylist() for cells in (x, y))
    return np.array([set(one).isdisjoint(other) for one, other in zip(*lists, strict=True)], float)


def neighbouring_rows(*keys: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows that have the same codes, none blank; each row is paired with the next such."""
    codes = np.array(keys)
    rows = np.flatnonzero((codes != BLANK_CODE).all(axis=0))
    rows = rows[np.lexsort(codes[:, rows])]
    same = (codes[:, rows[:-1]] == codes[:, rows[1:]]).all(axis=0)
    return rows[:-1][same], rows[1:][same]


def shuffled(size: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(size)
