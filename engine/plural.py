"""Counts in sentences."""


def counted(value: int, noun: str, plural: str = "") -> str:
    """For example "1 pair" and "1,200 pairs"."""
    return f"{value:,} {noun if value == 1 else plural or noun + 's'}"
