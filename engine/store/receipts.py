"""Receipts: how many events each journal was given, kept outside it so that a loss is noticed.

A receipt is an empty file named after its journal and that number. It is renamed after each write, which no
reader can block or find half done. It may lag behind its journal, but is never ahead of it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from engine.store.files import make_folder
from engine.store.journal import SUFFIX, decode, labels_folder

Receipts = dict[str, int]  # by the journal's name


def receipts_folder(project: Path) -> Path:
    return project / "receipts"


def _path(project: Path, journal: str, events: int) -> Path:
    return receipts_folder(project) / f"{journal.removesuffix(SUFFIX)}.{events}"


@dataclass(frozen=True)
class Loss:
    journal: str
    given: int
    left: int

    def __str__(self) -> str:
        fate = f"only {self.left:,} of them are left" if self.left else "none is left"
        return (
            f"Labels are missing: labels/{self.journal} held {self.given:,} labels or other review events, "
            f"and {fate}. Mend the project from a backup, or delete "
            f"{_path(Path(), self.journal, self.given).as_posix()} to go on without them."
        )


class Receipt:
    """Kept by the one writer of a project's journal."""

    def __init__(self, journal: Path) -> None:
        self._project, self._journal = journal.parent.parent, journal.name
        self._given = self._noted = 0

    def add(self, events: int) -> None:
        """Call once the events are on the disk. They are safe even if this fails, so it says nothing."""
        self._given += events
        old, new = (_path(self._project, self._journal, count) for count in (self._noted, self._given))
        with suppress(OSError):
            try:
                old.rename(new)
            except FileNotFoundError:
                make_folder(new.parent)
                new.touch()
            self._noted = self._given


def read_receipts(project: Path) -> Receipts:
    """Read these before the journals, which may grow meanwhile."""
    receipts: Receipts = {}
    with suppress(FileNotFoundError):
        for path in receipts_folder(project).iterdir():
            if path.suffix[1:].isdecimal() and not path.name.startswith("."):
                journal = path.stem + SUFFIX
                receipts[journal] = max(int(path.suffix[1:]), receipts.get(journal, 0))
    return receipts


def losses(project: Path, receipts: Receipts, lines: Mapping[str, int]) -> list[Loss]:
    """`lines` were read from each journal. One that seems short is read again, as a share's listing lags."""
    short = sorted(name for name, given in receipts.items() if lines.get(name, 0) < given)
    found = (Loss(name, receipts[name], _events_in(labels_folder(project) / name)) for name in short)
    return [loss for loss in found if loss.left < loss.given]


def give_missing_receipts(project: Path, receipts: Receipts, lines: Mapping[str, int]) -> None:
    """For the journals of format 1, and those that were copied in."""
    for name in lines.keys() - receipts.keys():
        Receipt(labels_folder(project) / name).add(lines[name])


def mended_path(journal: Path) -> Path:
    """Where a journal's lost events go when a backup gives them back."""
    return journal.with_suffix(f".mended{SUFFIX}")


def _events_in(journal: Path) -> int:
    """A damaged line counts, being reported as such, unless a backup has made it good."""
    (events, damage), (mended, _) = (
        decode(path.read_bytes() if path.exists() else b"", path.name)
        for path in (journal, mended_path(journal))
    )
    return len(events) + (len(mended) or len(damage))
