"""Frozen values that keep what is costly to make of them, for just as long as they live."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

Made = TypeVar("Made")


class Remembering:
    """A base for a frozen dataclass. A copy from `replace` starts with nothing remembered."""

    @cached_property
    def _made(self) -> dict[Hashable, tuple[object, Any]]:
        return {}

    def remembers(self, name: Hashable) -> bool:
        return name in self._made

    def remembered(self, name: Hashable, make: Callable[[], Made], given: object = None) -> Made:
        """What `make` gives. It is made again, and replaces the last, whenever what it is `given` differs."""
        if (known := self._made.get(name)) is None or known[0] != given:
            known = self._made[name] = given, make()
        return known[1]
