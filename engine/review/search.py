"""Looking through a whole file for a match that blocking missed."""

import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from rapidfuzz import fuzz

from engine.review.cards import Presenter, folded
from engine.review.layout import Side

_MOST_RANKED = 1_000
_MOST_SHOWN = 50
_ACCENTED = [letter for letter in map(chr, (*range(0xE0, 0x250), *range(0x1E00, 0x1F00))) if letter.islower()]


@dataclass(frozen=True)
class Hit:
    side: Side
    row: int
    id: str
    text: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    total: int


def _base(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()


def _pattern(word: str) -> str:
    """Finds the word with or without its accents."""
    parts = []
    for letter in unicodedata.normalize("NFC", word):
        accented = "".join(other for other in _ACCENTED if _base(other) == _base(letter))
        parts.append(f"[{_base(letter)}{accented}]" if accented else f"\\x{{{ord(letter):x}}}")
    return "".join(parts)


def search(presenter: Presenter, side: Side, query: str, like: str = "") -> Found:
    """Records that hold every word of `query`, those most `like` a given description first.

    Masked columns are not searched, or their values could be found by guessing.
    """
    records = presenter.records[side]
    names = {name for line in presenter.open_lines for name in line.columns[side]}
    columns = [records.ids, *(records.columns[name] for name in names)]
    words = sorted(query.replace("·", " ").split(), key=len, reverse=True)
    rows = np.arange(len(records) if words else 0)
    for word in words:
        holds = np.zeros(len(rows), bool)
        for column in columns:
            holds |= pc.match_substring_regex(column, _pattern(word), ignore_case=True).to_numpy()
        rows, columns = rows[holds], [column.filter(holds) for column in columns]
    hits = [
        Hit(side, row, presenter.id(side, row), presenter.brief(side, row))
        for row in rows[:_MOST_RANKED].tolist()
    ]
    hits.sort(key=lambda hit: -fuzz.ratio(folded(like), folded(hit.text)))
    return Found(hits[:_MOST_SHOWN], len(rows))
