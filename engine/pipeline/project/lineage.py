"""Which record of each version of a project's files is which record of another.

Each version is traced once, when it is first linked, and every record gets an origin that it then keeps.
Labels, person numbers, study numbers and erasure all follow records by it.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from engine.arrays import Flags, Ints, among
from engine.errors import PairdeskError
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.persons import is_folded
from engine.records.succession import Succession, people_by_key, sources_in
from engine.records.table import NO_ROW, RecordTable
from engine.review.events import records_key
from engine.spec.fields import Field
from engine.store.files import content_name
from engine.store.format import FORMAT_VERSION, format_of
from engine.store.lineage import Continuation, Lineage, load_answers, load_doubts, load_lineage, save_lineage
from engine.store.project import Project, State, records_name

Tables = tuple[RecordTable, RecordTable]  # the same table twice when deduplicating
_STAGE = "Recognising the records"


def key_of(state: State) -> str:
    """The name of the state's version of the files."""
    return records_key(state.records_a, state.records_b)


def key_for(a: RecordTable, b: RecordTable | None) -> str:
    return records_key(records_name(a), None if b is None else records_name(b))


def second_start(key: str, tables: Tables) -> int:
    """The place of the second table's first record. Places count through the first table, then the second."""
    return len(tables[0]) if " " in key else 0


def places_of(origins: Ints, others: Ints) -> Ints:
    """Where each origin is among others, or NO_ROW."""
    if not len(others):
        return np.full(np.shape(origins), NO_ROW)
    order = np.argsort(others, kind="stable")
    at = order[np.minimum(np.searchsorted(others, origins, sorter=order), len(others) - 1)]
    return np.where(others[at] == origins, at, NO_ROW)


@dataclass(eq=False)
class Lineages:
    """The versions of a project's files, each read or traced when it is first asked for."""

    project: Project
    in_hand: dict[str, Tables] = field(default_factory=dict)  # by key; they need not be saved yet
    progress: Progress = silent
    _known: dict[str, Lineage] = field(default_factory=dict)

    @cached_property
    def history(self) -> list[State]:
        return self.project.history()

    @cached_property
    def versions(self) -> dict[str, State]:
        """The last state of each version of the files, in order of first use."""
        return {key_of(state): state for state in self.history}

    @cached_property
    def answers(self) -> dict[int, Continuation]:
        return load_answers(self.project)

    def has(self, key: str) -> bool:
        """Whether the project still has those records."""
        return key in self.versions and all(self.project.records_path(name).exists() for name in key.split())

    def tables(self, key: str) -> Tables:
        first, *second = key.split()
        return self.in_hand.get(key) or self.project.load_files(first, second[0] if second else None)

    def of(self, key: str) -> Lineage:
        """A version's lineage as it was traced."""
        if key not in self._known:
            state = self.versions.get(key) or self.history[-1]
            self._known[key] = load_lineage(self.project, key) or self.trace(key, state.spec.fields)
        return self._known[key]

    def origins(self, key: str) -> Ints:
        """Each record's origin, with the changed records that someone has since called the same."""
        origin = self.of(key).origin.copy()
        same = np.array([(one.origin, one.earlier) for one in self.answers.values() if one.is_same])
        for _ in same:  # a record may have been in doubt more than once
            at = places_of(same, origin)
            if not (moves := (at[:, 0] != NO_ROW) & (at[:, 1] == NO_ROW)).any():
                break
            origin[at[moves, 0]] = same[moves, 1]
        return origin

    def follow(self, key: str, into: str, places: Ints) -> Ints:
        """Where the records at these places of one version are in another, or NO_ROW."""
        return places if key == into else places_of(self.origins(key)[places], self.origins(into))

    def follow_rows(self, key: str, into: str, places: Ints) -> Ints:
        """As `follow`, but a row that has since been folded is where a row with its key has led."""
        tables = self.tables(into)
        if key == into or not any(map(is_folded, tables)):
            return self.follow(key, into, places)
        now = self.follow(key, into, np.arange(len(self.of(key).origin)))
        for old, new in product(sources_in(*self.tables(key), ()), sources_in(*tables, ())):
            person = np.append(new.places, NO_ROW)[people_by_key(old, new)]
            own = now[old.places]
            moves = (own == NO_ROW) & np.isin(person, person[own == person])
            now[old.places[moves]] = person[moves]
        return now[places]

    def doubts(self, key: str) -> Ints:
        """(2, N) the origins of a version's records that were ever in doubt, and what each may continue."""
        if not (doubts := load_doubts(self.project, key)).size:
            return doubts
        is_here = among(doubts.ravel(), self.of(key).origin).reshape(2, -1)
        return doubts[:, is_here[0] & ~is_here[1]]

    def warnings(self, key: str) -> tuple[str, ...]:
        if not (count := len(set(self.doubts(key)[0].tolist()) - self.answers.keys())):
            return ()
        return (
            f"{counted(count, 'record has', 'records have')} changed too much to be sure that the person is "
            "the same. Such a record has neither its labels nor its number until you say so, on Register › "
            "Changed records or with `pairdesk changed`.",
        )

    def trace(self, key: str, fields: Sequence[Field]) -> Lineage:
        """Find a version's records in those before it, and keep the result if the project allows."""
        tables = self.tables(key)
        size = second_start(key, tables) + len(tables[1])
        first_seen = (int(content_name(key.encode()), 16) >> 33 << 32) + np.arange(size)
        lineage = Lineage(first_seen, np.empty((2, 0), np.int64))
        if earlier := self._before(key):
            lineage = self._continuing(first_seen, tables, fields, earlier)
            with suppress(PairdeskError):  # a read-only project is traced each time
                if key not in self.versions or format_of(self.project.folder) == FORMAT_VERSION:
                    save_lineage(self.project, key, lineage)
        return lineage

    def _before(self, key: str) -> list[State]:
        """The last state of each version that came before this one's first, the latest first."""
        keys = list(map(key_of, self.history))
        found: dict[str, State] = {}
        for state in reversed(self.history[: keys.index(key) if key in keys else None]):
            found.setdefault(key_of(state), state)
        return [state for own, state in found.items() if self.has(own)]

    def _continuing(
        self, origin: Ints, tables: Tables, fields: Sequence[Field], earlier: Sequence[State]
    ) -> Lineage:
        """Exact copies are sought in every version first, and the records that are left are then judged."""
        from engine.pipeline.project.recognition import judge  # a clerk's window does without the model

        now, unclaimed, seen = sources_in(*tables, fields), np.ones(len(origin), bool), origin[:0]
        searches = []
        for state in earlier:
            self.progress(_STAGE, None)
            own = self.of(key_of(state)).origin
            sought: Flags = ~among(own, seen)  # the others were seen later, perhaps corrected
            seen = np.append(seen, own[sought])
            if sought.any() and unclaimed.any():
                then = sources_in(*self.tables(key_of(state)), state.spec.fields)
                searches.append((state, own, succession := Succession(then, sought, now, unclaimed)))
                succession.find_copies()
        doubt = np.full(len(origin), NO_ROW)
        for state, own, succession in searches:
            for old, new in succession.counterparts():
                self.progress(_STAGE, None)
                ids_last, rows = succession.ids_last(old, new), succession.left(old, new)
                if all(map(len, rows)) and (ids_last or state is earlier[0]):
                    same, doubtful = judge(self.project, state, old, new, rows, ids_last)
                    succession.claim(old, new, same)
                    first = doubt[places := new.places[doubtful[1]]] == NO_ROW
                    doubt[places[first]] = own[old.places[doubtful[0][first]]]
            found = succession.found != NO_ROW
            origin[succession.found[found]] = own[found]
        doubts = [self.of(key_of(state)).doubts for state in earlier]
        doubts.append(np.array([origin, doubt])[:, unclaimed & (doubt != NO_ROW)])
        return Lineage(origin, np.unique(np.hstack(doubts), axis=1))
