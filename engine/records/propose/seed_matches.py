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

from engine.arrays import Flags, Floats, Ints
from engine.records.clean import text
from engine.records.clean.standardise import share_codes, standard_values
from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import both_filled
from engine.records.propose.profile import SAMPLE_SIZE, take_rows
from engine.records.table import RecordTable

KEYS, KEYS_IF_LARGE = 4, 2  # a key costs a pass over both files; with two, either can be left out
MOST_PAIRS_A_KEY = 30_000  # bounds the time on large files
MOST_SEEDS = 2_000  # enough for a kappa to two places
LARGEST_BLOCK = 400  # pairs that share a value; a commoner value says little
SMALL_BLOCK = 9  # blocks of one pair are mostly errors that coincide, so sizes up to this rank alike
COLUMNS_SCORED = 12  # the most distinctive
DISAGREEMENT = -1  # a column's weight where the values differ, in natural logs
SOME_OVERLAP = 0.003  # of a key's values must recur, or it finds nothing
ALIKE_NAMES = 0.35  # of the seeds; housemates' given names start alike less often
GENERATION = 12  # years: more than a slip in the last digits, and less than from father to son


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
        """Those that chance would not give once, so that they are not namesakes."""
        return self.where(self.surprise > 0)

    def cells(self, left: Candidate, right: Candidate) -> tuple[pa.Array, pa.Array]:
        """Standardised values, for the seeds where neither is blank."""
        return both_filled(cells_of(self.a, left), cells_of(self.b, right))


class SeedSearch:
    """Pairs of records that share a rare value, with each column's weight kept apart.

    Seeds can therefore be chosen without any one column, which makes them a fair test of it. The two tables
    are one and the same when deduplicating.
    """

    def __init__(self, a: RecordTable, b: RecordTable, pairs: Sequence[Pair]) -> None:
        self._sizes = len(a), len(b)
        telling = sorted(
            pairs, key=lambda pair: (max(one.tally.chance for one in pair), pair[0].tally.top(3))
        )
        # A surname first, so that not all the keys are parts of an address, which movers do not share.
        names = [pair for pair in telling if pair[0].kind == "surname"][:1]
        keys = names + [pair for pair in telling if pair not in names and overlaps(*pair)]
        keys = keys[: KEYS if max(len(a), len(b)) <= SAMPLE_SIZE else KEYS_IF_LARGE]
        found = [_sharing_a_value(a, b, *key) for key in keys]
        joined = np.unique(np.concatenate([np.zeros(0, np.int64), *found]))
        if a is b:
            joined = joined[~_are_copies(a, *np.divmod(joined, len(a)))]
        # Only the records in these pairs are kept, since taking rows from a whole file is slow.
        (used_a, at_a), (used_b, at_b) = (
            np.unique(rows, return_inverse=True) for rows in np.divmod(joined, len(b))
        )
        self._a, self._b, self._rows = take_rows(a, used_a), take_rows(b, used_b), (at_a, at_b)
        self._found_by = {key: np.isin(joined, some) for key, some in zip(keys, found, strict=True)}
        self._weights = {pair: self._weigh(*pair) for pair in telling[:COLUMNS_SCORED] if len(joined)}
        self.matches = self._choose([])

    def without(self, pair: Pair) -> SeedMatches:
        """The seeds that are found with no help from these columns."""
        same = [
            used
            for used in (*self._weights, *self._found_by)
            if any(one.origin == other.origin for one, other in zip(pair, used, strict=True))
        ]
        return self._choose(same) if same else self.matches

    def _weigh(self, left: Candidate, right: Candidate) -> Floats:
        sides = zip((self._a, self._b), (left, right), self._rows, strict=True)
        values, (x, y) = share_codes([(cells_of(table, one), rows) for table, one, rows in sides])
        seen = pc.fill_null(pc.index_in(values, left.tally.values), -1).to_numpy()
        rarity = -np.log(np.append(left.tally.counts, 1)[np.append(seen, -1)] / max(left.tally.filled, 1))
        return np.where((x < 0) | (y < 0), 0, np.where(x == y, rarity[x], DISAGREEMENT))

    def _choose(self, left_out: list[Pair]) -> SeedMatches:
        """Pairs that agree on too much for chance, each the best of both its records."""
        (rows_a, rows_b), sizes = self._rows, self._sizes
        score = sum(
            (weights for pair, weights in self._weights.items() if pair not in left_out),
            np.zeros(len(rows_a)),
        )
        found = np.any([some for key, some in self._found_by.items() if key not in left_out], axis=0)
        sure = np.flatnonzero(found & (score > np.log(max(sizes)) + 1))
        sure = sure[np.argsort(-score[sure], kind="stable")]
        # One pair a record, so that a frequent visitor does not outvote everyone else.
        best_a, best_b = (np.unique(rows[sure], return_index=True)[1] for rows in self._rows)
        sure = np.sort(sure[np.intersect1d(best_a, best_b)])
        sure = sure[:: len(sure) // MOST_SEEDS + 1]
        surprise = score[sure] - np.log(sizes[0] * sizes[1])
        return SeedMatches(take_rows(self._a, rows_a[sure]), take_rows(self._b, rows_b[sure]), surprise)


def cells_of(table: RecordTable, candidate: Candidate) -> pa.Array:
    values, index = standard_values(table, candidate.own_recipe, candidate.kind, np.arange(len(table)))
    return values.take(index)


def without_relatives(seeds: SeedMatches, pairs: Sequence[Pair]) -> SeedMatches:
    """The seeds but for those whose given names start differently, or who were born a generation apart.

    None are left if so few names start alike that those may be housemates too.
    """

    def starts(pair: Pair, length: int) -> list[pa.Array]:
        sides = zip((seeds.a, seeds.b), pair, strict=True)
        return [pc.utf8_slice_codeunits(cells_of(table, one), 0, length) for table, one in sides]

    if seeds and (born := own_pair(pairs, "date")):
        first, second = map(text.to_numbers, starts(born, 4))
        seeds = seeds.where(~(np.abs((first - second + 50) % 100 - 50) > GENERATION))  # in any century
    if seeds and (given := own_pair(pairs, "given-name")):
        x, y = starts(given, 1)
        known = np.asarray(pc.and_(pc.not_equal(x, ""), pc.not_equal(y, "")), bool)
        alike = known & np.asarray(pc.equal(x, y), bool)
        seeds = seeds.where((alike | ~known) & (alike.sum() >= ALIKE_NAMES * known.sum()))
    return seeds


def overlaps(left: Candidate, right: Candidate) -> bool:
    """Whether enough values recur, in the one file or across the two, for records to be matched by them."""
    if left.sample is right.sample:
        return left.tally.share(left.tally.counts > 1) > SOME_OVERLAP
    return left.tally.share(pc.is_in(left.tally.values, right.tally.values)) > SOME_OVERLAP


def _are_copies(table: RecordTable, first: Ints, second: Ints) -> Flags:
    """Rows that were loaded twice agree on their payload too, so they say nothing about a column."""
    same = np.ones(len(first), bool)
    for column in table.columns.columns:
        same[same] = pc.equal(column.take(first[same]), column.take(second[same])).to_numpy()
    return same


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
