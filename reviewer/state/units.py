"""The unit in which the window shows weights. The engine, and all that it saves, works in natural logs."""

import math
from functools import cache

from PySide6.QtCore import QObject, Signal


class WeightUnit(QObject):
    changed = Signal()
    bits = False

    @property
    def name(self) -> str:
        return "bits" if self.bits else "natural logs"

    @property
    def scale(self) -> float:
        """What a weight in natural logs is multiplied by, to show it."""
        return 1 / math.log(2) if self.bits else 1.0

    @property
    def decimals(self) -> int:
        """Cutoffs are kept to a hundredth of a natural log, which a second decimal of bits would betray."""
        return 1 if self.bits else 2

    def use_bits(self, bits: bool) -> None:
        if bits != self.bits:
            self.bits = bits
            self.changed.emit()


@cache
def current() -> WeightUnit:
    return WeightUnit()
