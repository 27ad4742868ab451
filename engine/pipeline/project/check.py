"""Verifying a project without changing it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import load_analysis
from engine.pipeline.project.erasure.remake import finish_erasure
from engine.pipeline.project.labels import lost_labels, read_ledger
from engine.pipeline.project.set_aside import count_strays
from engine.progress import Progress, silent
from engine.records.table import RecordTable
from engine.review.events import Assignment, Label, Undo
from engine.review.ids import present_statuses
from engine.review.ledger import UNRESOLVED, Ledger
from engine.store.erasures import load_erasures
from engine.store.exports import lost_exports
from engine.store.integrity import faults, is_set_aside, project_files
from engine.store.journal import JournalReader, labels_folder
from engine.store.project import Project, State, reading
from engine.store.receipts import mended_path
from engine.store.runs import load_fit
from engine.store.spool import spool_folder, spooled
from engine.store.team import load_docket, load_settings, queue_path

T = TypeVar("T")


@dataclass
class Checkup:
    problems: list[str] = field(default_factory=list)  # something is lost or unreadable
    remarks: list[str] = field(default_factory=list)

    def attempt(self, read: Callable[[], T]) -> T | None:
        try:
            return read()
        except PairdeskError as error:
            if str(error) not in self.problems:
                self.problems.append(str(error))
            return None


def check_project(folder: Path, progress: Progress = silent) -> Checkup:
    project, checkup = Project(folder), Checkup()
    finish_erasure(project, progress)
    state = project.state()
    with reading(folder):
        found = faults(project_files(folder), progress)
    checkup.problems += checkup.attempt(lambda: lost_labels(folder)) or ()
    checkup.problems += checkup.attempt(lambda: lost_exports(project)) or ()
    progress("Checking the records", None)
    a = checkup.attempt(lambda: _sound_records(project, state.records_a))
    b = a if (name := state.records_b) is None else checkup.attempt(lambda: _sound_records(project, name))
    progress("Checking the labels", None)
    _check_labels(project, state, a, b, checkup)
    if a is not None and b is not None:
        checkup.attempt(lambda: load_analysis(project, state, progress))
    for fit in {earlier.fit for earlier in checkup.attempt(project.history) or ()}:
        if fit == state.fit or not is_set_aside(folder, Path("fits", fit)):
            checkup.attempt(partial(load_fit, project, fit))
    checkup.attempt(lambda: load_settings(folder))
    was_erased = not queue_path(folder).exists() and bool(checkup.attempt(lambda: load_erasures(folder)))
    docket = None if was_erased else checkup.attempt(lambda: load_docket(project))
    if was_erased or (docket is not None and docket.heading.revision != state.revision):
        checkup.remarks.append("The clerks' queue is out of date. Opening the Review screen renews it.")
    named = " ".join(checkup.problems)
    checkup.problems += [
        f"{path} is {fault}." for path, fault in found.items() if str(path.parent) not in named
    ]
    if waiting := sum(map(len, spooled(spool_folder(folder)).values())):
        checkup.remarks.append(
            f"Events waiting in {spool_folder(folder)}: {waiting:,}. Opening Review sends them."
        )
    if leftovers := project.leftovers():
        checkup.remarks.append(
            f"Safe to delete, left by interrupted writes: {', '.join(map(str, leftovers))}."
        )
    return checkup


def _sound_records(project: Project, name: str) -> RecordTable:
    records = project.load_records(name)
    with reading(project.records_path(name)):
        pa.table([records.ids], ["id"]).validate(full=True)
        records.columns.validate(full=True)
    return records


def _check_labels(
    project: Project, state: State, a: RecordTable | None, b: RecordTable | None, checkup: Checkup
) -> None:
    reader = JournalReader(labels_folder(project.folder))
    ledger = Ledger(state.records_b is None, reader.read_new())
    for damage in reader.damage:
        is_mended = mended_path(labels_folder(project.folder) / damage.file).exists()
        (checkup.remarks if is_mended else checkup.problems).append(
            f"{damage}{' A backup made it good.' * is_mended}"
        )
    referred_to = {id for undo in ledger.every(Undo) for id in undo.undoes}
    referred_to |= {id for label in ledger.every(Label) for id in (*label.supersedes, label.batch) if id}
    referred_to |= {assignment.batch for assignment in ledger.every(Assignment)}
    if missing := len(referred_to - ledger.events.keys()):
        checkup.problems.append(f"Events that others refer to, but that are in no journal: {missing:,}.")
    labelled = len(ledger.statuses(state.spec.cardinality))
    checkup.remarks.append(f"Labelled pairs: {labelled:,}.")
    if a is None or b is None:
        return
    ledger = checkup.attempt(lambda: read_ledger(project.folder, ledger.deduplicating, (a, b))) or ledger
    statuses = present_statuses(ledger, a, b, state.spec.cardinality)[0]
    strays = count_strays(ledger)
    if gone := strays.gone + len(ledger.statuses(state.spec.cardinality)) - len(statuses):
        checkup.remarks.append(
            f"Of those, kept but unused, since their records have left the files: {gone:,}."
        )
    if strays.changed:
        checkup.remarks.append(
            f"Of those, set aside, since their ids name other records: {strays.changed:,}."
        )
    if unresolved := sum(status in UNRESOLVED for status in statuses.values()):
        checkup.remarks.append(f"Awaiting adjudication: {unresolved:,}.")
