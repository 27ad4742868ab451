"""Permissions: a copy of records is no more open than its source, and a team's folder stays the team's.

Windows has no such bits: there a new file takes the access list of its folder.
"""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_OWNER, _GROUP, _OTHERS = stat.S_IRWXU, stat.S_IRWXG, stat.S_IRWXO
_READ, _WRITE, _ENTER = 0o444, 0o222, 0o111


def inherit(path: Path) -> None:
    """Make a new part of a project as open as its folder, whatever the writer's umask."""
    with suppress(OSError):
        folder, own = path.parent.stat().st_mode, path.stat().st_mode
        shared = folder & (_writers(folder) | (_GROUP if folder & stat.S_ISGID else 0))
        _set(path, (own & (folder | _OWNER)) | (shared if stat.S_ISDIR(own) else shared & _READ))


def narrow(copy: Path, sources: Iterable[Path | None], keep: int = 0, *, secret: bool = False) -> None:
    """Close `copy` to those who cannot read every source, except the group of a team's folder.

    A `secret` source, such as a database behind a password, is its user's alone.
    """
    with suppress(OSError):
        own = copy.stat()
        allowed = 0 if secret else _GROUP | _OTHERS
        for source in filter(None, sources):
            allowed &= _readers(source, copy, own.st_gid)
        _set(copy, own.st_mode & (_OWNER | allowed | keep | (_GROUP if _is_for_a_team(copy) else 0)))


def guard_project(folder: Path, files: Iterable[Path], *, secret: bool = False) -> None:
    """Call before a project takes in these files. Whoever has been let in to label stays in."""
    with suppress(OSError):
        labels = folder / "labels"
        if not labels.exists() and folder.parent.stat().st_mode & stat.S_ISGID:
            _set(folder, folder.stat().st_mode | (folder.parent.stat().st_mode & _GROUP))
        before = folder.stat().st_mode
        keep = _writers(before) | (_writers(labels.stat().st_mode) if labels.exists() else 0)
        narrow(folder, files, keep, secret=secret)
        if folder.stat().st_mode != before:
            for part in sorted(folder.rglob("*")):
                inherit(part)


def is_private(folder: Path) -> bool:
    """Whether only its owner can open the folder."""
    return os.name != "nt" and not folder.stat().st_mode & (_GROUP | _OTHERS)


def _writers(mode: int) -> int:
    """The classes of user that may write in a folder. The system's temporary folder is nobody's choice."""
    return 0 if mode & stat.S_ISVTX else sum(bits for bits in (_GROUP, _OTHERS) if mode & bits & _WRITE)


def _is_for_a_team(path: Path) -> bool:
    """Whether its folder gives new files to a group, as a share does."""
    return bool(path.parent.stat().st_mode & stat.S_ISGID)


def _readers(source: Path, copy: Path, group: int) -> int:
    """The classes of the copy's users who can read the source, through the folders that guard it alone."""
    source, common = source.resolve(), copy.resolve().parents
    gates = [(source, _READ), *((folder, _ENTER) for folder in source.parents if folder not in common)]
    allowed = _GROUP | _OTHERS
    for path, needed in gates:
        with suppress(FileNotFoundError):
            found = path.stat()
            if not found.st_mode & needed & _OTHERS:
                allowed &= _GROUP if found.st_gid == group and found.st_mode & needed & _GROUP else 0
    return allowed


def _set(path: Path, permissions: int) -> None:
    """Some shares refuse any change, and their server then decides."""
    mode = stat.S_IMODE(path.stat().st_mode)
    if os.name != "nt" and (wanted := (mode & ~0o777) | (permissions & 0o777)) != mode:
        path.chmod(wanted)
