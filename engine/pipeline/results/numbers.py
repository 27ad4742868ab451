"""The person numbers that an export gives, carried on from the project's last export."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from errno import EACCES, EPERM, EROFS

import msgspec
import numpy as np

from engine.arrays import Flags, Ints
from engine.decide.entities import components
from engine.decide.numbering import LEFT, MERGE, NO_NUMBER, SPLIT, Holdings, renumber, with_departures
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis, ledger_of, load_analysis
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.lineage import key_of
from engine.pipeline.results.decision import Decision, decide_with
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.persons import is_folded
from engine.records.succession import SourceRecords, sources_in
from engine.records.table import NO_ROW
from engine.review.events import records_key
from engine.review.ids import present_statuses
from engine.store.exports import (
    ExportHeading,
    Files,
    Given,
    PastExport,
    export_serials,
    load_export,
    load_given,
    lost_exports,
    save_export,
    save_given,
)
from engine.store.migrations import last_with_unsaved_numbers
from engine.store.project import StaleState

_UNSAVED = (
    "The project is read-only, so this export's person numbers were not kept. "
    "A later export may give the new ones to other people."
)
_TRIAL = "This is a trial: the project keeps nothing of it, and people with no number yet have negative ones."
_LOST = (
    "The project has lost the records of an earlier export, so their person numbers could not be carried on. "
    "Those people have new numbers."
)


@dataclass(frozen=True, eq=False)
class Numbering:
    export: PastExport
    is_new: bool  # else nothing has changed since the last export, which is repeated
    warnings: tuple[str, ...] = ()
    trial: bool = False
    highest: int = 0  # of the numbers that were given before

    def shown(self, numbers: Ints) -> Ints:
        """A trial gives out no number, so the ones that it would give are counted down from -1."""
        is_trial = self.trial and self.is_new
        return np.where(numbers > self.highest, self.highest - numbers, numbers) if is_trial else numbers

    @property
    def figures(self) -> dict[str, int | None]:
        heading, changes = self.export.heading, self.export.changes
        return {
            "export": None if self.trial and self.is_new else heading.serial,
            "people": int(np.count_nonzero(np.bincount(self.export.number))),
            "new": heading.given - heading.given_before,
            "merges": changes.count(MERGE),
            "splits": changes.count(SPLIT),
            "left": changes.count(LEFT),
        }

    @property
    def sentence(self) -> str:
        found, heading = self.figures, self.export.heading
        people = f"People: {found['people']:,}."
        if not self.export.heading.given_before:
            return people
        parts = [counted(found[f"{noun}s"] or 0, noun) for noun in ("merge", "split")]
        parts += [
            counted(found["new"] or 0, "new number"),
            *[f"{found['left']:,} left"] * bool(found["left"]),
        ]
        last = heading.serial - 1 if heading.changes_since is None else heading.changes_since
        since = f"export {last}" if last else "the earlier release's numbers"
        return f"{people} Since {since}: {', '.join(parts)}."


def entities_of(analysis: Analysis, decision: Decision) -> Ints:
    """Each record's entity, through the first file and then the second."""
    if decision.clusters is not None:
        return decision.clusters.entity
    links = decision.linkage.links
    a, b = duplicate_rows(analysis)
    return components(
        len(analysis.a) + len(analysis.b), np.append(links.a, a), np.append(links.b, b) + len(analysis.a)
    )


def duplicate_rows(analysis: Analysis) -> tuple[Ints, Ints]:
    """The pairs that a clerk answered with "both": one person, though only one of the two can be the link."""
    statuses, a, b = present_statuses(ledger_of(analysis), analysis.a, analysis.b, analysis.spec.cardinality)
    own = np.array([status == "duplicate" for status in statuses.values()], bool)
    return a[own], b[own]


def number_people(
    analysis: Analysis, decision: Decision, progress: Progress = silent, trial: bool = False
) -> Numbering:
    """The numbers that an export of this decision would give. Saves nothing."""
    progress("Numbering the people", None)
    project = analysis.project
    given, lost, serials = load_given(project), lost_exports(project), export_serials(project)
    last = load_export(project, serials[-1]) if serials else None
    serial = max([given.serial, *serials]) + 1
    if serial == 1 and (released := _as_released(analysis, progress)):
        rule = Rule() if decision.rule.needs_draws else decision.rule
        last = _following(released, decide_with(released, rule, None), None, 0, 0, progress).export
    highest = max(given.highest, last.heading.given if last else 0)
    found = _following(analysis, decision, last, serial, highest, progress)
    if serials and last and not lost and _repeats(found.export, last):
        found = Numbering(last, False)
    elif last and last.heading.serial > given.published:
        found = replace(found, export=_after_unseen(found.export, last))
    return replace(found, trial=trial, warnings=found.warnings + lost + (_TRIAL,) * trial)


def _after_unseen(export: PastExport, failed: PastExport) -> PastExport:
    """The export, with the changes of the one before it, which failed after giving its numbers."""
    heading = msgspec.structs.replace(
        export.heading, given_before=failed.heading.given_before, changes_since=failed.heading.changes_since
    )
    return replace(export, heading=heading, changes=failed.changes.then(export.changes))


def _as_released(analysis: Analysis, progress: Progress) -> Analysis | None:
    """The project as it was when people were numbered without saving the numbers, if it has changed since."""
    state = last_with_unsaved_numbers(analysis.project.history())
    if state is None or state.revision == analysis.state.revision:
        return None
    with suppress(PairdeskError):  # lost in a repair
        return load_analysis(analysis.project, state, progress)
    return None


def give_numbers(analysis: Analysis, numbering: Numbering) -> Numbering:
    """Keep the numbers in the project, before anyone sees them. An archived project can still be exported."""
    if numbering.trial or not numbering.is_new:
        return numbering
    now = datetime.now(UTC).isoformat(timespec="seconds")
    heading = msgspec.structs.replace(numbering.export.heading, saved_at=now)
    try:
        # The note goes first, so that a kill can never leave an export that is taken for published.
        save_given(analysis.project, given := load_given(analysis.project))
        save_export(analysis.project, replace(numbering.export, heading=heading))
        save_given(analysis.project, Given(heading.serial, heading.given, given.published))
    except StaleState:  # another export got there first, which matters only if its numbers differ
        if not _repeats(numbering.export, load_export(analysis.project, heading.serial)):
            raise
    except PairdeskError as error:
        if getattr(error.__cause__, "errno", None) not in (EACCES, EPERM, EROFS):
            raise
        return replace(numbering, warnings=(*numbering.warnings, _UNSAVED))
    return numbering


def note_published(analysis: Analysis, numbering: Numbering) -> None:
    """Call once the numbers have reached the user. Until then, the next export lists their changes again."""
    heading = numbering.export.heading
    with suppress(PairdeskError):  # a read-only project, or a full disk, only costs that repetition
        given = load_given(analysis.project)
        if not numbering.trial and given.published < heading.serial in export_serials(analysis.project):
            serial, highest = max(given.serial, heading.serial), max(given.highest, heading.given)
            save_given(analysis.project, Given(serial, highest, heading.serial))


def present_sources(analysis: Analysis) -> list[SourceRecords]:
    return sources_in(analysis.a, analysis.b, analysis.spec.fields)


def _repeats(new: PastExport, last: PastExport) -> bool:
    about = [(one.files.names, one.fit, one.called_same) for one in (new.heading, last.heading)]
    return about[0] == about[1] and all(
        map(np.array_equal, (new.a, new.b, new.number), (last.a, last.b, last.number))
    )


@dataclass(frozen=True, eq=False)
class _Carried:
    """What the last export says of the present records, and of those that have left."""

    held: Ints  # (3, records) as in `Holdings`
    returned: Flags
    absent: Ints
    earlier: tuple[Files, ...] = ()
    lost: bool = False


def _following(
    analysis: Analysis,
    decision: Decision,
    last: PastExport | None,
    serial: int,
    highest: int,
    progress: Progress,
) -> Numbering:
    entity, files, links = entities_of(analysis, decision), Files.of(analysis.state), decision.linkage.links
    carried = _Carried(
        np.full((3, len(entity)), NO_NUMBER, np.int32),
        np.zeros(len(entity), bool),
        np.empty((5, 0), np.int64),
    )
    if last is not None:
        carried = _carry(analysis, last, carried, progress)
    before = Holdings(*carried.held)
    after, changes = renumber(entity, before, carried.returned, highest, serial)
    if last:
        joined = np.append(after.number, NO_NUMBER)[_folded_into(analysis, last, progress)]
        changes = with_departures(changes, last.number, before.number, joined)
    heading = ExportHeading(
        serial,
        files,
        analysis.state.fit,
        decision.rule.name,
        len(links),
        highest,
        max(highest, int(after.number.max())),
        carried.earlier,
        changes_since=last.heading.serial if last else 0,
        called_same=_called_same(analysis),
    )
    arrays = (after.number, after.owned, after.since, carried.absent, links.a, links.b)
    number, owned, since, absent, a, b = (one.astype(np.int32, copy=False) for one in arrays)
    export = PastExport(heading, number, owned, since, absent, a, b, links.weight.astype(np.float32), changes)
    return Numbering(export, True, (_LOST,) * carried.lost, highest=highest)


def _folded_into(analysis: Analysis, last: PastExport, progress: Progress) -> Ints:
    """Where each of the last export's records is now, if any may have been folded into another; or NO_ROW."""
    if is_folded(analysis.a) or is_folded(analysis.b):
        with suppress(PairdeskError):  # as after a repair
            keys = records_key(*last.heading.files.names), key_of(analysis.state)
            return lineages_of(analysis, progress).follow_rows(*keys, np.arange(len(last.number)))
    return np.full(len(last.number), NO_ROW)


def _called_same(analysis: Analysis) -> tuple[int, ...]:
    return tuple(origin for origin, one in lineages_of(analysis).answers.items() if one.is_same)


def _carry(analysis: Analysis, last: PastExport, into: _Carried, progress: Progress) -> _Carried:
    """Find the last export's records in the present files, and then any that had left and are back."""
    own = np.array([last.number, last.owned, last.since])
    lineages, present = lineages_of(analysis, progress), key_of(analysis.state)
    if taken_back := list(set(last.heading.called_same) - set(_called_same(analysis))):
        own[:, np.isin(lineages.of(records_key(*last.heading.files.names)).origin, taken_back)] = NO_NUMBER
    versions: list[tuple[Files, Ints, Ints]] = [(last.heading.files, np.arange(len(last.number)), own)]
    for at, files in enumerate(last.heading.earlier):
        some = last.absent[:, last.absent[0] == at]
        versions.append((files, some[1], some[2:]))
    earlier: list[Files] = []
    absent, lost = [into.absent], False
    for at, (files, places, held) in enumerate(versions):
        try:
            now = lineages.follow(records_key(*files.names), present, places)
        except PairdeskError:  # as after a repair
            lost = True
            continue
        found = now != NO_ROW
        rows = now[found]
        is_back = into.held[0, rows] == NO_NUMBER  # else a clerk has since said that two records are one
        into.held[0, rows[is_back]], into.returned[rows] = held[0, found][is_back], is_back & (at > 0)
        owning = is_back | (held[1, found] != NO_NUMBER)
        into.held[1:, rows[owning]] = held[1:, found][:, owning]
        if not found.all():
            absent.append(np.vstack([np.full(len(places), len(earlier)), places, held])[:, ~found])
            earlier.append(files)
    return replace(into, absent=np.hstack(absent), earlier=tuple(earlier), lost=lost)
