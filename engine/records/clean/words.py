"""The word lists in resources/words."""

from functools import cache

from engine.assets import resource


@cache
def word_lines(name: str) -> list[list[str]]:
    lines = resource("words", f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(word for line in word_lines(name) for word in line)


@cache
def spellings(name: str) -> dict[str, str]:
    """Each word of a list, with the first word of its line."""
    return {word: line[0] for line in word_lines(name) for word in line}
