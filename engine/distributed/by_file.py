"""Tasks' arguments and results, whose large arrays go by way of the shared disk.

Such an array arrives mapped into memory. So a task reads only the part that it needs, and the client, which
hands one task's result to the next, reads none.
"""

import io
import mmap
import pickle
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

LARGEST_SENT = 2**17  # bytes of an array


class Packer:
    """It writes an array once, however many values hold it."""

    def __init__(self, scratch: Path, largest: int) -> None:
        self.scratch, self.largest = scratch, largest
        self._written: dict[int, tuple[NDArray[Any], Path]] = {}

    def pack(self, value: object) -> bytes:
        packed, packer = io.BytesIO(), self

        class Pickler(pickle.Pickler):
            def reducer_override(self, one: object) -> Any:
                place = packer._place(one) if isinstance(one, np.ndarray) else None
                return NotImplemented if place is None else (_mapped, place)

        Pickler(packed, pickle.HIGHEST_PROTOCOL).dump(value)
        return packed.getvalue()

    def _place(self, array: NDArray[Any]) -> tuple[Path, DTypeLike, tuple[int, ...], int] | None:
        root: Any = array
        while isinstance(root.base, np.ndarray):
            root = root.base
        if isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap) and array.flags.c_contiguous:
            offset = root.offset + array.ctypes.data - root.ctypes.data
            return Path(str(root.filename)), array.dtype, array.shape, offset
        if array.nbytes <= self.largest:
            return None
        if id(array) not in self._written:
            self._written[id(array)] = array, self.scratch / uuid.uuid4().hex
            array.tofile(self._written[id(array)][1])
        return self._written[id(array)][1], array.dtype, array.shape, 0


def _mapped(path: Path, dtype: DTypeLike, shape: tuple[int, ...], offset: int = 0) -> NDArray[Any]:
    if not all(shape):
        return np.empty(shape, dtype)
    # Given a Path, numpy would remember a symlink's target, which other machines may not have.
    return np.asarray(np.memmap(str(path), dtype, "r", offset, shape))


def joined_on_disk(pieces: Iterable[Sequence[NDArray[Any]]], scratch: Path) -> tuple[NDArray[Any], ...]:
    """Each column of the pieces, laid end to end. Only one piece is read at a time."""
    stem, columns, size = uuid.uuid4().hex, [], 0
    with ExitStack() as opened:
        files: list[BinaryIO] = []
        for piece in pieces:
            if not files:
                columns = [(scratch / f"{stem}-{at}", column.dtype) for at, column in enumerate(piece)]
                files = [opened.enter_context(path.open("wb")) for path, _ in columns]
            for file, column in zip(files, piece, strict=True):
                column.tofile(file)
            size += len(piece[0])
    return tuple(_mapped(path, dtype, (size,)) for path, dtype in columns)
