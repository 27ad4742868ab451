"""u probabilities: how often each level of a field occurs among all pairs, candidates or not.

Blanks and exact agreement are counted from the values. The levels between are estimated from pairs drawn
at random, and, since close agreement is too rare for those to show, from pairs that begin or end alike.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints, distinct
from engine.blocking.join import Blocks, join
from engine.blocking.keys import KeyCodes, key_codes
from engine.blocking.overlap import OverlapCodes
from engine.blocking.overlap_join import join_any
from engine.compare.comparators import comparator_of
from engine.compare.comparer import Comparer
from engine.compare.comparisons import BLANK, DISAGREE
from engine.records.table import BLANK_CODE, EncodedField
from engine.spec.blocking import Key

SAMPLED_RECORDS = 60_000  # of each file: enough to hold close pairs, and quick to join
_RANDOM_PAIRS = 300_000  # measures a level of 1 in 1,000 to within about 6%
_ALIKE_PAIRS = 60_000  # from each stratum of pairs that look alike, where the rarer levels are common
_SHARING_PAIRS = (300_000, 3_000_000)  # the sizes of the strata of pairs whose lists share a value
_UNSEEN = 0.5  # the pairs allowed to a level that never occurs


@dataclass(frozen=True)
class ValueTotals:
    """How many of all pairs of records have a field filled, and how many agree on it."""

    filled: int  # pairs with a value on both sides
    equal: int


def value_counts(codes: Ints, values: int) -> Ints:
    return np.bincount(codes + 1, minlength=values + 1)[1:]


def value_shares(counts: Ints, total: int) -> Floats:
    """Each value's relative frequency, and a last entry of 0 for the blank's code, -1."""
    return np.append(counts / max(total, 1), 0).astype(np.float32)


def pairs_between(count_a: Ints | int, count_b: Ints | int, deduplicating: bool) -> int:
    """The pairs within groups that have these numbers of records in each file."""
    return int(np.sum(count_a * (count_a - 1) // 2 if deduplicating else count_a * count_b))


def value_totals(count_a: Ints, count_b: Ints, deduplicating: bool) -> ValueTotals:
    filled = pairs_between(count_a.sum(), count_b.sum(), deduplicating)
    return ValueTotals(filled, pairs_between(count_a, count_b, deduplicating))


def sample_rows(
    size_a: int, size_b: int, deduplicating: bool, seed: int, most: int = SAMPLED_RECORDS
) -> tuple[Ints, Ints]:
    """The records from which pairs are drawn. They depend on the sizes alone, so a cluster picks the same."""
    rng = np.random.default_rng(seed)
    a, b = (np.sort(rng.choice(size, min(size, most), replace=False)) for size in (size_a, size_b))
    return a, a if deduplicating else b


def _take(encoded: EncodedField, rows_a: Ints, rows_b: Ints, deduplicating: bool) -> EncodedField:
    """Some of the records, with only the values that they use."""
    a, b = encoded.a[rows_a], encoded.b[rows_b]
    used = np.zeros(len(encoded.values) + 1, bool)
    used[a] = used[b] = True
    recoded = np.cumsum(used, dtype=np.int32) - 1
    recoded[BLANK_CODE] = BLANK_CODE
    a = recoded[a]
    return EncodedField(
        encoded.field, encoded.values.filter(used[:-1]), a, a if deduplicating else recoded[b]
    )


def unequal_shares(comparer: Comparer, rows_a: Ints, rows_b: Ints, deduplicating: bool, seed: int) -> Floats:
    """Each level's share of the pairs whose values differ, from pairs among the given rows."""
    counts = np.zeros(len(comparer.scale))
    if len(counts) > 3:
        rng = np.random.default_rng(seed)
        strata = _strata(comparer, rows_a, rows_b, deduplicating)
        drawn = [one.draw(_ALIKE_PAIRS if at else _RANDOM_PAIRS, rng) for at, one in enumerate(strata)]
        chances = [len(rows) / max(one.pairs, 1) for one, (rows, _) in zip(strata, drawn, strict=True)]
        for rows in drawn:
            for first in range(0, len(rows[0]), _ALIKE_PAIRS):
                a, b = (side[first : first + _ALIKE_PAIRS] for side in rows)
                # A pair counts for the inverse of how often all the strata together are expected to draw it.
                expected = sum(one.holds(a, b) * chance for one, chance in zip(strata, chances, strict=True))
                counts += np.bincount(comparer.levels(rows_a[a], rows_b[b]), 1 / expected, len(counts))
        counts[[BLANK, -1]] = 0
    if not counts.any():
        counts[DISAGREE] = 1
    return counts / counts.sum()


def _strata(comparer: Comparer, rows_a: Ints, rows_b: Ints, deduplicating: bool) -> list[Blocks]:
    """All pairs with values; then those that share a beginning or an end, or look alike or swapped."""
    encoded = _take(comparer.encoded, rows_a, rows_b, deduplicating)
    filled = KeyCodes(np.minimum(encoded.a, 0), np.minimum(encoded.b, 0), 1)
    lengths = pc.utf8_length(encoded.values).to_numpy()[encoded.a[encoded.a >= 0]]
    # One typing error leaves one half of a value whole.
    half = max(int(np.median(lengths)) // 2, 2) if len(lengths) else 2
    name = encoded.field.name
    keys = [
        filled,
        key_codes(encoded, Key(name, "prefix", half)),
        key_codes(encoded, Key(name, "suffix", half)),
    ]
    used = distinct(comparer.encoded.a[rows_a], comparer.encoded.b[rows_b])
    lists = comparer.encoded.lists
    for alike in comparator_of(encoded.field).alike_codes(comparer.encoded, used[used >= 0]):
        of_value = np.append(alike, BLANK_CODE)
        keys.append(KeyCodes(of_value[encoded.a], of_value[encoded.b], len(alike)))
    strata = [join([key], len(rows_a), len(rows_b), deduplicating) for key in keys]
    if lists:
        strata += _sharing_strata(OverlapCodes(lists.a, lists.b).of_rows(rows_a, rows_b), deduplicating)
    if comparer.partner:
        partner = _take(comparer.partner, rows_a, rows_b, deduplicating)
        beginnings = pc.utf8_slice_codeunits(pa.concat_arrays([encoded.values, partner.values]), 0, 3)
        codes = np.append(beginnings.dictionary_encode().indices.to_numpy(), BLANK_CODE)
        theirs = np.where(partner.b < 0, BLANK_CODE, partner.b + len(encoded.values))
        crossed = join(
            [KeyCodes(codes[encoded.a], codes[theirs], len(codes))], len(rows_a), len(rows_b), False
        )
        strata.append(_later_partners(crossed) if deduplicating else crossed)
    return strata


def _sharing_strata(held: OverlapCodes, deduplicating: bool) -> list[Blocks]:
    """The pairs that share one of the rarest values of their lists; commoner ones turn up at random."""
    pairs = held.a.sum(axis=0).astype(np.int64) * held.b.sum(axis=0)
    rarest = np.argsort(pairs, kind="stable")
    strata = []
    for most in _SHARING_PAIRS:
        values = np.sort(rarest[np.cumsum(pairs[rarest]) <= most])
        key = OverlapCodes(held.a[:, values], held.b[:, values])
        strata.append(join_any([key], held.a.shape[0], held.b.shape[0], deduplicating, ""))
    return strata


def _later_partners(blocks: Blocks) -> Blocks:
    """Of a file joined to itself, the pairs with a < b."""
    size = len(blocks.order)
    block_start = np.zeros(size + 1, np.int64)
    block_start[blocks.start], block_start[blocks.stop] = blocks.start, blocks.stop
    block_start = np.maximum.accumulate(block_start)[:-1]
    ranked = np.sort(block_start * size + blocks.order)
    start = np.searchsorted(ranked, blocks.start.astype(np.int64) * size + np.arange(size), side="right")
    return Blocks(np.minimum(start, blocks.stop).astype(np.int32), blocks.stop, blocks.order)


def level_pairs(unequal: Floats, totals: ValueTotals, all_pairs: int) -> Floats:
    """How many of all pairs are at each level."""
    pairs = unequal * (totals.filled - totals.equal)
    pairs[BLANK], pairs[-1] = all_pairs - totals.filled, totals.equal
    return pairs


def anchored_u(pairs: Floats, seen: Floats | float = 0.0) -> Floats:
    """`level_pairs` as positive shares. A level has at least the pairs `seen` among the candidates."""
    pairs = np.maximum(np.maximum(pairs, seen), _UNSEEN)
    return pairs / pairs.sum()
