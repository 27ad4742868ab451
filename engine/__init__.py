"""Pairdesk's engine: probabilistic record linkage, with no user interface.

The names in `__all__` are the public API, described in docs/scripts.md. Every module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.errors import PairdeskError

if TYPE_CHECKING:
    from engine.api import (
        Release,
        Results,
        add,
        changed,
        choose_values,
        crosswalk,
        diff,
        erase,
        explain,
        import_labels,
        import_pairs,
        link,
        refit,
        release,
        results,
        rules,
        sample,
        simulate,
        token_key,
        tokens,
        undo_add,
    )

__all__ = [
    "PairdeskError",
    "Release",
    "Results",
    "add",
    "changed",
    "choose_values",
    "crosswalk",
    "diff",
    "erase",
    "explain",
    "import_labels",
    "import_pairs",
    "link",
    "refit",
    "release",
    "results",
    "rules",
    "sample",
    "simulate",
    "token_key",
    "tokens",
    "undo_add",
]


def __getattr__(name: str) -> object:
    """Loads the API on first use, since both commands import this package as they start."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("engine.api"), name)


def __dir__() -> list[str]:
    return __all__
