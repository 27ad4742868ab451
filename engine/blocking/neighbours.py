"""The nearest-neighbour pass: each text against the few that share its rarest words and letter groups.

A value is looked up by its rarest groups only, as many as a budget allows, so time and memory grow in
proportion to the files. What that finds is then ranked by the whole cosine.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from engine.arrays import Flags, Floats, Ints
from engine.blocking.join import ListedBlocks
from engine.blocking.look_up import best_sums
from engine.kernels import kernel
from engine.kernels.layouts import (
    Float32s,
    Int32s,
    Int64s,
)
from engine.progress import Progress, silent
from engine.records.table import EncodedField
from engine.records.wording.vectors import TextVectors, vectors_of
from engine.threads import attended, in_threads

_STAGE = "Finding similar texts"
_LEAST_READ = 1500  # entries of the index that a look-up may read; the true neighbours are nearly all in them
_READ_IN_ALL = 60_000_000  # ... and that all the look-ups may, which lets small files read everything
_CHARACTERS_SOUGHT = 200  # of a long text, which bounds the index
_SHORTLIST = 4  # times the neighbours wanted
_FOUND_AT_ONCE = 100_000  # bounds the memory of a look-up, and the wait for a cancellation


def nearest_blocks(
    encoded: EncodedField, count: int, deduplicating: bool, progress: Progress
) -> ListedBlocks:
    """The pairs whose values are equal, or of which either is among the other's `count` nearest.

    They are kept with the field, since proposing, counting and comparing all ask for them.
    """

    def find() -> ListedBlocks:
        search = attended(_STAGE, progress, _search_vectors, encoded)
        in_a, in_b = _used(encoded.a), _used(encoded.b)
        near = _nearest(encoded, search, in_a, in_b, count, progress)
        near += (near if deduplicating else _nearest(encoded, search, in_b, in_a, count, progress)).T
        del search
        return attended(_STAGE, progress, ListedBlocks.of_values, near, encoded, deduplicating)

    return encoded.remembered(("nearest", count), find)


def nearest_records(
    encoded: EncodedField, rows: Ints, flipped: bool, count: int, progress: Progress
) -> tuple[Ints, Ints]:
    """Places in `rows`, and for each one record of each of the other file's nearest values.

    The rows are the first file's, unless `flipped`.
    """
    ours, theirs = (encoded.b[rows], encoded.a) if flipped else (encoded.a[rows], encoded.b)
    near = values_near_rows(encoded, rows, flipped, count, progress)
    holder = np.zeros(len(encoded.values) + 1, np.int64)
    holder[theirs] = np.arange(len(theirs))
    filled = np.flatnonzero(ours >= 0)
    asker, value = near[ours[filled]].nonzero()
    return filled[asker], holder[value]


def values_near_rows(
    encoded: EncodedField, rows: Ints, flipped: bool, count: int, progress: Progress = silent
) -> sparse.csr_array:
    """(values, values) true for each of these rows' values, and its nearest in the other file."""
    ours, theirs = (encoded.b[rows], encoded.a) if flipped else (encoded.a[rows], encoded.b)
    search = attended(_STAGE, progress, _search_vectors, encoded)
    return _nearest(encoded, search, _used(ours), _used(theirs), count, progress)


def _used(codes: Ints) -> Ints:
    return np.flatnonzero(np.bincount(codes + 1)[1:]).astype(np.int32)


def _search_vectors(encoded: EncodedField) -> TextVectors:
    beginnings = pc.utf8_slice_codeunits(vectors_of(encoded).texts, 0, _CHARACTERS_SOUGHT)
    return TextVectors.of(beginnings, for_search=True)


@dataclass(frozen=True, eq=False)
class _TextIndex:
    """The values that hold each group, but for groups too common to be read."""

    values: Ints  # in alphabetical order, so that the order of the rows breaks no tie
    starts: Ints  # of each group's holders
    holders: Ints  # places in `values`
    lengths: Floats  # of their vectors
    most_read: int

    @classmethod
    def of(cls, encoded: EncodedField, search: TextVectors, values: Ints, most_read: int) -> "_TextIndex":
        values = values[pc.sort_indices(encoded.values.take(values)).to_numpy()]
        starts, holders = _invert(search.starts, search.groups, len(search.weights), values, most_read)
        return cls(values, starts, holders, search.lengths[values], most_read)

    def shortlists(self, search: TextVectors, asked: Ints, most: int) -> tuple[Ints, Ints]:
        """Places in `asked` and in `values`: the pairs with the largest products over the groups read."""
        starts, groups = _rarest(search.starts, search.groups, asked, self.starts, self.most_read)
        rarity, size = search.weights[groups] ** 2, len(self.values)
        return best_sums(starts, groups, rarity, self.starts, self.holders, size, self.lengths, most)


def _nearest(
    encoded: EncodedField, search: TextVectors, asked: Ints, among: Ints, count: int, progress: Progress
) -> sparse.csr_array:
    """(values, values) true for each asked value's nearest others, and for itself if it is `among` them."""
    shape, equal = (len(encoded.values),) * 2, np.intersect1d(asked, among, assume_unique=True)
    found = [(equal, equal)]
    if len(asked) and len(among) and len(search.weights):
        most_read = max(_LEAST_READ, _READ_IN_ALL // len(encoded.values))
        index = attended(_STAGE, progress, _TextIndex.of, encoded, search, among, most_read)
        step = max(_FOUND_AT_ONCE // (_SHORTLIST * count), 1)

        def look_up(first: int) -> tuple[Ints, Ints]:
            asker, place = index.shortlists(search, asked[first : first + step], _SHORTLIST * count + 1)
            x, y = asked[first + asker], index.values[place]
            best = _best(x, place, np.where(x == y, 0, vectors_of(encoded).cosine(x, y)), count)
            return x[best], y[best]

        found += in_threads(look_up, range(0, len(asked), step), _STAGE, progress)
    x, y = (np.concatenate(side) for side in zip(*found, strict=True))
    return sparse.csr_array((np.ones(len(x), bool), (x, y)), shape=shape)


@kernel
def _best(asker: Int32s, place: Int32s, cosine: Float32s, count: int) -> Flags:
    """In each run of one asker, the `count` highest cosines above 0; of equal ones, the earliest places."""
    best, start = np.zeros(len(asker), np.bool_), 0
    for stop in range(1, len(asker) + 1):
        if stop == len(asker) or asker[stop] != asker[start]:
            for at in range(start, stop):
                ahead = 0
                for other in range(start, stop):
                    tied = (cosine[other] == cosine[at]) & (place[other] < place[at])
                    ahead += (cosine[other] > cosine[at]) | tied
                best[at] = ahead < count and cosine[at] > 0
            start = stop
    return best


@kernel
def _invert(starts: Int64s, groups: Int32s, size: int, values: Int32s, most: int) -> tuple[Ints, Ints]:
    """The places in `values` that hold each group, if `most` at most. scipy would need two more copies."""
    counts = np.zeros(size, np.int32)
    for value in values:
        for at in range(starts[value], starts[value + 1]):
            counts[groups[at]] += 1
    first = np.zeros(size + 1, np.int32)
    for group in range(size):
        first[group + 1] = first[group] + (counts[group] if counts[group] <= most else 0)
    holders, filled = np.empty(first[size], np.int32), first.copy()
    for place, value in enumerate(values):
        for at in range(starts[value], starts[value + 1]):
            if counts[groups[at]] <= most:
                holders[filled[groups[at]]] = place
                filled[groups[at]] += 1
    return first, holders


@kernel
def _rarest(
    starts: Int64s, groups: Int32s, asked: Int32s, first: Int32s, most_read: int
) -> tuple[Ints, Ints]:
    """Each asked value's groups, from the rarest in the index, until their holders pass `most_read`."""
    room = 0
    for value in asked:
        room += starts[value + 1] - starts[value]
    ends, chosen, count = np.zeros(len(asked) + 1, np.int32), np.empty(room, np.int32), 0
    for place, value in enumerate(asked):
        own, read = groups[starts[value] : starts[value + 1]], np.int64(0)
        ranked = np.empty(len(own), np.int64)
        for at, group in enumerate(own):
            ranked[at] = np.int64(first[group + 1] - first[group]) << 32 | group
        ranked.sort()
        for entry in ranked:
            if entry >> 32 and read < most_read:
                chosen[count] = entry & 0xFFFFFFFF
                count, read = count + 1, read + int(entry >> 32)
        ends[place + 1] = count
    return ends, chosen[:count]
