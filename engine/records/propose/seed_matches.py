"""Seed matches: pairs of records that are very probably one person, found cheaply and without a model.

They show which columns correspond, how ages are offset, which way round a date is written, and which
columns say nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from engine.arrays import Flags, Floats, Ints, among, distinct
from engine.progress import silent
from engine.records.clean import text
from engine.records.clean.several import cut_apart
from engine.records.clean.standardise import share_codes
from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import (
    ENOUGH,
    NEAR,
    NO_AGREEMENT,
    ColumnAgreement,
    both_filled,
    equality,
    gaps_between,
    nearness,
    nothing_shared,
)
from engine.records.propose.headings import is_about_birth
from engine.records.propose.profile import SAMPLE_SIZE, standard_form, take_rows
from engine.records.table import BLANK_CODE, VALUE_BREAK, RecordTable, name_key
from engine.remembering import Remembering
from engine.spec.kinds import KINDS
from engine.threads import in_threads

KEYS, KEYS_IF_LARGE = 4, 2  # a key costs a pass over both files; with two, either can be left out
MOST_PAIRS_A_KEY = 30_000  # bounds the time on large files
MOST_SEEDS = 2_000  # enough for a kappa to two places
LARGEST_BLOCK = 400  # pairs that share a value; a commoner value says little
SMALL_BLOCK = 9  # blocks of one pair are mostly errors that coincide, so sizes up to this rank alike
COLUMNS_SCORED = 12  # the most distinctive
DISAGREEMENT = -1  # a column's weight where the values differ, in natural logs
FAINTER = 4  # natural logs, where there are no other seeds: even if most are false, they show what to pair
SOME_OVERLAP = 0.003  # of a key's values must recur, or it finds nothing
ALIKE_NAMES = 0.35  # of the seeds; housemates' given names start alike less often
UNRELATED_PAIRS = 2000  # to find how near two values come by chance
ONE_TEXT = 1.5  # times the log of the records: the most that its words, which are not independent, can weigh
OTHER_NAME = 15  # per cent of the letters of the words that two whole names do not share
GENERATION = 12  # years: more than a slip in the last digits, and less than from father to son


@dataclass(frozen=True, eq=False)
class SeedMatches(Remembering):
    """Row i of one table and row i of the other are probably the same person."""

    a: RecordTable
    b: RecordTable
    surprise: Floats  # minus the log of how many pairs in all would be expected to agree so well by chance
    by_name: bool = False  # whether their names are alike, so that they are no mere relatives

    def __len__(self) -> int:
        return len(self.a)

    def where(self, wanted: np.ndarray) -> "SeedMatches":
        rows = np.flatnonzero(wanted)
        return SeedMatches(
            take_rows(self.a, rows), take_rows(self.b, rows), self.surprise[rows], self.by_name
        )

    @cached_property
    def surest(self) -> "SeedMatches":
        """Those that chance would not give once, so that they are not namesakes."""
        return self.where(self.surprise > 0)

    def side(self, side: int, one: Candidate) -> pa.Array:
        """Standardised values of the first records, 0, or of the second, 1."""
        return cells_of(self.b if side else self.a, one)

    def cells(self, left: Candidate, right: Candidate) -> tuple[pa.Array, pa.Array]:
        """Standardised values, for the seeds where neither is blank."""
        return both_filled(self.side(0, left), self.side(1, right))

    def agreement(self, pair: Pair) -> ColumnAgreement:
        """Exact, or near if that shows more."""
        key = tuple((one.sample, one.own_recipe, one.kind) for one in pair)
        return self.remembered(key, lambda: self._agreement(pair))

    def _agreement(self, pair: Pair) -> ColumnAgreement:
        left, right = pair
        x, y = self.cells(left, right)
        if not len(x):
            return NO_AGREEMENT
        if any(one.recipe.separators for one in pair):
            return nearness(nothing_shared(x, y), nothing_shared(*unrelated(pair)))
        at = pc.fill_null(pc.index_in(left.tally.values, right.tally.values), -1).to_numpy()
        shared = (
            left.tally.counts
            @ np.append(right.tally.counts, 0)[at]
            / max(left.tally.filled * right.tally.filled, 1)
        )
        chance = max(shared, 1 / len(left.sample), equality(x, y).chance)
        measures = [ColumnAgreement(pc.mean(pc.equal(x, y)).as_py(), chance, len(x))]
        if KINDS[left.kind].form != "code" or left.kind == "identifier":
            measures.append(
                nearness(gaps_between(x, y, left.kind), gaps_between(*unrelated(pair), left.kind))
            )
        return max(
            (replace(one, chance=max(one.chance, chance)) for one in measures if one.pairs),
            key=lambda one: one.log_bayes_factor,
        )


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
        self._names = _names_in_one_layout(pairs)
        # A surname first, so that not all the keys are parts of an address, which movers do not share.
        names = [pair for pair in telling if pair[0].kind == "surname"][:1] or self._names[:1]
        keys = names + [pair for pair in telling if pair not in names and overlaps(*pair)]
        keys = keys[: KEYS if max(len(a), len(b)) <= SAMPLE_SIZE else KEYS_IF_LARGE]
        found = list(in_threads(lambda key: _sharing_a_value(a, b, *key), keys, "", silent))
        joined = distinct(np.zeros(0, np.int64), *found)
        if a is b:
            joined = joined[~_are_copies(a, *np.divmod(joined, len(a)))]
        # Only the records in these pairs are kept, since taking rows from a whole file is slow.
        (used_a, at_a), (used_b, at_b) = (
            np.unique(rows, return_inverse=True) for rows in np.divmod(joined, len(b))
        )
        self._a, self._b, self._rows = take_rows(a, used_a), take_rows(b, used_b), (at_a, at_b)
        self._found_by = {key: among(joined, some) for key, some in zip(keys, found, strict=True)}
        scored = list(dict.fromkeys([*self._names, *telling[:COLUMNS_SCORED]])) if len(joined) else []
        weights = in_threads(lambda pair: self._weigh(*pair), scored, "", silent)
        self._weights = dict(zip(scored, weights, strict=True))
        self._least = np.log(max(self._sizes)) + 1
        if len(self._choose([])) < ENOUGH and not own_pair(
            pairs, "surname"
        ):  # whose holders would be relatives
            self._least -= FAINTER
        self.matches = self._choose([])
        self._chosen_without: dict[frozenset[Pair], SeedMatches] = {}

    def without(self, pair: Pair) -> SeedMatches:
        """The seeds that are found with no help from these columns."""
        same = [
            used
            for used in (*self._weights, *self._found_by)
            if any(one.origin == other.origin for one, other in zip(pair, used, strict=True))
        ]
        if same and (key := frozenset(same)) not in self._chosen_without:
            self._chosen_without[key] = self._choose(same)
        return self._chosen_without[key] if same else self.matches

    def _weigh(self, left: Candidate, right: Candidate) -> Floats:
        forms = (
            standard_form(table, one.own_recipe, one.kind)
            for table, one in ((self._a, left), (self._b, right))
        )
        sides = zip(forms, self._rows, strict=True)
        values, (x, y) = share_codes([(values, index[rows]) for (values, index), rows in sides])
        seen = pc.fill_null(pc.index_in(values, left.tally.values), -1).to_numpy()
        rarity = -np.log(np.append(left.tally.counts, 1)[np.append(seen, -1)] / max(left.tally.filled, 1))
        weights = np.where((x < 0) | (y < 0), 0, np.where(x == y, rarity[x], DISAGREEMENT))
        some = np.flatnonzero((x >= 0) & (y >= 0))
        if left.is_worded:
            weights[some] = np.maximum(weights[some], _shared_words(values, x[some], y[some], left))
        elif left.kind in ("coordinates", "event-date") or (
            left.kind == "date" and not is_about_birth(left.column)
        ):
            random = np.sort(gaps_between(*unrelated((left, right), 10 * UNRELATED_PAIRS), left.kind))
            gaps = gaps_between(values.take(x[some]), values.take(y[some]), left.kind)
            closeness = -np.log((np.searchsorted(random, gaps, "right") + 1) / (len(random) + 1))
            weights[some] = np.maximum(
                weights[some], np.where(closeness > -np.log(NEAR[-1]), closeness, DISAGREEMENT)
            )
        return weights

    def _choose(self, left_out: list[Pair]) -> SeedMatches:
        """Pairs that agree on too much for chance, each the best of both its records."""
        (rows_a, rows_b), sizes = self._rows, self._sizes
        score = sum(
            (weights for pair, weights in self._weights.items() if pair not in left_out),
            np.zeros(len(rows_a)),
        )
        found = np.any([some for key, some in self._found_by.items() if key not in left_out], axis=0)
        if names := [self._weights[pair] for pair in self._names if pair not in left_out and len(rows_a)]:
            found &= np.any(np.array(names) > 0, axis=0)  # those of one street or office share much else
        sure = np.flatnonzero(found & (score > self._least))
        sure = sure[np.argsort(-score[sure], kind="stable")]
        # One pair a record, so that a frequent visitor does not outvote everyone else.
        best_a, best_b = (np.unique(rows[sure], return_index=True)[1] for rows in self._rows)
        sure = np.sort(sure[np.intersect1d(best_a, best_b, assume_unique=True)])
        sure = sure[:: len(sure) // MOST_SEEDS + 1]
        surprise = score[sure] - np.log(sizes[0] * sizes[1])
        return SeedMatches(take_rows(self._a, rows_a[sure]), take_rows(self._b, rows_b[sure]), surprise)


def unrelated(pair: Pair, count: int = UNRELATED_PAIRS) -> tuple[pa.Array, pa.Array]:
    """The values of records that are paired at random, where neither is blank."""
    rng = np.random.default_rng(0)
    left, right = (np.flatnonzero(one.codes != BLANK_CODE) for one in pair)
    if not (len(left) and len(right)):
        return pair[0].cells[:0], pair[1].cells[:0]
    return pair[0].cells.take(rng.choice(left, count)), pair[1].cells.take(rng.choice(right, count))


def tokens(values: pa.Array, one: Candidate) -> tuple[pa.Array, Ints]:
    """What matching values are likely to share (words, a square of the map, or all), and whose each is."""
    if one.is_worded or one.recipe.separators:
        return cut_apart(values, (VALUE_BREAK if one.recipe.separators else " ",))
    if KINDS[one.kind].form == "point":
        values = text.substitute(values, r"(\.\d)\d*", r"\1")
    return values, np.arange(len(values))


def cells_of(table: RecordTable, candidate: Candidate) -> pa.Array:
    return replace(candidate, sample=table).cells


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
    elif seeds and (whole := own_pair(pairs, "full-name")):
        seeds = seeds.where(
            gaps_between(seeds.side(0, whole[0]), seeds.side(1, whole[1]), "full-name") < OTHER_NAME
        )
    named = any(own_pair(pairs, content) for content in ("given-name", "full-name", "organisation", "title"))
    return SeedMatches(seeds.a, seeds.b, seeds.surprise, named)


def overlaps(left: Candidate, right: Candidate) -> bool:
    """Whether enough values recur, in the one file or across the two, for records to be matched by them."""
    (ours, owners), (theirs, _) = (tokens(one.tally.values, one) for one in (left, right))
    if left.sample is right.sample:
        codes = ours.dictionary_encode().indices.to_numpy()
        recurs = np.bincount(codes, left.tally.counts[owners])[codes] > 1
    else:
        recurs = np.asarray(pc.is_in(ours, theirs), bool)
    return left.tally.share(np.bincount(owners, recurs, len(left.tally.values)) > 0) > SOME_OVERLAP


def _names_in_one_layout(pairs: Sequence[Pair]) -> list[Pair]:
    """What the records are called, if it has one heading in both files, and so is surely paired right."""
    for contents in (("given-name", "surname"), ("full-name",), ("organisation", "title")):
        own = [pair for content in contents if (pair := own_pair(pairs, content))]
        if own:
            return [pair for pair in own if name_key(pair[0].column) == name_key(pair[1].column)]
    return []


def _shared_words(values: pa.Array, x: Ints, y: Ints, column: Candidate) -> Floats:
    """The rarity of the words that two values share, less some for the shorter one's other words."""
    words, owners = tokens(values, column)
    known, holders = tokens(column.tally.values, column)
    every, (own, seen) = share_codes([(some, np.arange(len(some))) for some in (words, known)])
    counts = np.bincount(seen, column.tally.counts[holders], len(every))
    rarity = np.log((column.tally.filled + 1) / np.maximum(counts, 1))
    held = csr_array((np.ones(len(own), bool), (owners, own)), (len(values), len(every)))
    shared, whole = held[x].multiply(held[y]) @ rarity, held @ rarity
    return np.minimum(
        shared - (np.minimum(whole[x], whole[y]) - shared) * (2 if column.kind == "full-name" else 0.5),
        ONE_TEXT * np.log(column.tally.filled + 1),
    )


def _are_copies(table: RecordTable, first: Ints, second: Ints) -> Flags:
    """Rows that were loaded twice agree on their payload too, so they say nothing about a column."""
    same = np.ones(len(first), bool)
    for column in table.columns.columns:
        same[same] = pc.equal(column.take(first[same]), column.take(second[same])).to_numpy()
    return same


def _sharing_a_value(a: RecordTable, b: RecordTable, left: Candidate, right: Candidate) -> Ints:
    """Pairs of rows, as a * len(b) + b, that share one of the sample's tokens; small blocks first."""
    wanted = tokens(left.tally.values, left)[0].unique()
    rows, codes = [], []
    for table, one in ((a, left), (b, right)):
        values, index = standard_form(table, one.recipe, one.kind)
        held, owners = tokens(values, one)
        places = pc.fill_null(pc.index_in(held, wanted), len(wanted)).to_numpy()
        holders = csr_array((np.ones(len(places), bool), (owners, places)), (len(values), len(wanted) + 1))[
            index
        ].tocoo()
        rows.append(holders.row.astype(np.int64))
        codes.append(holders.col)
    in_a, in_b = (np.bincount(code, minlength=len(wanted) + 1)[:-1] for code in codes)
    sizes = in_a * (in_b - (a is b))
    order = np.argsort(np.maximum(sizes, SMALL_BLOCK), kind="stable")
    order = order[(np.cumsum(sizes[order]) <= MOST_PAIRS_A_KEY) & (sizes[order] <= LARGEST_BLOCK)]
    chosen = np.zeros(len(wanted) + 1, bool)
    chosen[order] = True
    first, second = (
        pa.table({"value": code[chosen[code]], side: row[chosen[code]]})
        for side, code, row in zip("ab", codes, rows, strict=True)
    )
    pairs = first.join(second, "value", join_type="inner", use_threads=False)
    rows_a, rows_b = pairs["a"].to_numpy(), pairs["b"].to_numpy()
    return (rows_a * len(b) + rows_b)[(rows_a < rows_b) | (a is not b)]
