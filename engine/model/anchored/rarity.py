"""Agreement is worth no more than the rarity of the values that agree, taken together and counted in people.

A value gains by how few others hold it. Where two fields go together, as a given name and a sex do, the
commoner value is as common as it is among the others who hold the rarer. A pair loses those lifts along the
heaviest spanning forest of the fields in which it is alike, so that none counts twice.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array

from engine.arrays import Flags, Floats, Ints, distinct, renumbered
from engine.compare.combinations import combined_fields
from engine.compare.comparisons import BLANK, Comparisons
from engine.model.anchored.background import Background
from engine.model.anchored.levels import DIFFERS, Levels
from engine.model.anchored.pair_gains import alike_fields, pair_gains
from engine.model.anchored.settings import Settings
from engine.progress import silent
from engine.threads import in_threads

_PRIOR_PAIRS = 30.0  # that say that two fields are independent
_MOST_RECORDS = 200_000  # show how common values are as well as more do
_LEAST_COPY = 0.05  # a less likely pair makes no record a copy of another


@dataclass(frozen=True, eq=False)
class Commonness:
    """How common values are in the files that a model was fitted to. Shapes: F fields, C combinations."""

    typical_others: Floats  # (F,) the other people who hold a person's value, on average
    # (C,) how far beyond chance different people who share the rarer value share the commoner too
    dependence: Floats


class Holders:
    """For the records of both files, end to end: the other people who hold their values."""

    def __init__(
        self, pairs: Comparisons, background: Background, copies: Floats | None, repeats: bool
    ) -> None:
        """`copies` (P,) is each pattern's probability of being one. One file `repeats` people."""
        self._pairs, self._background, self._repeats = pairs, background, repeats
        self._rows: Ints | None = None
        self.second = 0 if pairs.deduplicating else pairs.size_a
        copies = np.zeros(len(pairs.patterns)) if copies is None else copies
        likely = np.flatnonzero((copies > _LEAST_COPY)[pairs.pattern])
        pattern = np.tile(pairs.pattern[likely], 2)
        ends = np.append(pairs.a[likely], pairs.b[likely] + self.second)
        self._copies = coo_array(
            (copies[pattern].astype(np.float32), (ends, pattern)), (self.second + pairs.size_b, len(copies))
        )
        self._agrees = pairs.patterns == [field.exact for field in pairs.fields]

    def of_rows(self, rows: Ints) -> "Holders":
        """For just these of all the records, in ascending order."""
        some = copy(self)
        some._rows, some._copies = rows, self._copies.tocsr()[rows]
        return some

    def _row(self, row: int) -> Floats:
        shares = self._pairs.share_a[row], self._pairs.share_b[row]
        if self._rows is not None:
            in_a, in_b = np.split(self._rows, [np.searchsorted(self._rows, len(shares[0]))])
            return np.append(shares[0][in_a], shares[1][in_b - self.second])
        return shares[0] if self._pairs.deduplicating else np.append(*shares)

    def _others(self, holders: Floats, own: Floats | float, partner: int = 1) -> Floats:
        """A record is left out with its copies, which are at least the `partner` that it is compared with."""
        return (
            np.maximum(holders - 1 - np.maximum(own, partner, dtype=np.float32), 0)
            * self._background.people_a_record
        )

    def is_filled(self, field: int) -> Flags:
        return self._row(field) > 0

    def of_value(self, field: int) -> Floats:
        own = self._copies @ self._agrees[:, field] if self._repeats else 0.0
        return self._others(self._row(field) * float(self._background.files.filled[field]), own)

    def of_combination(self, at: int, partner: int = 1) -> tuple[Floats, Floats]:
        """Those who hold the rarer value and have the other field at all, and those who hold both values."""
        pairs, agrees = self._pairs, self._agrees
        rarer, commoner = combined_fields(pairs.fields)[at]
        row, filled = len(pairs.fields) + 2 * at, pairs.patterns[:, commoner] != BLANK
        one = self._others(self._row(row), self._copies @ (agrees[:, rarer] & filled), partner)
        both = self._others(
            self._row(row + 1), self._copies @ (agrees[:, rarer] & agrees[:, commoner]), partner
        )
        return np.maximum(one, both), both


def _chance(levels: Levels, background: Background) -> Floats:
    """(F,) of exact agreement, where neither value is blank."""
    return levels.among_filled(background.u)[levels.exact]


def _gain(others: Floats, typical: float, settings: Settings) -> Floats:
    """The typical value's chance over this one's, whose count has a gamma prior."""
    return float(typical + settings.prior_holders) / (others + settings.prior_holders)


def find_commonness(
    pairs: Comparisons,
    levels: Levels,
    background: Background,
    holders: Holders,
    weight: Floats,
    settings: Settings,
) -> Commonness:
    """`weight` is the part of a person that each record stands for."""
    if len(weight) > 2 * _MOST_RECORDS:
        rows = np.arange(0, len(weight), len(weight) // _MOST_RECORDS | 1)
        holders, weight = holders.of_rows(rows), weight[rows] * len(weight) / len(rows)
    others = [holders.of_value(at) for at in range(len(pairs.fields))]
    typical = [
        float(weight @ one) / max(float(weight @ holders.is_filled(at)), 1e-9)
        for at, one in enumerate(others)
    ]
    chance, dependence = _chance(levels, background), []
    for at, (_, commoner) in enumerate(combined_fields(pairs.fields) if settings.combinations else ()):
        share = np.minimum(chance[commoner] / _gain(others[commoner], typical[commoner], settings), 1)
        one, both = holders.of_combination(at, partner=0)
        dependence.append(weight @ (both - one * share) / (weight @ (one * (1 - share)) + _PRIOR_PAIRS))
    return Commonness(np.array(typical), np.clip(np.array(dependence), 0, 1))


@dataclass(frozen=True, eq=False)
class PairRarity:
    """What their values do to some pairs' odds."""

    gains: csr_array  # (N, L) a factor for each level at which a pair is alike, lifts included
    gain: Floats  # (N,) in logs, all of those together
    lifts: Floats  # (N,) in logs, what the pair loses because its values go together

    def where(self, keep: Ints) -> "PairRarity":
        return PairRarity(self.gains[keep], self.gain[keep], self.lifts[keep])

    @property
    def frequency(self) -> Floats:
        """(N,) in logs, what each value would give by itself."""
        return self.gain + self.lifts


def no_rarity(pairs: Comparisons, levels: Levels) -> PairRarity:
    none = csr_array((len(pairs), len(levels.level)), dtype=np.float32)
    return PairRarity(none, *np.zeros((2, len(pairs)), np.float32))


def value_gains(common: Commonness, holders: Holders, settings: Settings) -> list[Floats]:
    """For each field, in logs, what each record's value gains if it agrees."""

    def of_field(at: int) -> Floats:
        return np.log(_gain(holders.of_value(at), common.typical_others[at], settings))

    return list(in_threads(of_field, range(len(common.typical_others)), "", silent))


def pair_rarity(
    pairs: Comparisons,
    levels: Levels,
    background: Background,
    common: Commonness,
    holders: Holders,
    settings: Settings,
) -> PairRarity:
    chance, dependent = _chance(levels, background), np.flatnonzero(common.dependence)
    order = np.argsort(chance, kind="stable")
    combined = np.array(combined_fields(pairs.fields), int).reshape(-1, 2)[dependent]
    a, b, second = pairs.a, pairs.b, holders.second
    if 2 * len(pairs) < second + pairs.size_b:  # most records are then in no pair
        ends = np.append(a, b + second)
        holders, (a, b), second = holders.of_rows(distinct(ends)), np.split(renumbered(ends), 2), 0
    gains = value_gains(common, holders, settings)

    def lift_of(column: int) -> Floats:
        commoner, at = combined[column, 1], dependent[column]
        share = np.minimum(float(chance[commoner]) * np.exp(-gains[commoner]), 1)
        # Pólya's urn, which is worth as many people as make it agree that often
        (one, both), urn = holders.of_combination(at), 1 / float(common.dependence[at]) - 1 + 1e-9
        return np.log1p(np.maximum(both - one * share, 0) / ((one + urn) * share))

    lifts = in_threads(lift_of, range(len(dependent)), "", silent)
    records = np.stack([*(gains[field] for field in order), *lifts], axis=1, dtype=np.float32)
    nearness = _nearness(levels, background.u, settings)
    alike = alike_fields(levels.of_pattern[:, order], levels.exact, nearness, np.argsort(order)[combined])
    level, factor, starts, gain, lost = pair_gains(a, b, pairs.pattern, second, records, alike)
    return PairRarity(csr_array((factor, level, starts), (len(pairs), len(levels.level))), gain, lost)


def _nearness(levels: Levels, u: Floats, settings: Settings) -> Floats:
    filled = levels.among_filled(u)
    below = np.cumsum(filled) - filled
    as_close = np.clip(1 - (below - below[levels.starts][levels.field]), 1e-12, 1)
    part = np.log(as_close) / np.log(np.clip(filled[levels.exact], 1e-12, 0.9))[levels.field]
    return np.where(levels.exact, 1, np.clip(part, 0, 1) * (levels.grade > DIFFERS) * settings.near_rarity)
