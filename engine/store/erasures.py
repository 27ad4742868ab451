"""What a project keeps of its erasures, and the two steps that make one whole or nothing.

An erasure is first written down, with no value in it. The project's parts are then made anew in a folder of
their own, which is renamed once it is whole and swapped in. Whoever opens the project finishes either step.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from engine.errors import PairdeskError
from engine.store.disk import flush, flush_name, if_free, patiently, taking_turns
from engine.store.files import STAGE_PREFIX, UNFINISHED_PREFIX, cause_in_words, read_file, write_atomically

# The parts that an erasure makes anew. Whatever it does not make of them is deleted.
REMADE = (
    "records", "runs", "fits", "models", "look-alikes", "lineage", "exports", "studies", "samples", "team",
    "erasures", "cache", "posterior", "damaged", "spec.toml", "spec-as-edited.toml", "report-cover.json",
    "state",
)  # fmt: skip
# The other parts of a project, which hold no id or value
UNTOUCHED = ("pairdesk.json", "numbers.json", "people.json", "receipts")
_WANTED, _READY, _LABELS = "erasure-wanted.json", "erasure-ready", "labels"


class Wanted(msgspec.Struct, frozen=True):
    """An erasure that has been confirmed."""

    id: str
    analyst: str
    time: str
    origins: tuple[int, ...]


class Erasure(msgspec.Struct, frozen=True):
    """What the audit trail keeps of one."""

    id: str
    analyst: str
    time: str
    records: int
    salt: str
    digests: dict[str, list[str]]  # of the ids, by source, so that their return is noticed
    renamed: dict[str, str]  # the saved tables that held the records, and those that took their place


def id_digests(salt: str, ids: Iterable[str]) -> list[str]:
    return [hashlib.sha256(f"{salt}{id}".encode()).hexdigest() for id in ids]


def load_erasures(folder: Path) -> list[Erasure]:
    """Oldest first."""
    try:
        return [
            msgspec.json.decode(read_file(one), type=Erasure)
            for one in sorted(folder.glob("erasures/[0-9]*"))
        ]
    except (OSError, msgspec.DecodeError) as error:
        raise PairdeskError(f"Part of the project is missing or damaged: {folder / 'erasures'}.") from error


def save_erasures(folder: Path, erasures: Iterable[Erasure]) -> None:
    for at, one in enumerate(erasures, 1):
        write_atomically(folder / "erasures" / f"{at:06}.json", msgspec.json.encode(one), for_good=True)


def renamed_key(erasures: Iterable[Erasure], key: str) -> str:
    """The name of a saved table, or the key of a version of the files, after these erasures."""
    for erasure in erasures:
        key = " ".join(erasure.renamed.get(name, name) for name in key.split())
    return key


def wanted_path(folder: Path) -> Path:
    return folder / _WANTED


def one_at_a_time(folder: Path, step: str = "erasure") -> AbstractContextManager[None]:
    return taking_turns(folder / f"{UNFINISHED_PREFIX}{step}.lock", lambda: None)


def strangers_in(folder: Path) -> list[str]:
    """What the folder holds besides the project."""
    own = (*REMADE, *UNTOUCHED, _LABELS, _WANTED, _READY)
    return sorted(one.name for one in folder.iterdir() if one.name not in own and not _is_passing(one))


def _is_passing(path: Path) -> bool:
    return path.name.startswith((".", STAGE_PREFIX))


def declare_ready(folder: Path, stage: Path) -> None:
    """The point of no return. `stage` holds the new parts, and the journals as they are to begin."""
    (stage / "old").mkdir()
    for name in REMADE:
        if not (stage / name).exists():
            (stage / f"{name}.none").touch()
    flush_name(stage / "old")
    patiently(lambda: stage.rename(folder / _READY))
    flush_name(folder / _READY)


def swap_if_ready(folder: Path) -> None:
    """Put a ready erasure's parts in place. Any step may be done again after a kill."""
    if not (ready := folder / _READY).exists():
        return
    try:
        with one_at_a_time(folder, "swap"):
            if ready.exists():
                _swap(folder, ready)
    except OSError as error:
        raise PairdeskError(
            f"An erasure in {folder} could not be finished: {cause_in_words(error)}. Close the project "
            "everywhere, and have an analyst open it again."
        ) from error


def _swap(folder: Path, ready: Path) -> None:
    wanted_path(folder).unlink(missing_ok=True)
    for name in REMADE:
        own, new, none = folder / name, ready / name, ready / f"{name}.none"
        if own.exists() and (new.exists() or none.exists()):
            patiently(lambda: own.rename(ready / "old" / name))  # noqa: B023 (called at once)
        if new.exists():
            new.rename(own)
        none.unlink(missing_ok=True)
    for journal in sorted(ready.glob(f"{_LABELS}/*")):
        _overwrite_start(folder / _LABELS / journal.name, journal.read_bytes())
        journal.unlink()
    flush_name(folder / "state")
    for left in (*folder.rglob(f"{UNFINISHED_PREFIX}*"), *folder.glob(f"{STAGE_PREFIX}*"), ready):
        if left.is_dir():
            shutil.rmtree(left)
        elif left.suffix == ".lock":
            if_free(left, lambda: None)  # which removes one whose holder has died
        else:
            left.unlink(missing_ok=True)


def _overwrite_start(journal: Path, start: bytes) -> None:
    """In place, so that nothing is lost that its writer has added since."""
    if os.access(journal, os.W_OK):
        with journal.open("rb+") as file:
            file.write(start)
            file.flush()
            flush(file.fileno())
    else:  # another user's, in a folder that a team shares
        write_atomically(journal, start + read_file(journal)[len(start) :])
