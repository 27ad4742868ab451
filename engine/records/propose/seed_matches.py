"""Seed matches: pairs of records that are very probably one person, found cheaply and without a model.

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

MOST_PAIRS_A_KEY = 30_000  # bounds the time on large files
MOST_SEEDS = 2_000  # enough for a kappa to two places
LARGEST_BLOCK = 400  # pairs that share a value; a commoner value says little
SMALL_BLOCK = 9  # blocks of one pair are mostly errors that coincide, so sizes up to this rank alike
COLUMNS_SCORED = 12  # the most distinctive
DISAGREEMENT = -1  # a column's weight where the values differ, in natural logs
SUREST = -3  # the surprise at which chance would give some twenty such pairs in all
SOME_OVERLAP = 0.003  # of a key's values must recur, or it finds nothing
ALIKE_NAMES = 0.35  # of the seeds; housemates' given names start alike less often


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
        return self.where(self.surprise > SUREST)

    def cells(self, left: Candidate, right: Candidate) -> tuple[pa.Array, pa.Array]:
        """Standardised values, for the seeds where neither is blank."""
        return both_filled(cells_of(self.a, left), cells_of(self.b, right))


def cells_of(table: RecordTable, candidate: Candidate) -> pa.Array:
    values, index = standard_values(table, candidate.recipe, candidate.kind, np.arange(len(table)))
    return values.take(index)


def find_seed_matches(
    a: RecordTable, b: RecordTable, pairs: Sequence[tuple[Candidate, Candidate]]
) -> SeedMatches:
    """Pairs of records that share a rare value, and agree on too much else for it to be chance.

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
    for left, right in telling[:COLUMNS_SCORED] if len(joined) else ():
        values, (x, y) = share_codes([(cells_of(some_a, left), at_a), (cells_of(some_b, right), at_b)])
        seen = pc.fill_null(pc.index_in(values, left.tally.values), -1).to_numpy()
        rarity = -np.log(np.append(left.tally.counts, 1)[np.append(seen, -1)] / max(left.tally.filled, 1))
        score += np.where((x < 0) | (y < 0), 0, np.where(x == y, rarity[x], DISAGREEMENT))
    sure = np.flatnonzero(
        (score > np.log(max(len(a), len(b))) + 1) & _is_best(score, at_a) & _is_best(score, at_b)
    )
    sure = sure[:: len(sure) // MOST_SEEDS + 1]
    surprise = score[sure] - np.log(len(a) * len(b))
    return SeedMatches(take_rows(some_a, at_a[sure]), take_rows(some_b, at_b[sure]), surprise)


def without_housemates(seeds: SeedMatches, pairs: Sequence[tuple[Candidate, Candidate]]) -> SeedMatches:
    """The seeds whose given names start alike; none, if so few do that they may be housemates too."""
    names = [pair for pair in pairs if pair[0].content == "given-name"]
    given = min(names, key=lambda pair: is_about_another(pair[0].column), default=None)
    if given is None or not seeds:
        return seeds
    x, y = (
        pc.utf8_slice_codeunits(cells_of(table, one), 0, 1)
        for table, one in zip((seeds.a, seeds.b), given, strict=True)
    )
    alike = np.asarray(pc.and_(pc.equal(x, y), pc.not_equal(x, "")), bool)
    return seeds.where(alike & (alike.sum() > ALIKE_NAMES * len(both_filled(x, y)[0])))


def _overlaps(left: Candidate, right: Candidate) -> bool:
    if left is right:
        return left.tally.share(left.tally.counts > 1) > SOME_OVERLAP
    return left.tally.share(pc.is_in(left.tally.values, right.tally.values)) > SOME_OVERLAP


def _sharing_a_value(a: RecordTable, b: RecordTable, left: Candidate, right: Candidate) -> Ints:
    """Pairs of rows, as a * len(b) + b, that share one of the sample's values; small blocks first."""
    wanted = left.tally.values
    codes = []
    for table, one in ((a, left), (b, right)):
        values, index = standard_values(table, one.recipe, one.kind, check_dates=False)
        codes.append(pc.fill_null(pc.index_in(values, wanted), len(wanted)).to_numpy()[index])
    in_a, in_b = (np.bincount(code, minlength=len(wanted) + 1)[:-1] for code in codes)
    sizes = in_a * (in_b - (a is b))
    order = np.argsort(np.maximum(sizes, SMALL_BLOCK), kind="stable")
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
