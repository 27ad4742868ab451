"""Telling a file of fixed-width columns from one of separated values, and finding where its columns start."""

import re
from collections import Counter
from collections.abc import Sequence

_MOST = 0.8  # of the lines
_FEWEST_LINES, _SHORTEST_RECORD = 3, 16


def looks_fixed(lines: Sequence[str], separator: str) -> bool:
    """Whether padding ends at one place in most lines or, with no separator, all are of one length."""
    lines = [line.rstrip("\r\n") for line in lines if line.strip()]
    if len(lines) < _FEWEST_LINES:
        return False
    letter = f"[^ {re.escape(separator)}]"
    ends = Counter(gap.end() for line in lines for gap in re.finditer(f"(?<={letter}) +(?= {letter})", line))
    if max(ends.values(), default=0) >= _MOST * len(lines):
        return True
    is_even = len(set(map(len, lines))) == 1 and len(lines[0]) >= _SHORTEST_RECORD
    return is_even and not all(separator in line for line in lines)


def likely_starts(lines: Sequence[str]) -> list[int]:
    """Positions, from 1, at which most lines go from a space to a value, or between digits and letters."""
    lines = [line for line in lines if line.strip()]
    change = r"(?<= )\S|(?<=\d)[^\W\d]|(?<=[^\W\d])\d"
    starts = Counter(found.start() + 1 for line in lines for found in re.finditer(change, line))
    return [1, *sorted(at for at, count in starts.items() if count >= _MOST * len(lines))]
