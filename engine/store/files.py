"""Writes that either happen whole or not at all, also on a network share."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.errors import PairdeskError
from engine.store.access import inherit, narrow
from engine.store.checksums import checksum, checksum_path
from engine.store.disk import flush_file, flush_name, if_free, patiently, taking_turns

MARKER = "pairdesk.json"
UNFINISHED_PREFIX = ".unfinished-"
STAGE_PREFIX = f"pairdesk{UNFINISHED_PREFIX}"  # outside a project, where nothing of ours may be hidden


def make_folder(folder: Path) -> None:
    """Make a missing folder inside a project, and nowhere else.

    A project whose share has gone must not be begun again in its place, where nobody would look.
    """
    if folder.is_dir():
        return
    if not any((above / MARKER).is_file() for above in folder.absolute().parents):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))
    make_folder(folder.parent)
    with suppress(FileExistsError):
        folder.mkdir()
        inherit(folder)
    flush_name(folder)


def unfinished_beside(path: Path) -> Path:
    return path.with_name(f"{UNFINISHED_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")


@contextmanager
def replacing(path: Path, *, for_good: bool = False) -> Iterator[Path]:
    """Gives a temporary file to write, which becomes `path` if the block ends without an error.

    A file that is written `for_good` gets a checksum, and is missed if it ever goes.
    """
    make_folder(path.parent)
    temporary = unfinished_beside(path)
    try:
        yield temporary
        inherit(temporary)
        flush_file(temporary)
        vouching = checksum(temporary) if for_good else b""
        patiently(lambda: temporary.replace(path))
        flush_name(path)
        if for_good:
            checksum_path(path).write_bytes(vouching)
            inherit(checksum_path(path))
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Gives a temporary folder to fill, which becomes `folder`; FileExistsError if another got there first.

    Renaming onto a folder that holds files fails on every platform, which makes this a lock as well.
    The files get checksums, so they must never change.
    """

    def rename() -> None:
        try:
            temporary.rename(folder)
        except OSError as error:
            if folder.exists():
                raise FileExistsError(folder) from error
            raise

    make_folder(folder.parent)
    temporary = unfinished_beside(folder)
    temporary.mkdir()
    inherit(temporary)
    try:
        yield temporary
        for file in [path for path in temporary.rglob("*") if path.is_file()]:
            checksum_path(file).write_bytes(checksum(file))
            flush_file(file)
            flush_name(file)
        for part in sorted(temporary.rglob("*")):
            inherit(part)
        patiently(rename)
        flush_name(folder)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_atomically(path: Path, content: bytes, *, for_good: bool = False) -> None:
    with replacing(path, for_good=for_good) as temporary:
        temporary.write_bytes(content)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Gives a private folder inside `folder` to work in. One that a kill leaves is cleared by the next."""
    clear_stages(folder)
    stage = folder / f"{STAGE_PREFIX}{uuid.uuid4().hex[:12]}"
    with taking_turns(_lock_of(stage), lambda: None):
        try:
            stage.mkdir(0o700)
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def clear_stages(folder: Path) -> None:
    """Delete this user's stages whose process has died."""
    for left in folder.glob(f"{STAGE_PREFIX}*"):
        stage = left.with_name(left.name.removesuffix(".lock"))
        if os.access(left, os.W_OK):
            if_free(_lock_of(stage), partial(shutil.rmtree, stage, ignore_errors=True))


def _lock_of(stage: Path) -> Path:
    return stage.with_name(f"{stage.name}.lock")


@contextmanager
def replacing_output(path: Path, source: Path | None = None) -> Iterator[Path]:
    """As `replacing`, for a file that the user named: its folder is made, and a failure is put plainly.

    It is no more open than the file that it replaces, or the `source` of what it holds, such as a project.
    """
    try:
        with suppress(FileExistsError):  # a file is in the way, which the write will report in better words
            path.parent.mkdir(parents=True, exist_ok=True)
        with staging(path.parent) as stage:
            yield (temporary := stage / f"output{path.suffix}")
            flush_file(temporary)
            narrow(temporary, (source, path))
            patiently(lambda: temporary.replace(path))
            flush_name(path)
    except OSError as error:
        raise PairdeskError(f"Cannot write {path}: {cause_in_words(error)}.") from error


def save_output(path: Path, content: bytes, source: Path | None = None) -> None:
    with replacing_output(path, source) as temporary:
        temporary.write_bytes(content)


def cause_in_words(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    if error.errno in (errno.EACCES, errno.EBUSY):
        return "a file there is read-only, or open in another program"
    return (error.strerror or str(error)).rstrip(".")


def read_file(path: Path) -> bytes:
    """For a file that someone may be replacing just now."""
    return patiently(path.read_bytes)


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def save_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], deflated: bool = False) -> None:
    with replacing(path) as temporary:
        (_write_deflated if deflated else write_arrays)(temporary, arrays)


def _write_deflated(path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """As `np.savez_compressed`, but at zlib's quickest level."""
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array, allow_pickle=False)


@contextmanager
def opened_arrays(path: Path) -> Iterator[Mapping[str, NDArray[Any]]]:
    """Each array is read when it is asked for."""
    with patiently(lambda: path.open("rb")) as file, np.load(file, allow_pickle=False) as arrays:
        yield arrays


def load_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with opened_arrays(path) as arrays:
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
