"""Standard output that can hold any text."""

import io
import sys


def write_utf_8() -> None:
    """Windows gives a redirected stream its legacy code page, which has no λ."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
