"""Writes that either happen whole or not at all, also on a network share."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.errors import PairdeskError

UNFINISHED_PREFIX = ".unfinished-"


def _unfinished_beside(path: Path) -> Path:
    with suppress(FileExistsError):  # a file is in the way, which the write will report in better words
        path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f"{UNFINISHED_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")


def _flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a temporary file to write, which becomes `path` if the block ends without an error."""
    temporary = _unfinished_beside(path)
    try:
        yield temporary
        _flush_to_disk(temporary)
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Gives a temporary folder to fill, which becomes `folder`; FileExistsError if another got there first.

    Renaming onto a folder that holds files fails on every platform, which makes this a lock as well.
    """
    temporary = _unfinished_beside(folder)
    temporary.mkdir()
    try:
        yield temporary
        for file in temporary.iterdir():
            _flush_to_disk(file)
        try:
            temporary.rename(folder)
        except OSError as error:
            if folder.exists():
                raise FileExistsError(folder) from error
            raise
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def save_output(path: Path, content: bytes) -> None:
    """Write a file that the user named, outside the project."""
    try:
        write_atomically(path, content)
    except OSError as error:
        raise PairdeskError(f"Cannot save {path}: {error.strerror or error}.") from error


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def json_array(value: msgspec.Struct) -> NDArray[np.uint8]:
    """A header as an array of JSON bytes, to be saved among other arrays."""
    return np.frombuffer(msgspec.json.encode(value), np.uint8)


def content_name(*parts: bytes | memoryview) -> str:
    """A short name that is the same wherever and whenever the same content is saved."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:16]
