"""Agreement is worth no more than the rarity of the values that agree, taken together and counted in people.

A value gains by how few others hold it. Where two fields go together, as a given name and a sex do, the
commoner value is as common as it is among the others who hold the rarer. A pair loses those lifts along the
heaviest spanning forest of the fields in which it is alike, so that none counts twice.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints
from engine.compare.combinations import combined_fields
from engine.compare.comparisons import BLANK, Comparisons
from engine.kernels import helper, kernel
from engine.kernels.layouts import Bools, Float32s, Float64s, Int32s, Int64s, Out, Table
from engine.model.anchored.background import Background
from engine.model.anchored.levels import DIFFERS, Levels
from engine.model.anchored.settings import Settings
from engine.progress import silent
from engine.threads import in_threads

_PRIOR_PAIRS = 30.0  # that say that two fields are independent
_PART = 200_000  # pairs that one thread takes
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
        self.second = 0 if pairs.deduplicating else pairs.size_a
        copies = np.zeros(len(pairs.patterns)) if copies is None else copies
        likely = np.flatnonzero((copies > _LEAST_COPY)[pairs.pattern])
        pattern = np.tile(pairs.pattern[likely], 2)
        ends = np.append(pairs.a[likely], pairs.b[likely] + self.second)
        self._copies = csr_array(
            (copies[pattern], (ends, pattern)), (self.second + pairs.size_b, len(copies))
        )
        self._agrees = pairs.patterns == [field.exact for field in pairs.fields]

    def _row(self, row: int) -> Floats:
        pairs = self._pairs
        return (
            pairs.share_a[row] if pairs.deduplicating else np.append(pairs.share_a[row], pairs.share_b[row])
        )

    def _others(self, holders: Floats, own: Floats | float, partner: int = 1) -> Floats:
        """A record is left out with its copies, which are at least the `partner` that it is compared with."""
        return np.maximum(holders - 1 - np.maximum(own, partner), 0) * self._background.people_a_record

    def is_filled(self, field: int) -> Flags:
        return self._row(field) > 0

    def of_value(self, field: int) -> Floats:
        own = self._copies @ self._agrees[:, field] if self._repeats else 0.0
        return self._others(self._row(field) * self._background.files.filled[field], own)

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
    return (typical + settings.prior_holders) / (others + settings.prior_holders)


def find_commonness(
    pairs: Comparisons,
    levels: Levels,
    background: Background,
    holders: Holders,
    weight: Floats,
    settings: Settings,
) -> Commonness:
    """`weight` is the part of a person that each record stands for."""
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


class _Records(NamedTuple):
    gain: Table[Float32s]  # (records, F) in logs
    lift: Table[Float32s]  # (records, C) in logs
    combination: Table[Int64s]  # (F, F) each two fields' column of `lift`, or -1
    rarest_first: Int64s  # (F,)


class _Scale(NamedTuple):
    of_pattern: Table[Int32s]
    exact: Bools
    nearness: Float64s  # (L,) the level's part of what exact agreement says; 0 where the values differ


@dataclass(frozen=True, eq=False)
class PairRarity:
    """What their values do to some pairs' odds."""

    gains: csr_array  # (N, L) a factor for each level at which a pair is alike, lifts included
    lifts: Floats  # (N,) in logs, what the pair loses because its values go together

    def where(self, keep: Ints | slice) -> "PairRarity":
        return PairRarity(self.gains[keep], self.lifts[keep])

    @property
    def frequency(self) -> Floats:
        """(N,) in logs, what each value would give by itself."""
        logs = csr_array((np.log(self.gains.data), self.gains.indices, self.gains.indptr), self.gains.shape)
        return logs @ np.ones(logs.shape[1], np.float32) + self.lifts


def no_rarity(pairs: Comparisons, levels: Levels) -> PairRarity:
    return PairRarity(csr_array((len(pairs), len(levels.level)), dtype=np.float32), np.zeros(len(pairs)))


def pair_rarity(
    pairs: Comparisons,
    levels: Levels,
    background: Background,
    common: Commonness,
    holders: Holders,
    settings: Settings,
) -> PairRarity:
    fields, chance = len(pairs.fields), _chance(levels, background)
    gain = np.empty((holders.second + pairs.size_b, fields), np.float32)
    for at in range(fields):
        gain[:, at] = np.log(_gain(holders.of_value(at), common.typical_others[at], settings))
    dependent = np.flatnonzero(common.dependence)
    lift, combination = np.empty((len(gain), len(dependent)), np.float32), np.full((fields, fields), -1)
    for column, at in enumerate(dependent.tolist()):
        rarer, commoner = combined_fields(pairs.fields)[at]
        combination[rarer, commoner] = combination[commoner, rarer] = column
        share = np.minimum(chance[commoner] * np.exp(-gain[:, commoner]), 1)
        # Pólya's urn, which is worth as many people as make it agree that often
        (one, both), urn = holders.of_combination(at), 1 / common.dependence[at] - 1 + 1e-9
        lift[:, column] = np.log(np.maximum((both + urn * share) / (one + urn) / share, 1))
    records = _Records(gain, lift, combination, np.argsort(chance, kind="stable"))
    scale = _Scale(levels.of_pattern, levels.exact, _nearness(levels, background.u, settings))
    counts = np.count_nonzero(scale.nearness[levels.of_pattern], axis=1)[pairs.pattern]
    starts = np.append(0, np.cumsum(counts))
    found = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32), np.zeros(len(pairs), np.float32)

    def fill(first: int) -> None:
        some = slice(first, first + _PART)
        ends = pairs.a[some], pairs.b[some] + holders.second
        _of_pairs(*ends, pairs.pattern[some], starts[some], records, scale, *found[:2], found[2][some])

    list(in_threads(fill, range(0, len(pairs), _PART), "", silent))
    level, factor, lifts = found
    narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts  # or scipy would widen the levels
    return PairRarity(csr_array((factor, level, narrow), (len(pairs), len(levels.level))), lifts)


def _nearness(levels: Levels, u: Floats, settings: Settings) -> Floats:
    filled = levels.among_filled(u)
    below = np.cumsum(filled) - filled
    as_close = np.clip(1 - (below - below[levels.starts][levels.field]), 1e-12, 1)
    part = np.log(as_close) / np.log(np.clip(filled[levels.exact], 1e-12, 0.9))[levels.field]
    return np.where(levels.exact, 1, np.clip(part, 0, 1) * (levels.grade > DIFFERS) * settings.near_rarity)


@helper
def _lift(records: _Records, scale: _Scale, a: int, b: int, column: int, one: int, other: int) -> float:
    if scale.exact[one] and scale.exact[other]:  # the record with more copies knows better who the others are
        return min(records.lift[a, column], records.lift[b, column])
    return (
        (records.lift[a, column] + records.lift[b, column])
        / 2
        * min(scale.nearness[one], scale.nearness[other])
    )


@helper
def _largest(values: Floats, first: int, end: int) -> int:
    largest = first
    for at in range(first + 1, end):
        if values[at] > values[largest]:
            largest = at
    return largest


@kernel
def _of_pairs(
    a: Int32s,
    b: Int32s,
    pattern: Int32s,
    starts: Int64s,
    records: _Records,
    scale: _Scale,
    level: Out[Int32s],
    factor: Out[Float32s],
    lifts: Out[Float32s],
) -> None:
    """Prim's algorithm on each pair's fields that are alike. A field loses the lift by which it joins."""
    fields = len(records.rarest_first)
    alike, best = np.empty(fields, np.int64), np.empty(fields)
    for pair in range(len(a)):
        row, count = scale.of_pattern[pattern[pair]], 0
        for field in records.rarest_first:
            alike[count], best[count] = field, 0.0
            count += scale.nearness[row[field]] > 0
        for at in range(count):
            joins = _largest(best, at, count)
            field, lost = alike[joins], best[joins]
            alike[joins], best[joins] = alike[at], best[at]
            own, of_a, of_b = row[field], records.gain[a[pair], field], records.gain[b[pair], field]
            # A misspelling is always rare, so near agreement can only lose, and by the commoner value.
            gain = max(of_a, of_b) if scale.exact[own] else min(of_a, of_b, 0.0) * scale.nearness[own]
            level[starts[pair] + at], factor[starts[pair] + at] = own, np.exp(gain - lost)
            lifts[pair] += lost
            for other in range(at + 1, count):
                column = records.combination[field, alike[other]]
                if column >= 0:
                    lift = _lift(records, scale, a[pair], b[pair], column, own, row[alike[other]])
                    best[other] = max(best[other], lift)
