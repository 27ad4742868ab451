"""Tasks' arguments and results, whose large arrays go by way of the shared disk.

Such an array arrives mapped into memory. So a task reads only the part that it needs, and the client, which
hands one task's result to the next, reads none.
"""

import io
import mmap
import pickle
import uuid
import weakref
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import RLock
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


class Scratch:
    """The client's hold on the arrays in the scratch folder. A file goes with its last array."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._held, self._lock = folder, Counter[Path](), RLock()

    def unpack(self, packed: bytes) -> Any:
        mapped = self._mapped

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                found = super().find_class(module, name)
                return mapped if found is _mapped else found

        return Unpickler(io.BytesIO(packed)).load()

    def joined(self, pieces: Iterable[Sequence[NDArray[Any]]]) -> tuple[NDArray[Any], ...]:
        """Each column of the pieces, laid end to end. Only one piece is read at a time."""
        stem, columns, size = uuid.uuid4().hex, [], 0
        with ExitStack() as opened:
            files: list[BinaryIO] = []
            for piece in pieces:
                if not files:
                    columns = [
                        (self.folder / f"{stem}-{at}", column.dtype) for at, column in enumerate(piece)
                    ]
                    files = [opened.enter_context(path.open("wb")) for path, _ in columns]
                for file, column in zip(files, piece, strict=True):
                    column.tofile(file)
                size += len(piece[0])
        return tuple(self._mapped(path, dtype, (size,)) for path, dtype in columns)

    def discard(self, *patterns: str) -> None:
        """Remove files that no task will read again. Windows keeps any that are mapped, until the end."""
        for path in (path for pattern in patterns for path in self.folder.glob(pattern)):
            with suppress(OSError):
                path.unlink()

    def _mapped(self, path: Path, dtype: DTypeLike, shape: tuple[int, ...], offset: int = 0) -> NDArray[Any]:
        array = _mapped(path, dtype, shape, offset)
        if path.parent == self.folder and array.base is not None:
            self._hold(path, 1)
            weakref.finalize(array.base.base, self._hold, path, -1)  # the mapping, which every view keeps
        return array

    def _hold(self, path: Path, change: int) -> None:
        with self._lock, suppress(OSError):
            self._held[path] += change
            if not self._held[path]:
                del self._held[path]
                path.unlink()
