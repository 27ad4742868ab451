"""The sort-join: which records of the second file share a key with each record of the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from engine.arrays import Flags, Ints
from engine.blocking.keys import KeyCodes
from engine.errors import PairdeskError
from engine.kernels import kernel
from engine.kernels.layouts import (
    Int32s,
    Int64s,
    Table,
)
from engine.records.table import EncodedField

_MIXER = np.uint64(0x9E3779B97F4A7C15)
CHUNK_PAIRS = 1 << 17
MOST_LISTED = 500_000_000  # partners, at four bytes each


@dataclass(frozen=True, eq=False)
class Blocks:
    """One pass's pairs, not yet listed: row `a` pairs with the ascending rows `order[start[a]:stop[a]]`."""

    start: Ints  # (size_a,) int32
    stop: Ints  # (size_a,) int32
    order: Ints  # (size_b,) int32 rows of the second file, block by block

    @cached_property
    def pairs(self) -> int:
        return int((self.stop - self.start).sum(dtype=np.int64))

    @cached_property
    def _place(self) -> Ints:
        place = np.empty_like(self.order)
        place[self.order] = np.arange(len(self.order), dtype=np.int32)
        return place

    def holds(self, a: Ints, b: Ints) -> Flags:
        place = self._place.take(b)
        return (self.start.take(a) <= place) & (place < self.stop.take(a))

    def draw(self, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Every pair, or a stratified sample of `most` of them."""
        if self.pairs <= most:
            chosen = np.arange(self.pairs)
        else:
            spread = (np.arange(most) + rng.random(most)) * (self.pairs / most)
            chosen = np.minimum(spread.astype(np.int64), self.pairs - 1)
        ends = np.cumsum(self.stop - self.start, dtype=np.int64)
        a = np.repeat(np.arange(len(ends)), np.diff(np.searchsorted(chosen, ends), prepend=0))
        return a, self.order[self.stop[a] - (ends[a] - chosen)].astype(np.int64)


class ListedBlocks(Blocks):
    """Blocks that overlap, as where a value has neighbours: `order` is any length, and may repeat a row."""

    @classmethod
    def of_values(cls, near: sparse.csr_array, encoded: EncodedField, deduplicating: bool) -> "ListedBlocks":
        """The pairs of records whose values are marked in `near`, which is symmetric when deduplicating."""
        rows, shape = np.flatnonzero(encoded.b >= 0).astype(np.int32), (near.shape[1], len(encoded.b))
        holders = sparse.csr_array((np.ones(len(rows), bool), (encoded.b[rows], rows)), shape=shape)
        if np.diff(holders.indptr)[near.indices].sum(dtype=np.int64) > MOST_LISTED:
            raise PairdeskError(
                f'A blocking pass on "{encoded.field.name}" gives too many pairs to list, since many records '
                "share each value. Narrow the pass, or remove it."
            )
        partners = near @ holders
        partners.sort_indices()
        order, ends = partners.indices.astype(np.int32, copy=False), partners.indptr.astype(np.int32)
        stop = ends[encoded.a + 1]  # 0 for a blank
        start = np.minimum(ends[encoded.a], stop)
        if deduplicating:
            start = _first_from(order, start, stop, np.arange(1, len(start) + 1))
        return cls(start, stop, order)

    def holds(self, a: Ints, b: Ints) -> Flags:
        start, stop = self.start[a], self.stop[a]
        return _first_from(self.order, start, stop, b) < _first_from(self.order, start, stop, b + 1)


@kernel
def _first_from(order: Int32s, start: Int32s, stop: Int32s, least: Int64s) -> Ints:
    """In each ascending stretch of `order`, the first place that holds `least` or more."""
    first = start.copy()
    for at in range(len(start)):
        first[at] += np.searchsorted(order[start[at] : stop[at]], least[at])
    return first


def join(keys: Sequence[KeyCodes], size_a: int, size_b: int, deduplicating: bool) -> Blocks:
    """The pairs that agree on every key; when deduplicating, each once, with a < b."""
    size = size_a if deduplicating else size_a + size_b
    row_bits = size.bit_length()
    combined, count, blank = np.zeros(size, np.int64), 1, np.zeros(size, bool)
    for key in keys:
        codes = key.a if deduplicating else np.concatenate([key.a, key.b])
        blank |= codes < 0
        combined *= key.count + 1
        combined += codes + 1
        count *= key.count + 1
        if count.bit_length() + row_bits > 62:
            distinct, combined = np.unique(combined, return_inverse=True)
            count = len(distinct)
    combined += 1
    combined *= ~blank
    combined <<= row_bits
    combined |= np.arange(size)
    combined.sort()
    return Blocks(*_blocks(combined, row_bits, size_a, size_b, deduplicating))


@kernel
def _blocks(
    entries: Int64s, row_bits: int, size_a: int, size_b: int, deduplicating: bool
) -> tuple[Ints, ...]:
    """Walk the sorted entries backwards, so that a record's partners are placed before it is reached."""
    start, stop = np.zeros(size_a, np.int32), np.zeros(size_a, np.int32)
    order = np.empty(size_b, np.int32)
    block, block_end, placed = -1, size_b, size_b
    for at in range(len(entries) - 1, -1, -1):
        key, row = entries[at] >> row_bits, entries[at] & (1 << row_bits) - 1
        if key != block:
            block, block_end = key, placed
        if row < size_a and key:
            start[row], stop[row] = placed, block_end
        if deduplicating or row >= size_a:
            placed -= 1
            order[placed] = row if deduplicating else row - size_a
    return start, stop, order


@dataclass(frozen=True, eq=False)
class CandidatePairs:
    """The union of several passes, from which pairs are built a chunk of the first file at a time."""

    starts: Ints  # (passes, size_a)
    stops: Ints  # (passes, size_a)
    orders: Ints  # each pass's order, end to end
    offsets: Ints  # (passes + 1,) where each begins
    sorts: tuple[type[Blocks], ...]

    @classmethod
    def of(cls, passes: Sequence[Blocks]) -> "CandidatePairs":
        starts, stops = np.stack([one.start for one in passes]), np.stack([one.stop for one in passes])
        offsets = np.cumsum([0, *(len(one.order) for one in passes)])
        return cls(
            starts, stops, np.concatenate([one.order for one in passes]), offsets, tuple(map(type, passes))
        )

    @cached_property
    def passes(self) -> tuple[Blocks, ...]:
        parts = zip(
            self.sorts, self.starts, self.stops, np.split(self.orders, self.offsets[1:-1]), strict=True
        )
        return tuple(sort(*arrays) for sort, *arrays in parts)

    def chunks(self) -> list[range]:
        """Runs of rows of the first file, each with about CHUNK_PAIRS pairs."""
        sizes = self.stops.sum(axis=0, dtype=np.int64) - self.starts.sum(axis=0, dtype=np.int64)
        breaks = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // CHUNK_PAIRS)) + 1
        edges = [0, *breaks.tolist(), len(sizes)]
        return list(map(range, edges, edges[1:]))

    def pairs(self, rows: range) -> tuple[Ints, Ints, Ints]:
        """a, b and a bit for each pass that finds the pair; each pair once, sorted by (a, b)."""
        smallest_first = np.argsort([one.pairs for one in self.passes])  # so that the largest is merged once
        return _merge(
            self.starts, self.stops, self.orders, self.offsets, smallest_first, rows.start, rows.stop
        )


@kernel
def _merge(
    starts: Table[Int32s],
    stops: Table[Int32s],
    orders: Int32s,
    offsets: Int64s,
    turns: Int64s,
    first: int,
    end: int,
) -> tuple[Ints, Ints, Ints]:
    passes, room = len(starts), 0
    for one in range(passes):
        for row in range(first, end):
            room += stops[one, row] - starts[one, row]
    a, b, found_by = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.uint32)
    # Entries are a row of the second file above a pass's bit, so that they sort by row.
    merged, spare = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)
    count = 0
    for row in range(first, end):
        size = 0
        for one in turns:
            at, stop, old, new = offsets[one] + starts[one, row], offsets[one] + stops[one, row], 0, 0
            if at == stop:
                continue
            merged[size] = 1 << 62
            while at < stop:
                entry, other = np.int64(orders[at]) << 32 | 1 << one, merged[old]
                takes_new, takes_old = entry >> 32 <= other >> 32, other >> 32 <= entry >> 32
                spare[new] = entry * takes_new | other * takes_old
                at, old, new = at + takes_new, old + takes_old, new + 1
            for rest in range(old, size):
                spare[new + rest - old] = merged[rest]
            merged, spare, size = spare, merged, new + size - old
        for at in range(size):
            a[count], b[count], found_by[count] = row, merged[at] >> 32, merged[at] & 0xFFFFFFFF
            count += 1
    return a[:count], b[:count], found_by[:count]


def count_equal(keys: Sequence[KeyCodes], deduplicating: bool) -> int:
    """How many pairs `join` would give, by hashing, which is several times quicker than its sort."""
    return _count_equal(np.array([key.a for key in keys]), np.array([key.b for key in keys]), deduplicating)


@kernel
def _count_equal(a: Table[Int32s], b: Table[Int32s], deduplicating: bool) -> int:
    """Two different keys with one 64-bit hash are too rare to move a count."""
    bits = 2
    while 1 << bits < 2 * a.shape[1]:
        bits += 1
    hashes, counts, pairs = np.zeros(1 << bits, np.uint64), np.zeros(1 << bits, np.int32), 0
    for side in range(1 if deduplicating else 2):
        codes = b if side else a
        mixed, least = np.zeros(codes.shape[1], np.uint64), np.zeros(codes.shape[1], np.int32)
        for key in range(len(codes)):
            for row in range(codes.shape[1]):
                mixed[row] = (
                    (mixed[row] ^ mixed[row] >> np.uint64(29)) + np.uint64(codes[key, row] + 1)
                ) * _MIXER
                least[row] = min(least[row], codes[key, row])
        for row in range(len(mixed)):
            if least[row] >= 0:
                place = np.int64(mixed[row] >> np.uint64(64 - bits))
                while counts[place] and hashes[place] != mixed[row]:
                    place = (place + 1) & ((1 << bits) - 1)
                pairs += counts[place] * (deduplicating or side == 1)
                if not side:
                    hashes[place] = mixed[row]
                    counts[place] += 1
    return pairs
