"""Numbers as people read them. What is unknown is a dash."""

import math

from engine.plural import counted as counted
from reviewer.state import units

UNKNOWN = "–"


def count(value: float) -> str:
    return f"{value:,.0f}" if math.isfinite(value) else UNKNOWN


def estimate(value: float) -> str:
    """An expected count, with a decimal only while it matters."""
    return f"{value:.1f}" if 0.05 <= value < 9.95 else count(value)


def percent(share: float) -> str:
    """A share as a percentage, never rounded to 0% or 100% unless it is."""
    if not math.isfinite(share):
        return UNKNOWN
    distance = min(abs(share), abs(1 - share))
    if distance == 0:
        return f"{share:.0%}"
    if distance < 0.0001:
        return "<0.01%" if share < 0.5 else ">99.99%"
    return f"{share:.2%}" if distance < 0.01 else f"{share:.1%}"


def expected_rate(share: float, whole: str, doubt: str) -> str:
    """One of the model's error rates, which never stands bare while a check fails."""
    return f"⚠ {percent(share)}, in doubt" if doubt else f"{percent(share)} of {whole}"


def probability(value: float) -> str:
    """A model's parameter, which may be tiny."""
    if not math.isfinite(value):
        return UNKNOWN
    return f"{value:.1e}" if 0 < value < 0.0001 else f"{value:.4f}"


def weight(value: float) -> str:
    """A weight in natural logs, in the unit that the user has chosen."""
    unit = units.current()
    return f"{value * unit.scale:+z.{unit.decimals}f}".replace("-", "−") if math.isfinite(value) else UNKNOWN


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return UNKNOWN
    if seconds < 59.5:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3570 else f"{estimate(seconds / 3600)} h"


def two_sources(names: tuple[str, str]) -> str:
    return f"Within {names[0]}" if names[0] == names[1] else " and ".join(names)
