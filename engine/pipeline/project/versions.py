"""The versions of its files that a project has held, and following labels from them to the present one.

A label is about two records as they were read. Each event names the saved tables that it was given on, whose
names are digests, and the project keeps every such table.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.records.table import NO_ROW, RecordTable
from engine.records.tracing import Version, have_changed_places, trace
from engine.review.events import Event, IdPair, records_key
from engine.review.following import Loss, Place, pairs_in, restated
from engine.store.migrations import UnnamedRecords
from engine.store.project import Project, State, records_name

Tables = tuple[RecordTable, RecordTable]  # the same table twice when deduplicating


def key_of(state: State) -> str:
    return records_key(state.records_a, state.records_b)


@dataclass(eq=False)
class Follower:
    """Restates events and samples for the present records. It reads the history once, if at all."""

    project: Project
    present: str  # their key
    tables: Tables | None = None  # None: they are saved, and are loaded if they are needed

    @classmethod
    def to(cls, project: Project, tables: Tables, deduplicating: bool) -> "Follower":
        a, b = map(records_name, tables)
        return cls(project, records_key(a, None if deduplicating else b), tables)

    @cached_property
    def history(self) -> list[State]:
        return self.project.history()

    @cached_property
    def versions(self) -> dict[str, State]:
        """The last state of each version of the files, in order of first use."""
        return {key_of(state): state for state in self.history}

    def __call__(self, events: Sequence[Event]) -> dict[str, Event | Loss]:
        earlier = [event for event in events if event.records != self.present]
        if not earlier or (self.versions.keys() <= {self.present} and not any(e.records for e in earlier)):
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
            return frozenset([event.records])
        return frozenset(map(key_of, self.unnamed.of_event(getattr(event, "fit", ""), event.time)))

    @cached_property
    def unnamed(self) -> UnnamedRecords:
        return UnnamedRecords(self.history)

    def places(self, origins: Collection[str], pairs: Collection[IdPair]) -> dict[IdPair, Place]:
        """Where the pairs are now, if every version that they may come from gives the same answer."""
        listed = list(pairs)
        answers = [self._places(origin, listed) for origin in origins] or [listed]
        return {
            pair: found[0] if len(set(found)) == 1 else "changed"
            for pair, *found in zip(listed, *answers, strict=True)
        }

    def has(self, key: str) -> bool:
        """Whether the project still has those records."""
        return key in self.versions and all(self.project.records_path(name).exists() for name in key.split())

    def version(self, key: str) -> tuple[Version, Version]:
        state = self.versions[key]
        a, b = self.project.load_files(state.records_a, state.records_b)
        return Version.of(a, state.spec.fields, 0), Version.of(b, state.spec.fields, int(a is not b))

    def _places(self, origin: str, pairs: list[IdPair]) -> Sequence[Place]:
        if origin == self.present:
            return pairs
        names, old_names = self.present.split(), origin.split()
        if not self.has(origin):
            return ["changed"] * len(pairs)
        then = self.version(origin)
        now = self.tables = self.tables or self.project.load_files(names[0], names[1] if names[1:] else None)
        alone, kept = len(names) == 1, names[0] == old_names[0] or names[-1] == old_names[-1]
        swapped = not alone and not kept and have_changed_places(then, now)
        ids, taken = [], np.ones(len(pairs), bool)
        for side, (old, new) in enumerate(zip(then, now[::-1] if swapped else now, strict=True)):
            named = [pair[side] for pair in pairs]
            rows = old.records.rows_of(named)
            rows[rows != NO_ROW] = trace(old, rows[rows != NO_ROW], new)
            ids.append(new.ids.take(np.ma.masked_equal(rows, NO_ROW)).to_pylist())
            taken &= now[side].rows_of(named) != NO_ROW
        places: list[Place] = []
        for id_a, id_b, are_taken in zip(*(ids[::-1] if swapped else ids), taken.tolist(), strict=True):
            if id_a is None or id_b is None or (alone and id_a == id_b):
                places.append("changed" if are_taken else "gone")
            else:
                places.append((id_a, id_b))
        if not alone:
            return places
        return [_ordered_like(pair, place) for pair, place in zip(pairs, places, strict=True)]


def _ordered_like(pair: IdPair, place: Place) -> Place:
    """Within one file a batch spells a pair with its lower id first, and must go on doing so."""
    return place if isinstance(place, str) or place == pair else (min(place), max(place))
