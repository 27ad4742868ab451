"""Keeping each field's levels between runs, so that a change to one field compares that field alone."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Protocol

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.blocking.join import CHUNK_PAIRS, CandidatePairs
from engine.compare.comparer import Comparer
from engine.progress import Progress
from engine.threads import in_threads

# Raise this whenever a comparator would give some pair another level than before, or `pack` changes.
_EDITION = 4


class LevelCache(Protocol):
    """Numbered chunks of bytes under a key. Whatever is opened stays open until `files` closes."""

    def read(self, key: str, files: ExitStack) -> Callable[[int], bytes] | None:
        """What gives each chunk, on any thread; None if the key is absent."""

    def write(self, key: str, files: ExitStack) -> Callable[[bytes], None]:
        """What takes the next chunk. Nothing is kept if `files` closes on an exception."""

    def keep_only(self, keys: Sequence[str]) -> None: ...


def fingerprints(candidates: CandidatePairs, comparers: Sequence[Comparer], progress: Progress) -> list[str]:
    """For each field, a digest of all that its levels depend on."""
    common = hashlib.sha256(f"{_EDITION} {CHUNK_PAIRS} {candidates.starts.shape}".encode())
    for array in (candidates.starts, candidates.stops, candidates.orders):
        common.update(array.data)

    def fingerprint(comparer: Comparer) -> str:
        digest, field = common.copy(), comparer.encoded.field
        digest.update(repr((field.name, field.comparator, comparer.scale)).encode())
        for encoded in filter(None, (comparer.encoded, comparer.partner, comparer.middle)):
            for part in (encoded.a.data, encoded.b.data, *encoded.values.buffers()[1:]):
                digest.update(part or b"")
        if lists := comparer.encoded.lists:
            for table in (lists.a, lists.b):
                digest.update(table.indptr.tobytes() + table.indices.tobytes())
            digest.update("\n".join(lists.values.to_pylist()).encode())
        return digest.hexdigest()[:32]

    return list(in_threads(fingerprint, comparers, "Looking for earlier comparisons", progress))


def pack(levels: Ints) -> bytes:
    """A byte a level, compressed."""
    return pa.compress(levels.data, "zstd", asbytes=True)


def unpack(data: bytes, pairs: int) -> Ints:
    return np.frombuffer(pa.decompress(data, pairs, "zstd"), np.uint8)
