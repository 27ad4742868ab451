"""The records to be erased as each version of the files has them, and their traces in events and in text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import msgspec
import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags
from engine.pipeline.project.lineage import Lineages, Tables, key_of, second_start
from engine.pipeline.project.versions import Follower
from engine.records.persons import ROW_BREAK
from engine.records.succession import some_rows, sources_in
from engine.records.table import RecordTable
from engine.review.events import Event, IdPair, Label, Note, Undo
from engine.review.following import Place, pairs_in, restated

_SHORTEST_WORD = 3


@dataclass(frozen=True, eq=False)
class Sighting:
    """One version of the files, with its records that are to go."""

    key: str
    tables: Tables
    goes: tuple[Flags, Flags]  # of each table

    @cached_property
    def going(self) -> Tables:
        a, b = (some_rows(*one) for one in zip(self.tables, map(np.flatnonzero, self.goes), strict=True))
        return a, b if " " in self.key else a

    @cached_property
    def ids(self) -> tuple[set[str], set[str]]:
        return set(self.going[0].ids.to_pylist()), set(self.going[1].ids.to_pylist())

    def records(self) -> list[tuple[str, RecordTable]]:
        """Each source's name and those of its records, as its own file had them."""
        return [(one.name, one.records) for one in sources_in(*self.going, ()) if len(one.places)]


class Traces:
    def __init__(self, lineages: Lineages, origins: Iterable[int]) -> None:
        self.origins, self.sightings = np.array(list(origins), np.int64), {}
        for key in filter(lineages.has, lineages.versions):
            first, *second = key.split()
            tables = lineages.project.load_files(first, second[0] if second else None, mapped=True)
            goes, start = np.isin(lineages.of(key).origin, self.origins), second_start(key, tables)
            self.sightings[key] = Sighting(key, tables, (goes[: len(tables[0])], goes[start:]))
        self._present = self.sightings[key_of(lineages.history[-1])]
        self._follower = Follower(lineages.project, self._present.key)
        self._is_own = cache(self._no_one_else_has)

    def names(self, versions: Iterable[str], pair: IdPair) -> bool:
        """Whether a pair of ids holds one of the records. In a lost version, any of their ids does."""
        known = [self.sightings.get(key) for key in versions]
        some = list(filter(None, known)) if all(known) else self.sightings.values()
        return any(pair[0] in one.ids[0] or pair[1] in one.ids[1] for one in some)

    def from_event(self, event: Event) -> Event:
        """The event without the records. One that is about them keeps its id, which others may refer to."""
        versions = self._follower.origins(event)
        places: dict[IdPair, Place] = {
            pair: "gone" if self.names(versions, pair) else pair for pair in pairs_in(event)
        }
        if isinstance(rest := restated(event, places), str):
            return nothing_for(event)
        if isinstance(rest, Note):
            return msgspec.structs.replace(rest, text=self.from_text(rest.text))
        return (
            msgspec.structs.replace(rest, concern=self.from_text(rest.concern))
            if isinstance(rest, Label)
            else rest
        )

    def from_text(self, text: str) -> str:
        """The text, with each id, value or word that only these records have struck out."""
        return self._words.sub(
            lambda found: "#" * len(found[0]) if self._is_own(found[0]) else found[0], text
        )

    @cached_property
    def _words(self) -> re.Pattern[str]:
        tables = (table for one in self.sightings.values() for table in one.going)
        cells = {
            value.strip()
            for one in tables
            for column in (one.ids, *one.columns.columns)
            for cell in column.to_pylist()
            for value in cell.split(ROW_BREAK)
        }
        words = cells.union(*(re.findall(r"\w+", cell) for cell in cells))
        longest_first = sorted((word for word in words if len(word) >= _SHORTEST_WORD), key=len, reverse=True)
        return re.compile(
            rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?!\w)", re.IGNORECASE
        )

    def _no_one_else_has(self, word: str) -> bool:
        whole = rf"(^|[^\pL\pN])\Q{word}\E($|[^\pL\pN])"
        return not any(
            (pc.match_substring_regex(column, whole, ignore_case=True).to_numpy() & ~goes).any()
            for table, goes in zip(self._present.tables, self._present.goes, strict=True)
            for column in (table.ids, *table.columns.columns)
        )


def nothing_for(event: Event) -> Event:
    """An event that does nothing, to hold the place of one that is erased."""
    return Undo(event.id, event.reviewer, event.time, ())
