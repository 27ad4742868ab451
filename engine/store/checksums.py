"""The checksum kept beside each file that never changes, so that its loss or damage is noticed."""

import zlib
from contextlib import suppress
from pathlib import Path

SUFFIX = ".crc"


def checksum_path(path: Path) -> Path:
    return path.with_name(f".{path.name}{SUFFIX}")


def vouched_for(path: Path) -> Path | None:
    """The file whose checksum this is, if it is one."""
    is_checksum = path.name.startswith(".") and path.suffix == SUFFIX
    return path.with_name(path.stem[1:]) if is_checksum else None


def checksum(path: Path) -> bytes:
    value = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            value = zlib.crc32(block, value)
    return b"%08x" % value


def is_altered(path: Path) -> bool:
    """False for a file that has no checksum, as in format 1, or only what a power cut left of one."""
    with suppress(FileNotFoundError):
        saved = checksum_path(path).read_bytes()
        return len(saved) == 8 and saved.isalnum() and saved != checksum(path)
    return False
