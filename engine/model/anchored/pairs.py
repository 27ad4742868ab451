"""Pairs as the anchored model weighs them: by their pattern, and by the rarity of their values."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.kernels import kernel
from engine.kernels.layouts import Float32s, Float64s, Int32s, Int64s, Out, Table
from engine.model.anchored.problem import MATCH, Parameters, PatternOdds, Problem
from engine.model.anchored.rarity import PairRarity
from engine.model.one_to_one.rivals import MAX_LOG_ODDS
from engine.progress import silent
from engine.remembering import Remembering
from engine.threads import in_threads

MAX_ODDS = float(np.exp(MAX_LOG_ODDS))
_PART = 30_000  # pairs that one thread takes, whose odds stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Pairs(Remembering):
    """Some of the retained pairs. (N,) each."""

    pattern: Ints
    rarity: PairRarity
    people: Floats | None = None  # the part of a pair of people that it is, where a person has many records
    housemates: Floats | None = None  # a factor on its odds, where households are linked too

    def where(self, keep: Ints) -> "Pairs":
        optional = (None if one is None else one[keep] for one in (self.people, self.housemates))
        return Pairs(self.pattern[keep], self.rarity.where(keep), *optional)

    def against_strangers(self, table: PatternOdds) -> Floats:
        """(N,) the log-odds of a match, were there no related classes. It is quick, and never too low."""
        log_odds = np.log(np.maximum(table.odds[:, MATCH], 1e-300)).astype(np.float32)[self.pattern]
        log_odds += self.rarity.gain
        return log_odds if self.housemates is None else log_odds + np.log(self.housemates, dtype=np.float32)

    def class_odds(
        self,
        table: PatternOdds,
        sums: Floats | None = None,
        some: Ints | None = None,
        out: Floats | None = None,
    ) -> Floats:
        """(N, C) each class's odds against being strangers; or (N, K) the `sums` (C, K) of those."""
        gains, (_, classes) = self.rarity.gains, table.odds.shape
        if out is None:
            size = len(self.pattern if some is None else some)
            out = np.empty((size, classes if sums is None else sums.shape[1]))
        sharing = np.pad(table.sharing, ((0, 0), (0, -classes % 4)))

        def fill(first: int) -> None:
            part = slice(first, first + _PART)
            own = part if some is None else some[part]
            odds = out[part] if sums is None else np.empty((len(out[part]), classes))
            np.take(table.odds, self.pattern[own], axis=0, out=odds, mode="clip")
            _with_gains(
                odds, gains.indptr[:-1][own], gains.indptr[1:][own], gains.indices, gains.data, sharing
            )
            if sums is not None:
                np.matmul(odds, sums, out=out[part])

        list(in_threads(fill, range(0, len(out), _PART), "", silent))
        return out

    def above(self, least: float, table: PatternOdds) -> tuple[Ints, Floats]:
        """The pairs whose odds of a match, with any housemates' factor, exceed `least`; and those odds."""
        some = np.flatnonzero(self.against_strangers(table) > np.log(least))
        is_match = np.arange(table.odds.shape[1]) == MATCH
        match, related = self.class_odds(table, np.column_stack([is_match, ~is_match]).astype(float), some).T
        odds = np.minimum(match / (1 + related), MAX_ODDS)
        odds = odds if self.housemates is None else odds * self.housemates[some]
        return some[odds > least], odds[odds > least]

    def sums(self, problem: Problem, parameters: Parameters) -> Floats:
        """(3, N) the odds against being strangers: of a match, of the household's classes, of all related."""
        parts = np.array([(1, 0, 0), *((0, one.of_household, 1) for one in problem.relations)], float)
        return self.remembered(
            "sums", lambda: self.class_odds(problem.pattern_odds(parameters), parts).T, parameters
        )

    def odds(self, problem: Problem, parameters: Parameters) -> tuple[Floats, Floats]:
        """(N,) each: the odds of a match, other pairs aside; and of being related, against strangers."""
        match, _, related = self.sums(problem, parameters)
        odds = related + 1
        return np.minimum(np.divide(match, odds, out=odds), MAX_ODDS, out=odds), related


@kernel
def _with_gains(
    odds: Out[Table[Float64s]],
    starts: Int64s,
    ends: Int64s,
    level: Int32s,
    gain: Float32s,
    sharing: Table[Float64s],
) -> None:
    """A rare value counts for a class as far as the class shares it, and not where it agrees by chance.

    It takes four classes at a time, whose products stay in registers, so `sharing` is padded to fours.
    """
    classes = odds.shape[1]
    for pair in range(len(odds)):
        for four in range((classes + 3) // 4):
            first = second = third = fourth = 1.0
            for at in range(np.uint64(starts[pair]), np.uint64(ends[pair])):
                own, more = np.uint32(level[at]), gain[at] - 1.0
                first *= 1 + sharing[own, 4 * four] * more
                second *= 1 + sharing[own, 4 * four + 1] * more
                third *= 1 + sharing[own, 4 * four + 2] * more
                fourth *= 1 + sharing[own, 4 * four + 3] * more
            for one, factor in enumerate((first, second, third, fourth)):
                if 4 * four + one < classes:
                    odds[pair, 4 * four + one] *= factor
