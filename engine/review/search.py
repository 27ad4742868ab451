"""Looking through a whole file for a record, however it is spelt."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz

from engine.arrays import Floats, Ints
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.table import RecordTable, name_key
from engine.review.cards import Presenter
from engine.review.layout import Line, Side
from engine.review.marks import folded
from engine.review.word_index import WordIndex, words_of

MOST_WORDS = 20
MOST_SHOWN = 50
_MOST_RANKED = 200
_ID = None  # in place of a column's name
_PART = re.compile(r'(?:([^\W\d]\w*):\s*)?("[^"]*"|\S+)')

_indexing = threading.Lock()


@dataclass(frozen=True)
class Hit:
    side: Side
    row: int
    id: str
    text: str
    linked_to: str = ""  # ids


@dataclass(frozen=True)
class Found:
    hits: list[Hit]  # the likest first
    total: int
    partial: bool = False  # no record has every word, and these have the most


class _Term(NamedTuple):
    word: str
    columns: tuple[str | None, ...]


def search(presenter: Presenter, side: Side, query: str, like: str = "", field: str = "") -> Found:
    """Records that hold each word of `query`, or one spelt like it, or a longer one that it is part of.

    `surname:smith` looks in one line only, and `field` does so for all other words. Of equally good records,
    those most `like` a description come first. Masked columns are not searched, or their values could be
    found by guessing.
    """
    records = presenter.records[side]
    if (row := pc.index(records.ids, query.strip()).as_py()) >= 0 and not query.strip().isdigit():
        return Found([_hit(presenter, side, row)], 1)
    terms = _terms(presenter, side, query, field)
    if len(terms) > MOST_WORDS:
        raise PairdeskError(f"A search can have up to {MOST_WORDS} words; this has {len(terms)}.")
    score, held = _scores(records, terms, parts=True)
    if row >= 0:  # a number may be an id, or a year
        score[row], held[row] = np.inf, len(terms)
    most = int(held.max(initial=0))
    rows = np.flatnonzero(held == max(most, 1))
    hits = [_hit(presenter, side, row) for row in _best(rows, score, _MOST_RANKED if like else MOST_SHOWN)]
    hits.sort(key=lambda hit: (-score[hit.row], -fuzz.ratio(folded(like), folded(hit.text))))
    return Found(hits[:MOST_SHOWN], len(rows), 0 < most < len(terms))


def nearest(presenter: Presenter, side: Side, other: int, count: int) -> list[int]:
    """The rows of one file that share the most and rarest words with the row `other` of the other file."""
    terms = [
        _Term(word, line.columns[side])
        for line in presenter.brief_lines
        for word in _words(presenter.text(line, 0 if side else 1, other))[:MOST_WORDS]
    ]
    score, held = _scores(presenter.records[side], terms, parts=False)
    return _best(np.flatnonzero(held), score, count)


def prepare_search(presenter: Presenter, side: Side, progress: Progress = silent) -> None:
    """Index the file now, which the first search would otherwise wait for. Safe from any thread."""
    columns = (_ID, *_columns(presenter.open_lines, side))
    for at, column in enumerate(columns):
        progress("Indexing the records", at / len(columns))
        _index(presenter.records[side], column)


def _index(records: RecordTable, column: str | None) -> WordIndex:
    with _indexing:
        cells = records.ids if column is None else records.columns[column]
        return records.remembered(("words", column), lambda: WordIndex.of(cells))


def _hit(presenter: Presenter, side: Side, row: int) -> Hit:
    return Hit(side, row, presenter.id(side, row), presenter.brief(side, row))


def _words(text: str) -> list[str]:
    return [word for word in words_of(pa.array([text.replace("·", " ")]))[0].as_py() if word]


def _columns(lines: Sequence[Line], side: Side) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for line in lines for name in line.columns[side]))


def _columns_named(presenter: Presenter, side: Side, name: str) -> tuple[str | None, ...]:
    """The columns of the lines that have this name, or else whose name or kind holds it."""
    lines, key = [line for line in presenter.open_lines if line.columns[side]], name_key(name)
    if named := [line for line in lines if key == name_key(line.name)]:
        return _columns(named, side)
    if key == "id":
        return (_ID,)
    if named := [
        line
        for line in lines
        if any(key in name_key(one) for one in (line.name, line.kind, *line.columns[side]))
    ]:
        return _columns(named, side)
    choices = ", ".join(["id", *(line.name for line in lines)])
    raise PairdeskError(f'There is no field "{name}" to search. There are: {choices}.')


def _terms(presenter: Presenter, side: Side, query: str, field: str) -> list[_Term]:
    terms = []
    for name, text in _PART.findall(query):
        if name or field:
            columns = _columns_named(presenter, side, name or field)
        else:
            columns = (_ID, *_columns(presenter.open_lines, side))
        terms += [_Term(word, columns) for word in _words(text)]
    return list(dict.fromkeys(terms))


def _scores(records: RecordTable, terms: Sequence[_Term], *, parts: bool) -> tuple[Floats, Ints]:
    """Each record's summed likeness to the terms, in which rare ones count for more, and how many it has."""
    score, held = np.zeros(len(records), np.float32), np.zeros(len(records), np.int16)
    for word, columns in terms if len(records) else ():
        likeness = np.zeros(len(records), np.float32)
        for column in columns:
            np.maximum.at(
                likeness, *_index(records, column).holders(word, exactly=column is _ID, parts=parts)
            )
        has = likeness > 0
        score += likeness * np.float32(np.log1p(len(records) / max(int(has.sum()), 1)))
        held += has
    return score, held


def _best(rows: Ints, score: Floats, count: int) -> list[int]:
    if len(rows) > count:
        least = np.partition(score[rows], -count)[-count]
        rows = np.append(rows[score[rows] > least], rows[score[rows] == least])[:count]
    return rows[np.argsort(-score[rows], kind="stable")].tolist()
