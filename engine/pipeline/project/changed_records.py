"""The records that have changed so much that someone must say whether they are still the same person's.

Until then such a record is a new one: its labels are set aside, and it has no claim to its person number.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis, load_analysis
from engine.pipeline.project.lineage import Lineages, Tables, key_of, places_of
from engine.pipeline.project.saving import commit
from engine.progress import Progress, silent
from engine.records.succession import sources_in
from engine.records.table import NO_ROW, name_key
from engine.review.events import reviewer_name, signed
from engine.store.lineage import Continuation, save_answers

_Record = tuple[str, str, dict[str, str]]  # its source, id and cells


@dataclass(frozen=True)
class ChangedRecord:
    source: str
    id: str
    cells: tuple[tuple[str, str, str], ...]  # each column, as it was and as it is
    origin: int
    earlier: int
    is_same: bool | None  # the answer, if there is one

    @property
    def answer(self) -> str:
        return {None: "in doubt", True: "the same person", False: "someone else"}[self.is_same]

    @property
    def changes(self) -> str:
        return "; ".join(f"{name}: {was} → {now}" for name, was, now in self.cells if was != now)


def lineages_of(analysis: Analysis, progress: Progress = silent) -> Lineages:
    return Lineages(analysis.project, {key_of(analysis.state): (analysis.a, analysis.b)}, progress)


def changed_records(analysis: Analysis) -> list[ChangedRecord]:
    """Those in the present files, the unanswered first."""
    lineages = lineages_of(analysis)
    origins, earlier = lineages.doubts(key_of(analysis.state))
    places = places_of(origins, lineages.of(key_of(analysis.state)).origin)
    now, then = _records((analysis.a, analysis.b), places), dict[int, _Record]()
    for key in filter(lineages.has, reversed(lineages.versions)) if len(origins) else ():
        if len(found := np.flatnonzero((places := places_of(earlier, lineages.of(key).origin)) != NO_ROW)):
            then = (
                dict(zip(found.tolist(), _records(lineages.tables(key), places[found]), strict=True)) | then
            )
    listed = []
    for at, (_, _, before) in then.items():
        (source, id, cells), was = now[at], {name_key(name): cell for name, cell in before.items()}
        both = tuple((name, was.get(name_key(name), ""), cell) for name, cell in cells.items())
        answer = lineages.answers.get(origin := int(origins[at]))
        listed.append(
            ChangedRecord(source, id, both, origin, int(earlier[at]), answer.is_same if answer else None)
        )
    return sorted(listed, key=lambda one: (one.is_same is not None, one.source, len(one.id), one.id))


def _records(tables: Tables, places: Ints) -> list[_Record]:
    found: dict[int, _Record] = {}
    for source in sources_in(*tables, ()):
        rows = np.flatnonzero(np.isin(source.places, places))
        own = source.records.ids.take(rows).to_pylist(), source.records.columns.take(rows).to_pylist()
        found |= {
            place: (source.name, id, cells)
            for place, id, cells in zip(source.places[rows].tolist(), *own, strict=True)
        }
    return [found[place] for place in places.tolist()]


def named_answers(
    analysis: Analysis, same: Iterable[str], different: Iterable[str]
) -> list[tuple[ChangedRecord, bool]]:
    """Each record is named by its id, or by SOURCE:ID. "all" stands for the others that have no answer."""
    listed, answers = changed_records(analysis), dict[ChangedRecord, bool]()
    given = [(name, True) for name in same] + [(name, False) for name in different]
    for name, is_same in sorted(given, key=lambda one: one[0] != "all"):
        found = [one for one in listed if name in (one.id, f"{one.source}:{one.id}")]
        if name == "all":
            found = [one for one in listed if one.is_same is None]
        elif not found:
            raise PairdeskError(f'"{name}" is not among the changed records.')
        elif len({one.source for one in found}) > 1:
            raise PairdeskError("Several sources have that id. Write it as SOURCE:ID.")
        answers |= dict.fromkeys(found, is_same)
    return list(answers.items())


def answer_changes(
    analysis: Analysis,
    answers: Iterable[tuple[ChangedRecord, bool]],
    reviewer: str,
    progress: Progress = silent,
) -> Analysis:
    """Say of each record whether it is the same person's. If so, it has its labels and its number back."""
    by = signed(reviewer_name(reviewer))
    given = [Continuation(one.origin, one.earlier, same, by["reviewer"], by["time"]) for one, same in answers]
    save_answers(analysis.project, given)
    return commit(load_analysis(analysis.project, analysis.project.state(), progress))
