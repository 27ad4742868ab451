"""Importing a file of labels, such as a sample that someone filled in."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import PairdeskError
from engine.pipeline.clerical.label_origin import version_labelled
from engine.pipeline.clerical.reviewing import displacing, ensure_published
from engine.pipeline.project.labels import read_ledger, record_labels
from engine.pipeline.project.set_aside import Strays, count_strays
from engine.pipeline.project.versions import key_of
from engine.plural import counted
from engine.records.ids import about_row_ids
from engine.records.persons import rows_named
from engine.records.read.files import read_grid
from engine.records.read.grid import list_lines
from engine.records.table import NO_ROW, RecordTable
from engine.review.events import IdPair, Verdict, records_key, reviewer_name
from engine.review.ids import pair_rows
from engine.review.ledger import UNRESOLVED
from engine.spec.origins import Origin
from engine.store.project import Project
from engine.store.samples import load_rounds
from engine.store.team import load_docket

_SPELLINGS: dict[Verdict, str] = {
    "match": "match matched link same yes y true 1",
    "nonmatch": "nonmatch notamatch notmatch nomatch nonlink nolink different no n false 0",
    "unsure": "unsure notsure uncertain maybe ?",
}
_DECORATION = re.compile(r"[\s_]|[‐-―-](?!\s*\d)|[.,]0*$")  # a minus sign stays, or -1 would be a match
_VERDICTS = {word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}


@dataclass(frozen=True)
class ImportedLabels:
    new: int
    unchanged: int  # the reviewer had given the same verdict before
    blank: int  # rows whose label was not filled in
    unresolved: int  # of the file's pairs, those that now await adjudication
    overruled: int  # those on which a ruling says otherwise
    notes: tuple[str, ...]

    def counts(self) -> list[str]:
        others = {
            "Already there": self.unchanged,
            "Skipped, with no label": self.blank,
            "Awaiting adjudication, and not used until then": self.unresolved,
            "Outranked by an analyst's ruling": self.overruled,
        }
        return [f"Labels imported: {self.new:,}", *(f"{what}: {n:,}" for what, n in others.items() if n)]


def import_labels(folder: Path, path: Origin, reviewer: str, *, known: bool = False) -> ImportedLabels:
    """Import every label in the file or, if any line is wrong, none."""
    reviewer = reviewer_name(reviewer)
    project = Project(folder)
    present = project.state()
    grid = read_grid(path, expect=("id_a", "id_b", "label"))
    filled = pc.not_equal(grid.table["label"], "").to_numpy()
    table, lines = grid.table.filter(filled), grid.lines[filled].tolist()
    try:
        state = version_labelled(project, table)
        a, b = project.load_files(state.records_a, state.records_b)
        verdicts = _verdicts(table, lines, a, b)
    except PairdeskError as error:
        raise PairdeskError(f"Nothing was imported from {path.name}. {error}") from error
    earlier = count_strays(read_ledger(folder, present.records_b is None))
    concerns = {} if known or a is b else _displacements(project, key_of(state), verdicts)
    given = [(*pair, verdict) for pair, verdict in verdicts.items()]
    new = record_labels(folder, reviewer, given, known=known, state=state, concerns=concerns)
    notes = grid.notes + _about_versions(
        path,
        key_of(state) == key_of(present),
        earlier,
        count_strays(read_ledger(folder, present.records_b is None)),
    )
    if concerns:
        held = counted(len(concerns), "match", "matches")
        notes += (
            f"{held} would displace a strong link. Give your ruling under Team, or import with --known.",
        )
    ledger = read_ledger(folder, a is b, (a, b))
    statuses = ledger.statuses(state.spec.cardinality)
    unresolved = sum(statuses[pair] in UNRESOLVED for pair in verdicts)
    overruled = sum(
        all(label.verdict != verdict for label in ledger.deciding(pair)) for pair, verdict in verdicts.items()
    )
    return ImportedLabels(new, len(verdicts) - new, int((~filled).sum()), unresolved, overruled, notes)


def _displacements(project: Project, records: str, verdicts: dict[IdPair, Verdict]) -> dict[IdPair, str]:
    """The matches that wait for a ruling, and why: they were in no sample, and undo strong links."""
    ensure_published(project.folder)
    docket = load_docket(project)
    if records != records_key(docket.heading.records_a, docket.heading.records_b):
        return {}
    asked = {(draw.id_a, draw.id_b) for one in load_rounds(project) for draw in one.draws}
    matches = [pair for pair, verdict in verdicts.items() if verdict == "match" and pair not in asked]
    ledger, found = read_ledger(project.folder, False), {}
    for pair, a, b in zip(matches, *pair_rows(*docket.records, matches, False), strict=True):
        for side, row in docket.displaced_by((a, b)):
            partner = docket.records[1 - side].ids[row].as_py()
            link = (partner, pair[1]) if side else (pair[0], partner)
            if not (link in verdicts or ledger.status(link)):  # else the labels settle it among themselves
                found[pair] = displacing(pair[side], partner)
    return found


def _about_versions(path: Origin, is_present: bool, before: Strays, after: Strays) -> tuple[str, ...]:
    if not is_present:
        lost = counted(max(after.unused - before.unused, 0), "of its new labels is", "of its new labels are")
        return (f"{path.name} was written for an earlier version of the files: {lost} set aside.",)
    if again := before.changed - after.changed:
        return (
            f"{counted(again, 'pair')} in {path.name} had a label set aside. The new labels are taken to be "
            "about the records that have those ids now.",
        )
    return ()


def _verdicts(table: pa.Table, lines: list[int], a: RecordTable, b: RecordTable) -> dict[IdPair, Verdict]:
    ids_a = _known_ids(table["id_a"].to_pylist(), lines, "id_a", a, b)
    ids_b = _known_ids(table["id_b"].to_pylist(), lines, "id_b", b, a)
    found: dict[IdPair, tuple[Verdict, int]] = {}
    for id_a, id_b, typed, line in zip(ids_a, ids_b, table["label"].to_pylist(), lines, strict=True):
        verdict = _VERDICTS.get(_DECORATION.sub("", unicodedata.normalize("NFKC", typed).casefold()))
        if verdict is None:
            raise PairdeskError(f'Line {line} has the label "{typed}"; a label is match, nonmatch or unsure.')
        if a is b and id_a == id_b:
            raise PairdeskError(f'Line {line} pairs the record "{id_a}" with itself.')
        pair = (id_b, id_a) if a is b and id_b < id_a else (id_a, id_b)
        earlier, earlier_line = found.setdefault(pair, (verdict, line))
        if earlier != verdict:
            raise PairdeskError(
                f"Lines {earlier_line} and {line} call the same pair {earlier} and {verdict}."
            )
    return {pair: verdict for pair, (verdict, _) in found.items()}


def _known_ids(
    typed: list[str], lines: list[int], column: str, records: RecordTable, other: RecordTable
) -> list[str]:
    """The ids as the records spell them."""
    rows = rows_named(records, typed)
    if len(lost := np.flatnonzero(rows == NO_ROW)):
        rows[lost] = _rows_loosely(records.ids, [typed[at] for at in lost])
    if not len(lost := np.flatnonzero(rows == NO_ROW)):
        return records.ids.take(rows).to_pylist()
    first = typed[lost[0]]
    problem = f'has "{first}" as {column}, and {records.name} has no such id' if first else f"has no {column}"
    message = f"Line {lines[lost[0]]} {problem}.{about_row_ids(records)}"
    if first and other.rows_of([first])[0] != NO_ROW:
        message += f" {other.name} has: are id_a and id_b the wrong way round?"
    if len(lost) > 1:
        message += f" The id is unknown on {list_lines(np.array(lines)[lost[1:]])} too."
    raise PairdeskError(message)


def _rows_loosely(ids: pa.ChunkedArray, wanted: list[str]) -> list[int]:
    """If only one id fits, undo what spreadsheets do: letter case, lost zeros, a guarding apostrophe."""
    typed = pa.array([text.removeprefix("'") for text in wanted], ids.type)
    lowered, keys = (
        pc.replace_substring_regex(pc.utf8_lower(texts), r"^0*([0-9]+)(\.0+)?$", r"\1")
        for texts in (ids, typed)
    )
    fits: dict[str, list[int]] = {}
    for row in pc.indices_nonzero(pc.is_in(lowered, value_set=keys)).to_pylist():
        fits.setdefault(lowered[row].as_py(), []).append(row)
    return [fits[key][0] if len(fits.get(key, ())) == 1 else NO_ROW for key in keys.to_pylist()]
