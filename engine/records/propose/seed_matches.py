"""Pairs of records that are very probably one person, found cheaply and without a model.

They show which columns correspond, how ages are offset, which way round a date is written, and which
columns say nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.records.clean.standardise import share_codes, standard_values
from engine.records.propose.candidates import Candidate
from engine.records.propose.evidence import both_filled
from engine.records.propose.headings import is_about_another
from engine.records.propose.profile import take_rows
from engine.records.table import RecordTable

MOST_PAIRS_A_KEY = 30_000
MOST_ANCHORS = 2_000
LARGEST_BLOCK = 400


@dataclass(frozen=True, eq=False)
class SeedMatches:
    """Row i of one table and row i of the other are probably the same person."""

    a: RecordTable
    b: RecordTable
    surprise: Floats  # minus the log of how many pairs in all would be expected to agree so well by chance

    def __len__(self) -> int:
        return len(self.a)

    def where(self, wanted: np.ndarray) -> "SeedMatches":
        rows = np.flatnonzero(wanted)
        return SeedMatches(take_rows(self.a, rows), take_rows(self.b, rows), self.surprise[rows])

    @cached_property
    def surest(self) -> "SeedMatches":
        return self.where(self.surprise > -3)

    def cells(self, left: Candidate, right: Candidate) -> tuple[pa.Array, pa.Array]:
        """Standardised values, for the anchors where neither is blank."""
        return both_filled(cells_of(self.a, left), cells_of(self.b, right))


def cells_of(table: RecordTable, candidate: Candidate) -> pa.Array:
    values, index = standard_values(table, candidate.recipe, candidate.kind, np.arange(len(table)))
    return values.take(index)


def find_anchors(a: RecordTable, b: RecordTable, pairs: Sequence[tuple[Candidate, Candidate]]) -> SeedMatches:
    """Among records that share a rare value, those that agree on too much else for it to be chance.

    The two tables are one and the same when deduplicating.
    """
    telling = sorted(pairs, key=lambda pair: (max(one.tally.chance for one in pair), pair[0].tally.top(3)))
    # One key from the household and one from the person, if there are such, so that movers are found too.
    names = [pair for pair in telling if pair[0].kind == "surname"][:1]
    keys = names + [pair for pair in telling if pair not in names and _overlaps(*pair)][: 2 - len(names)]
    found = [_sharing_a_value(a, b, *key) for key in keys]
    joined = np.unique(np.concatenate([np.zeros(0, np.int64), *found]))
    rows_a, rows_b = np.divmod(joined, len(b))
    (used_a, at_a), (used_b, at_b) = (np.unique(rows, return_inverse=True) for rows in (rows_a, rows_b))
    some_a, some_b = take_rows(a, used_a), take_rows(b, used_b)

    score = np.zeros(len(joined))
    for left, right in telling[:12] if len(joined) else ():
        values, (x, y) = share_codes([(cells_of(some_a, left), at_a), (cells_of(some_b, right), at_b)])
        seen = pc.fill_null(pc.index_in(values, left.tally.values), -1).to_numpy()
        rarity = -np.log(np.append(left.tally.counts, 1)[np.append(seen, -1)] / max(left.tally.filled, 1))
        score += np.where((x < 0) | (y < 0), 0, np.where(x == y, rarity[x], -1))
    sure = np.flatnonzero(
        (score > np.log(max(len(a), len(b))) + 1) & _is_best(score, at_a) & _is_best(score, at_b)
    )
    sure = sure[:: len(sure) // MOST_ANCHORS + 1]
    surprise = score[sure] - np.log(len(a) * len(b))
    return SeedMatches(take_rows(some_a, at_a[sure]), take_rows(some_b, at_b[sure]), surprise)


def without_housemates(anchors: SeedMatches, pairs: Sequence[tuple[Candidate, Candidate]]) -> SeedMatches:
    """Keep those whose given names start alike: none, if so few do that they may be housemates too."""
    names = [pair for pair in pairs if pair[0].content == "given-name"]
    given = min(names, key=lambda pair: is_about_another(pair[0].column), default=None)
    if given is None or not anchors:
        return anchors
    x, y = (
        pc.utf8_slice_codeunits(cells_of(table, one), 0, 1)
        for table, one in zip((anchors.a, anchors.b), given, strict=True)
    )
    alike = np.asarray(pc.and_(pc.equal(x, y), pc.not_equal(x, "")), bool)
    return anchors.where(alike & (alike.sum() > 0.35 * len(both_filled(x, y)[0])))


def _overlaps(left: Candidate, right: Candidate) -> bool:
    if left is right:
        return left.tally.share(left.tally.counts > 1) > 0.003
    return left.tally.share(pc.is_in(left.tally.values, right.tally.values)) > 0.003


def _sharing_a_value(a: RecordTable, b: RecordTable, left: Candidate, right: Candidate) -> Ints:
    """Pairs of rows, as a * len(b) + b, that share one of the sample's values; small blocks first."""
    wanted = left.tally.values
    codes = []
    for table, one in ((a, left), (b, right)):
        values, index = standard_values(table, one.recipe, one.kind, check_dates=False)
        codes.append(pc.fill_null(pc.index_in(values, wanted), len(wanted)).to_numpy()[index])
    in_a, in_b = (np.bincount(code, minlength=len(wanted) + 1)[:-1] for code in codes)
    sizes = in_a * (in_b - (a is b))
    # Blocks of one pair are mostly typing errors that happen to coincide, so sizes up to 9 rank alike.
    order = np.argsort(np.maximum(sizes, 9), kind="stable")
    order = order[(np.cumsum(sizes[order]) <= MOST_PAIRS_A_KEY) & (sizes[order] <= LARGEST_BLOCK)]
    chosen = np.zeros(len(wanted) + 1, bool)
    chosen[order] = True
    rows_a, rows_b = (np.flatnonzero(chosen[code]) for code in codes)
    pairs = pa.table({"value": codes[0][rows_a], "a": rows_a}).join(
        pa.table({"value": codes[1][rows_b], "b": rows_b}), "value", join_type="inner", use_threads=False
    )
    rows_a, rows_b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
    return (rows_a * len(b) + rows_b)[(rows_a < rows_b) | (a is not b)]


def _is_best(score: np.ndarray, record: Ints) -> np.ndarray:
    best = np.full(len(score), -np.inf)
    np.maximum.at(best, record, score)
    return score >= best[record]
