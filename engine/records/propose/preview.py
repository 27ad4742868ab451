"""Small views of a file and of its fields, for an analyst who is checking how they are read."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from engine.errors import PairdeskError
from engine.records.clean.standardise import standard_text
from engine.records.propose.placeholders import each_column
from engine.records.propose.profile import ValueCounts
from engine.records.table import RecordTable
from engine.spec.fields import Kind, Recipe
from engine.spec.files import FixedColumn

ROWS_SEARCHED = 2000
LINES_SHOWN, LONGEST_LINE_SHOWN = 50, 2000
EXAMPLES_SHOWN = 60


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    records: int
    blanks: int
    distinct: int
    commonest: tuple[tuple[str, int], ...]
    placeholders: tuple[str, ...]


def profile_columns(table: RecordTable) -> list[ColumnProfile]:
    """Counted over every record, as typed but for surrounding spaces."""
    profiles = []
    for name, read in each_column(table).items():
        counted = pc.utf8_trim_whitespace(table.columns[name]).value_counts()
        tally = ValueCounts.of(counted.field("values"), counted.field("counts").to_numpy())
        missing = read.recipe.missing
        blanks = len(table) - tally.filled
        profiles.append(
            ColumnProfile(name, len(table), blanks, len(tally.values), tuple(tally.top(5)), missing)
        )
    return profiles


def first_lines(path: Path, encoding: str | None) -> list[str]:
    """The start of a text file as it is, for when it cannot be read as a table."""
    try:
        with path.open(encoding=encoding or "utf-8", errors="replace") as file:
            lines = file.read(100_000).removeprefix("\ufeff").splitlines()[:LINES_SHOWN]
    except (OSError, LookupError, UnicodeError):
        return []
    return [] if any("\0" in line for line in lines) else [line[:LONGEST_LINE_SHOWN] for line in lines]


def parse_layout(typed: str) -> tuple[FixedColumn, ...]:
    """One column a line: a name, then a start and width ("surname 11 20") or a range ("surname 11-30")."""
    layout = []
    for number, line in enumerate(typed.splitlines(), 1):
        found = re.fullmatch(r"\s*(.+?)[\s,;]+(\d{1,6})(\s*[-–]\s*|[\s,;]+)(\d{1,6})\s*", line)
        if found:
            start, last = int(found[2]), int(found[4])
            layout.append(
                FixedColumn(found[1], start, last - start + 1 if found[3].strip() in ("-", "–") else last)
            )
        elif line.strip():
            raise PairdeskError(
                f'Line {number} of the layout should be like "surname 11 20" or "surname 11-30".'
            )
    return tuple(layout)


def before_and_after(table: RecordTable, recipe: Recipe, kind: Kind) -> list[tuple[str, str]]:
    """Values as typed and as compared. Every other one, while they last, changes in more than its case."""
    rows = np.arange(min(len(table), ROWS_SEARCHED))
    after = standard_text(table, recipe, kind, rows)
    cells = (table.columns[name][: len(rows)].to_pylist() for name in table.spelling_of(recipe.all_columns))
    before = [
        " | ".join(filter(None, row) if recipe.also else row) if any(row) else ""
        for row in zip(*cells, strict=True)
    ]
    examples = [pair for pair in dict.fromkeys(zip(before, after, strict=True)) if pair[0].strip()]
    changed = [pair for pair in examples if pair[0].strip().upper() != pair[1]]
    mixed = [pair for two in zip(changed, examples, strict=False) for pair in two]
    return list(islice(dict.fromkeys(mixed + examples), EXAMPLES_SHOWN))
