"""All that the engine knows of earlier formats of a project folder.

A saved part is named by its content and never rewritten, so it is migrated each time that it is read, here.
A member that a later format added needs no migration if its default is what the earlier ones meant. The
rest of this file makes up for what formats 1 and 2 did not save.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.store.state import State

if TYPE_CHECKING:
    from engine.model.fit import Fit


def decode_state(saved: bytes) -> State:
    """A state of any format, as the present one has it."""
    return msgspec.json.decode(saved, type=State)


def decode_fit(saved: bytes) -> "Fit":
    """A fit of any format. One of an earlier default model keeps its scores, but cannot give more."""
    from engine.model.fit import NO_PARAMETERS, Fit  # it loads scipy, which a clerk's window does without

    fit = msgspec.json.decode(saved, type=Fit)
    if bytes(fit.parameters).startswith(b'{"files":'):  # as only that model's did
        return msgspec.structs.replace(fit, parameters=NO_PARAMETERS, correction=NO_PARAMETERS)
    return fit


def export_arrays(saved: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """An export's arrays. Format 2 named no owners of a number, so they are those who have had it longest."""
    if "owned" in saved:
        return saved
    number, since, absent = saved["number"], saved["since"], saved["absent"]
    longest = np.full(number.max() + 1, since.max())
    np.minimum.at(longest, number, since)
    owned = np.where(since == longest[number], number, 0)
    return saved | {
        "owned": owned,
        "absent": np.vstack([absent, absent[2], np.full_like(absent[2], since.max())]),
    }


class UnnamedRecords:
    """The states that a label or a round of format 1 may belong to, since it does not name its records."""

    def __init__(self, history: Sequence[State]) -> None:
        self.possible = [state for state in history if state.format == 1] or list(history)
        self._by_fit = defaultdict(list)
        for state in self.possible:
            self._by_fit[state.fit].append(state)

    def of_event(self, fit: str, time: str) -> list[State]:
        """Those that had the event's fit, or else any, and that were in force in its second."""
        states, second = self._by_fit.get(fit) or self.possible, time[:19]
        before = [state for state in states if state.saved_at[:19] < second][-1:]
        return before + [state for state in states if state.saved_at[:19] == second] or states[:1]


def last_with_unsaved_numbers(history: Sequence[State]) -> State | None:
    """The last state of format 1 of one file. Its exports numbered the people, but saved no numbers."""
    return next((one for one in reversed(history) if one.format == 1 and one.records_b is None), None)


def incomplete_parts(folder: Path) -> set[Path]:
    """The runs and fits that lack a file, which format 1 has no checksums to show."""
    parts = (part for name in ("runs", "fits") for part in folder.glob(f"{name}/[0-9a-f]*"))
    return {
        part for part in parts if not all((part / name).exists() for name in ("arrays.npz", "manifest.json"))
    }
