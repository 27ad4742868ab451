"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, float | None], None]
"""Takes what is being done and the share of it that is finished (None if unknown).

Long work calls it several times a second, from the thread that started the work. It cancels by raising
`Cancelled`, so a caller must leave nothing half written across a call.
"""


def silent(stage: str, done: float | None) -> None:
    """The progress callback for callers that do not watch."""
