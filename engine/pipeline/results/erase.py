"""Erasing records or whole people: what would go, and asking for it to be done."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np
import pyarrow.compute as pc

from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis, ledger_of, load_analysis, open_analysis
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.erasure.remake import finish_erasure
from engine.pipeline.project.erasure.traces import Traces
from engine.pipeline.project.lineage import Lineages, key_of
from engine.pipeline.project.queue import publish_queue
from engine.pipeline.results.decision import decide_with
from engine.pipeline.results.numbers import entities_of, give_numbers, number_people
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.ids import about_row_ids
from engine.records.persons import PERSON_PREFIX, person_keys, rows_named
from engine.records.sources import source_names
from engine.records.succession import sources_in
from engine.review.events import Label, Note, reviewer_name, signed
from engine.store.erasures import Wanted, one_at_a_time, strangers_in, wanted_path
from engine.store.exports import export_serials, load_heading
from engine.store.files import write_atomically
from engine.store.migrations import last_with_unsaved_numbers
from engine.store.project import writing
from engine.store.studies import study_names

_SHOWN_CELLS = 6


@dataclass(frozen=True)
class Going:
    """A record that would be erased, as it last was."""

    source: str
    id: str
    text: str
    is_present: bool  # else it has left the files, and only earlier states hold it

    def __str__(self) -> str:
        return (
            f"{self.id} of {self.source}{'' if self.is_present else ' (no longer in the files)'}: {self.text}"
        )


@dataclass(frozen=True, eq=False)
class ErasurePlan:
    origins: tuple[int, ...]
    records: list[Going]
    also: str  # a sentence on what goes with them
    staying: list[Going]  # the other records of the same people
    out_of_reach: list[str]


def plan_erasure(
    analysis: Analysis, names: Sequence[str], whole_people: bool = False, progress: Progress = silent
) -> ErasurePlan:
    """Each name is an id or SOURCE:ID, of a record now or earlier. Nothing is changed."""
    if not names:
        raise PairdeskError("Give the id of at least one record to erase.")
    lineages = lineages_of(analysis, progress)
    keys = list(dict.fromkeys([key_of(analysis.state), *filter(lineages.has, reversed(lineages.versions))]))
    named = _with_forerunners(
        lineages, keys, {origin for name in names for origin in _named(lineages, keys, name)}
    )
    people = _with_forerunners(
        lineages, keys, named | _same_people(analysis, lineages, keys, named, progress)
    )
    going = people if whole_people else named
    traces = Traces(lineages, going)
    if any(goes.all() for goes in traces.sightings[keys[0]].goes):
        raise PairdeskError("That would leave a file with no record. Delete the project's folder instead.")
    written = [one for one in ledger_of(analysis).written() if traces.from_event(one) != one]
    labels, notes = (sum(isinstance(one, kind) for one in written) for kind in (Label, Note))
    versions = sum(any(goes.any() for goes in one.goes) for one in traces.sightings.values())
    along = [counted(labels, "label")] * bool(labels) + [f"their traces in {counted(notes, 'note')}"] * bool(
        notes
    )
    also = (
        f"They go from {counted(versions, 'version')} of the files, with "
        f"{', '.join([*along, 'their pairs'])} and their numbers. This cannot be undone."
    )
    described = (_described(lineages, keys, some) for some in (going, people - going))
    return ErasurePlan(tuple(sorted(going)), next(described), also, next(described), _out_of_reach(analysis))


def erase(analysis: Analysis, plan: ErasurePlan, analyst: str, progress: Progress = silent) -> Analysis:
    """From the moment that the wish is saved, any opening of the project carries it out."""
    by, folder = signed(reviewer_name(analyst)), analysis.project.folder
    if not export_serials(analysis.project) and last_with_unsaved_numbers(analysis.project.history()):
        give_numbers(
            analysis, number_people(analysis, decide_with(analysis, Rule(), None))
        )  # before they shift
    with writing(folder), one_at_a_time(folder):
        if wanted_path(folder).exists():
            raise PairdeskError("Another erasure was interrupted. Open the project again to finish it first.")
        wanted = Wanted(by["id"], by["reviewer"], by["time"], plan.origins)
        write_atomically(wanted_path(folder), msgspec.json.encode(wanted))
    finish_erasure(analysis.project, progress)
    publish_queue(after := open_analysis(folder))  # no longer to be cancelled
    return after


def _named(lineages: Lineages, keys: Sequence[str], name: str) -> set[int]:
    """The latest record of that id, and any earlier holders of the id that have left the files."""
    found, present = dict[int, str](), lineages.of(keys[0]).origin
    sources = source_names(*lineages.tables(keys[0]))
    for key in keys:
        here = {}
        for source in sources_in(*lineages.tables(key), ()):
            ids = name.strip(), name.strip().removeprefix(f"{source.name}:")
            row = int(rows_named(source.records, [*ids, *(PERSON_PREFIX + id for id in ids)]).max())
            if row >= 0 and (source.records.source.has_ids or not found):
                here[int(lineages.of(key).origin[source.places[row]])] = source.name
        if len(here) > 1 and not found:
            raise PairdeskError(f'Several sources have the id "{name}". Write it as SOURCE:ID.')
        found |= {
            origin: source
            for origin, source in here.items()
            if not found or (origin not in present and (source in found.values() or source not in sources))
        }
    if not found:
        advice = max(map(about_row_ids, lineages.tables(keys[0])))
        raise PairdeskError(f'No record has, or ever had, the id "{name}".{advice}')
    return set(found)


def _with_forerunners(lineages: Lineages, keys: Sequence[str], found: set[int]) -> set[int]:
    """With the rows folded into these records, and those that they may continue unless someone said no."""
    found = found | _folded_rows(lineages, keys, found)
    doubts = {(later, earlier) for key in keys for later, earlier in lineages.of(key).doubts.T.tolist()}
    present = lineages.of(keys[0]).origin
    while more := {
        earlier
        for later, earlier in doubts
        if later in found and earlier not in found and earlier not in present
        if later not in lineages.answers or lineages.answers[later].is_same
    }:
        found = found | more
    return found


def _folded_rows(lineages: Lineages, keys: Sequence[str], found: set[int]) -> set[int]:
    """Records that have left and have one of these people's keys: their rows before they were folded."""
    sources = [
        (lineages.of(key).origin, one) for key in keys for one in sources_in(*lineages.tables(key), ())
    ]
    rows: set[int] = set()
    for origin, folded in sources:
        if column := folded.records.source.person_column:
            own = person_keys(folded.records.ids.filter(np.isin(origin[folded.places], list(found))))
            for earlier, source in sources:
                if source.name == folded.name and column in source.records.columns.column_names:
                    cells = pc.utf8_trim_whitespace(source.records.columns[column])
                    has_key = pc.and_(pc.is_in(cells, own), pc.not_equal(cells, "")).to_numpy()
                    rows.update(np.setdiff1d(earlier[source.places[has_key]], sources[0][0]).tolist())
    return rows


def _same_people(
    analysis: Analysis, lineages: Lineages, keys: Sequence[str], named: set[int], progress: Progress
) -> set[int]:
    """The records that the project's cutoffs put with these: now, or when one of the two was last here."""
    found: set[int] = set()
    seen = np.empty(0, np.int64)
    for key in keys:
        origin = lineages.of(key).origin
        is_last, is_named = ~np.isin(origin, seen), np.isin(origin, list(named | found))
        if is_last.any() and is_named.any():
            then = (
                analysis
                if key == keys[0]
                else load_analysis(analysis.project, lineages.versions[key], progress)
            )
            person = entities_of(then, decide_with(then, Rule(), None))
            with_any, with_last = (np.isin(person, person[some]) for some in (is_named, is_named & is_last))
            found.update(origin[with_last | (with_any & is_last)].tolist())
        seen = np.union1d(seen, origin)
    return found


def _described(lineages: Lineages, keys: Sequence[str], wanted: Iterable[int]) -> list[Going]:
    found: dict[int, Going] = {}
    for key in keys:
        origin, left = lineages.of(key).origin, list(set(wanted) - found.keys())
        for source in sources_in(*lineages.tables(key), ()) if np.isin(origin, left).any() else ():
            for row in np.flatnonzero(np.isin(origin[source.places], left)).tolist():
                cells = filter(None, (column[row].as_py() for column in source.records.columns.columns))
                text, id = " · ".join(list(cells)[:_SHOWN_CELLS]), source.records.ids[row].as_py()
                found[int(origin[source.places[row]])] = Going(source.name, id, text, key == keys[0])
    return list(found.values())


def _out_of_reach(analysis: Analysis) -> list[str]:
    project = analysis.project
    exports = [load_heading(project, serial).saved_at[:10] for serial in export_serials(project)]
    listed = {
        "earlier exports": exports and f"{len(exports)}, from {exports[0]} to {exports[-1]}",
        "releases to studies": ", ".join(study_names(project)),
        "other files in the project's folder": ", ".join(strangers_in(project.folder)),
    }
    return [
        "the source files, backups, and projects that were scored with this one's model",
        "batch files, samples, audit tables and trial exports that were written out",
        *(f"{what}: {which}" for what, which in listed.items() if which),
    ]
