"""Following labels from the version of the files that they were given on to the present one.

A label is about two records as they were read. Each event names the saved tables that it was given on, whose
names are digests, and the project keeps every such table.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.pipeline.project.lineage import Lineages, key_for, second_start
from engine.pipeline.project.lineage import Tables as Tables
from engine.pipeline.project.lineage import key_of as key_of
from engine.records.table import NO_ROW
from engine.review.events import Event, IdPair
from engine.review.following import Loss, Place, pairs_in, restated
from engine.store.erasures import Erasure, load_erasures, renamed_key
from engine.store.migrations import UnnamedRecords
from engine.store.project import Project


@dataclass(eq=False)
class Follower:
    """Restates events and samples for the present records. It reads the history once, if at all."""

    project: Project
    present: str  # their key
    tables: Tables | None = None  # None: they are saved, and are loaded if they are needed

    @classmethod
    def to(cls, project: Project, tables: Tables, deduplicating: bool) -> "Follower":
        return cls(project, key_for(tables[0], None if deduplicating else tables[1]), tables)

    @cached_property
    def lineages(self) -> Lineages:
        return Lineages(self.project, {self.present: self.tables} if self.tables else {})

    def __call__(self, events: Sequence[Event]) -> dict[str, Event | Loss]:
        earlier = [event for event in events if event.records != self.present]
        if not earlier or (
            self.lineages.versions.keys() <= {self.present} and not any(e.records for e in earlier)
        ):
            return {}
        by_origin: dict[frozenset[str], list[Event]] = defaultdict(list)
        for event in filter(pairs_in, earlier):
            by_origin[self.origins(event)].append(event)
        changes: dict[str, Event | Loss] = {}
        for origins, some in by_origin.items():
            places = self.places(origins, {pair for event in some for pair in pairs_in(event)})
            changes |= {event.id: now for event in some if (now := restated(event, places)) != event}
        return changes

    def origins(self, event: Event) -> frozenset[str]:
        """The version that the event was given on; several, where it names none and that leaves a doubt."""
        if event.records:
            return frozenset([renamed_key(self.erasures, event.records)])
        return frozenset(map(key_of, self.unnamed.of_event(getattr(event, "fit", ""), event.time)))

    @cached_property
    def erasures(self) -> list[Erasure]:
        return load_erasures(self.project.folder)

    @cached_property
    def unnamed(self) -> UnnamedRecords:
        return UnnamedRecords(self.lineages.history)

    def places(self, origins: Collection[str], pairs: Collection[IdPair]) -> dict[IdPair, Place]:
        """Where the pairs are now, if every version that they may come from gives the same answer."""
        listed = list(pairs)
        answers = [self._places(origin, listed) for origin in origins] or [listed]
        return {
            pair: found[0] if len(set(found)) == 1 else "changed"
            for pair, *found in zip(listed, *answers, strict=True)
        }

    def _places(self, origin: str, pairs: list[IdPair]) -> Sequence[Place]:
        if origin == self.present:
            return pairs
        if not self.lineages.has(origin):
            return ["changed"] * len(pairs)
        then, now = self.lineages.tables(origin), self.lineages.tables(self.present)
        named = [[pair[side] for pair in pairs] for side in (0, 1)]
        rows = np.array([table.rows_of(ids) for table, ids in zip(then, named, strict=True)])
        rows[1, rows[1] != NO_ROW] += second_start(origin, then)
        places = np.where(rows == NO_ROW, NO_ROW, self.lineages.follow_rows(origin, self.present, rows))
        alone = " " not in self.present
        if not alone:  # the files may have changed places
            places = np.sort(places, axis=0)
            places[1] -= len(now[0])
        found = (places >= 0).all(axis=0) & (places[0] < len(now[0]))
        found &= (places[0] != places[1]) | (not alone)  # two rows that are now one record
        ids = (table.ids.take(own[found]).to_pylist() for table, own in zip(now, places, strict=True))
        present = zip(*ids, strict=True)
        are_taken = np.all([table.rows_of(own) != NO_ROW for table, own in zip(now, named, strict=True)], 0)
        return [
            (_ordered_like(pair, next(present)) if alone else next(present))
            if is_found
            else ("changed" if is_taken else "gone")
            for pair, is_found, is_taken in zip(pairs, found.tolist(), are_taken.tolist(), strict=True)
        ]


def _ordered_like(pair: IdPair, place: IdPair) -> IdPair:
    """Within one file a batch spells a pair with its lower id first, and must go on doing so."""
    return place if place == pair else (min(place), max(place))
