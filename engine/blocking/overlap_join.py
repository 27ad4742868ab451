"""The join for passes whose keys give a record several codes. It enters once for each combination of them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from engine.arrays import Flags, Ints
from engine.blocking.join import CHUNK_PAIRS, MOST_LISTED, Blocks, ListedBlocks, count_equal, join
from engine.blocking.keys import KeyCodes
from engine.blocking.overlap import Codes, OverlapCodes
from engine.errors import PairdeskError
from engine.progress import Progress, silent

_TRIAL_PAIRS = 5000  # of those that share a cell, to see how many are within reach


class _Entries:
    """Each record once for each combination of its codes, and the plain join of those entries."""

    def __init__(self, keys: Sequence[Codes], size_a: int, size_b: int, deduplicating: bool) -> None:
        self._tests = [key.near for key in keys if isinstance(key, OverlapCodes) and key.near]
        self._deduplicating = deduplicating
        self.rows_a, codes_a = _combinations([key.a for key in keys], size_a)
        self.rows_b, codes_b = _combinations([key.b for key in keys], size_b)
        plain = [KeyCodes(a, b, key.count) for a, b, key in zip(codes_a, codes_b, keys, strict=True)]
        self.blocks = join(plain, len(self.rows_a), len(self.rows_b), deduplicating=False)

    def wanted(self, a: Ints, b: Ints) -> Flags:
        """Which pairs of records that share their codes are in the pass."""
        kept = a < b if self._deduplicating else np.ones(len(a), bool)
        for near in self._tests:
            kept[kept] = near(a[kept], b[kept])
        return kept


def _combinations(sides: Sequence[Ints | sparse.csr_array], size: int) -> tuple[Ints, list[Ints]]:
    """The entries' rows, ascending, and their codes under each key."""
    rows, codes = np.arange(size), list[Ints]()
    for side in sides:
        if isinstance(side, np.ndarray):
            codes.append(side[rows])
            continue
        held = side[rows]
        counts = np.diff(held.indptr)
        rows, codes = np.repeat(rows, counts), [*(np.repeat(one, counts) for one in codes), held.indices]
    return rows, codes


def _plain(keys: Sequence[Codes]) -> list[KeyCodes] | None:
    plain = [key for key in keys if isinstance(key, KeyCodes)]
    return plain if len(plain) == len(keys) else None


def count_pairs(keys: Sequence[Codes], size_a: int, size_b: int, deduplicating: bool) -> float:
    """Without listing them. With overlapping keys it is an estimate, in which a pair may count twice."""
    if (plain := _plain(keys)) is not None:
        return (
            count_equal(plain, deduplicating) if plain else join(plain, size_a, size_b, deduplicating).pairs
        )
    entries = _Entries(keys, size_a, size_b, deduplicating)
    a, b = entries.blocks.draw(_TRIAL_PAIRS, np.random.default_rng(0))
    return entries.blocks.pairs * entries.wanted(entries.rows_a[a], entries.rows_b[b]).sum() / max(len(a), 1)


def join_any(
    keys: Sequence[Codes],
    size_a: int,
    size_b: int,
    deduplicating: bool,
    name: str,
    progress: Progress = silent,
) -> Blocks:
    """As `join`, for keys of either sort. `name` is the pass's, for a refusal."""
    if (plain := _plain(keys)) is not None:
        return join(plain, size_a, size_b, deduplicating)
    entries = _Entries(keys, size_a, size_b, deduplicating)
    blocks = entries.blocks
    if blocks.pairs > MOST_LISTED:
        raise PairdeskError(
            f'The blocking pass "{name}" gives too many pairs to list: {blocks.pairs:,} would have to be '
            "tried. Add a key to the pass, narrow it, or remove it."
        )
    sizes = (blocks.stop - blocks.start).astype(np.int64)
    before = np.cumsum(sizes) - sizes
    # A record's entries stay in one chunk, so that a pair that shares several codes is listed once.
    chunk_of = before[np.searchsorted(entries.rows_a, entries.rows_a)] // CHUNK_PAIRS
    partners, counts = [], np.zeros(size_a, np.int64)
    for chunk in np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(chunk_of)) + 1):
        progress("Sorting into blocks", chunk[0] / len(sizes) if len(chunk) else None)
        entry = np.repeat(chunk, sizes[chunk])
        place = blocks.start[entry] + np.arange(len(entry)) - (before[entry] - before[chunk[:1]].sum())
        a, b = entries.rows_a[entry], entries.rows_b[blocks.order[place]]
        kept = entries.wanted(a, b)
        pairs = np.sort(a[kept] * size_b + b[kept])
        a, b = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], max(size_b, 1))
        partners.append(b.astype(np.int32))
        np.add.at(counts, a, 1)
    stop = np.cumsum(counts)
    return ListedBlocks((stop - counts).astype(np.int32), stop.astype(np.int32), np.concatenate(partners))
