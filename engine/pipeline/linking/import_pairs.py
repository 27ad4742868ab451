"""A project from pairs that another tool scored."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from engine.arrays import Floats, Ints
from engine.compare.pair_list import imported_scores
from engine.errors import PairdeskError
from engine.model.imported.score_scales import as_log_odds
from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import Analysis
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.records.read.pair_table import PairColumns as PairColumns
from engine.records.read.pair_table import PairTable as PairTable
from engine.records.read.pair_table import Scale as Scale
from engine.records.read.pair_table import guess_columns as guess_columns
from engine.records.read.pair_table import read_pair_table as read_pair_table
from engine.records.read.scored_pairs import match_records
from engine.records.table import RecordTable
from engine.review.lines import lines_for
from engine.spec.files import Source
from engine.spec.linkage import Spec
from engine.spec.origins import Origin
from engine.store.project import Project

_SCALE_NOTES = {
    "probability": "Scores were read as probabilities; a weight here is their natural log-odds.",
    "log-odds": "Scores were read as natural log-odds, and are the weights here.",
    "log2-odds": "Scores were read as log-odds in base 2; a weight here is 0.693 times the score.",
    "other": "Scores were put on a guessed scale in the same order; only labels give true error rates.",
}


@dataclass(frozen=True, eq=False)
class ImportedPairs:
    analysis: Analysis
    assumed: tuple[str, ...]
    left_out: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return self.assumed + self.left_out


def import_pairs(
    pairs: PairTable,
    columns: PairColumns,
    path_a: Origin,
    path_b: Origin | None,
    spec: Spec,
    folder: Path,
    progress: Progress = silent,
) -> ImportedPairs:
    """Make a project from a table of scored pairs and the files that it names.

    Only the spec's sources, cardinality and seed count; its fields are what a clerk is shown.
    """
    Project(folder).check_can_hold_project()
    columns = guess_columns(pairs, columns, spec.a.id_column)
    a = _read_source(path_a, spec.a, pairs, columns.id_a, progress)
    b = None if path_b is None else _read_source(path_b, spec.b, pairs, columns.id_b, progress)
    progress("Finding the pairs' records", None)
    scored = match_records(pairs, columns, a, b)
    if columns.scale is None:
        raise PairdeskError(
            f'Say what scale "{columns.score}" is on: probability, log-odds, log2-odds, or other (any score '
            f"that rises with the chance of a match). "
            f"It runs from {scored.score.min():g} to {scored.score.max():g}."
        )
    spec = replace(spec, fields=spec.fields or suggest_fields(a, b, progress).fields, passes=())
    lines_for(spec.fields, a, b or a)  # refuses a missing column before anything is saved
    log_odds = as_log_odds(scored.score, columns.scale)
    analysis = link_scored(a, b, spec, folder, (scored.a, scored.b), log_odds, progress)
    used = f'Took {counted(len(log_odds), "pair")} from {pairs.name}, scored by "{columns.score}".'
    return ImportedPairs(analysis, (used, _SCALE_NOTES[columns.scale]), scored.notes)


def link_scored(
    a: RecordTable,
    b: RecordTable | None,
    spec: Spec,
    folder: Path,
    rows: tuple[Ints, Ints],
    log_odds: Floats,
    progress: Progress = silent,
) -> Analysis:
    """Make a project from distinct pairs of rows that another tool scored. Labels correct those scores."""
    plan = plan_link((a,) if b is None else (a, b), spec, folder, progress)
    pairs = imported_scores(*rows, log_odds, len(a), None if b is None else len(b))
    return run(dataclasses.replace(plan, imported=pairs), progress)


def _read_source(
    path: Origin, source: Source, pairs: PairTable, named_by: str | None, progress: Progress
) -> RecordTable:
    """Read a file of records, which must have an id column.

    Without a choice of id, the pairs' own column may name it, as `person_l` names `person`.
    """
    records = read_records(path, source, progress)
    if source.id_column is None and named_by:
        stem = named_by[:-2] if named_by.endswith(("_l", "_r", "_a", "_b")) else named_by
        if stem in records.columns.column_names:
            records = read_records(path, replace(source, id_column=stem), progress)
    if records.source.id_column is None:  # row numbers would be a guess: some tools count from 0
        raise PairdeskError(
            f"Say which column of {path.name} holds the ids that {pairs.name} uses. "
            f"Its columns: {', '.join(records.columns.column_names)}."
        )
    return records
