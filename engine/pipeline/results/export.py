"""From a project to the files that leave it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import pyarrow as pa

from engine.compare.comparisons import Comparisons
from engine.decide.linkage import DecidedPairs
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.export.evidence import with_evidence
from engine.export.folder import (
    REPORT,
    SUMMARY,
    exporting,
)
from engine.export.folder import ExportExists as ExportExists
from engine.export.folder import check_destination as check_destination
from engine.export.folder import export_files as export_files
from engine.export.households import household_table
from engine.export.links import (
    change_table,
    cluster_table,
    pair_table,
    suspect_table,
    unlinked_table,
    with_columns,
)
from engine.export.rows import by_row, with_row_ids
from engine.export.tables import TableFormat, check_rows, write_table
from engine.export.wording import percent
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import pairs_in_question
from engine.pipeline.results.decision import Decision, decide, queue_rejected
from engine.pipeline.results.numbers import (
    Numbering,
    duplicate_rows,
    give_numbers,
    note_published,
    number_people,
)
from engine.pipeline.results.people import OWN_COLUMNS, people_table, people_warnings
from engine.pipeline.results.report import NO_COVER, Group, ReportCover, group_rates, methods_report
from engine.pipeline.results.summary import Figures, summarise
from engine.progress import Progress, silent
from engine.records.persons import ROW_IDS
from engine.records.sources import origins
from engine.records.table import RecordTable
from engine.store.files import write_atomically
from engine.threads import attended

Tables = Iterator[tuple[str, pa.Table]]  # by their files' names without a suffix; each is made when asked for
_GATHERING = "Gathering the results"


@dataclass(frozen=True)
class ExportOptions:
    rule: Rule = field(default_factory=Rule)
    table_format: TableFormat = "csv"
    columns_a: tuple[str, ...] = ()  # source columns; when deduplicating, for both records of a pair
    columns_b: tuple[str, ...] = ()
    exact_text: bool = False
    report: bool = False
    groups: tuple[Group, ...] = ()  # by which the report gives link rates
    overwrite: bool = False
    cover: ReportCover = NO_COVER
    evidence: bool = False  # each pair's levels and passes, as further columns
    people: bool = True  # entity numbers, and the tables that need them
    trial: bool = False  # the project keeps nothing, and so gives out no new number


@dataclass(frozen=True, eq=False)
class Exported:
    files: list[str]
    summary: Figures
    remarks: list[str]  # what to tell the user, a sentence each


def export(
    analysis: Analysis, folder: Path, options: ExportOptions | None = None, progress: Progress = silent
) -> Exported:
    options = options or ExportOptions()
    check_destination(folder, options.overwrite)
    _check_columns(analysis, options)
    decision = decide(analysis, options.rule, progress)
    chosen = options.columns_a, options.columns_b
    summary = attended(_GATHERING, progress, summarise, analysis, decision)
    if options.people:  # the longest table, as a rule
        records = len(analysis.a) + len(analysis.b) * (not analysis.deduplicating)
        check_rows(records, options.table_format, f"clusters.{options.table_format}")
    with exporting(folder, progress, analysis.project.folder) as stage:
        holding = _write(
            result_tables(analysis, decision, *chosen, options.evidence), stage, options, progress
        )
        numbering = number_people(analysis, decision, progress, options.trial) if options.people else None
        if numbering is not None:
            holding += _write(people_tables(analysis, numbering, *chosen), stage, options, progress)
            summary["numbers"] = numbering.figures
        if options.report:
            report = methods_report(analysis, decision, options.groups, options.cover, progress)
            write_atomically(stage / REPORT, report)
        progress("Finishing the export", None)
        check_destination(folder, options.overwrite)  # it may have filled while the sampler ran
        about_people = []
        if numbering is not None:
            numbering = give_numbers(analysis, numbering)
            about_people = [numbering.sentence, *numbering.warnings, *people_warnings(analysis)]
            summary["warnings"] += about_people[1:]
        write_atomically(stage / SUMMARY, msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
    if numbering is not None:
        note_published(analysis, numbering)
    remarks = _remarks(analysis, decision, queue_rejected(analysis, decision))
    remarks[2:2] = about_people
    return Exported(export_files(folder), summary, [*remarks, about_values(holding, options.table_format)])


def _write(tables: Tables, folder: Path, options: ExportOptions, progress: Progress) -> list[str]:
    """Gives those `holding_values`. Each is made once the last is written, so memory holds only one."""
    holding = []
    while named := attended(_GATHERING, progress, next, tables, None):
        holding += holding_values(dict([named]))
        path = folder / f"{named[0]}.{options.table_format}"
        write_table(named[1], path, exact_text=options.exact_text, progress=progress)
        del named
    return holding


def holding_values(tables: dict[str, pa.Table]) -> list[str]:
    """The names of those of an export's tables that hold values from the records."""

    def holds_values(name: str, columns: list[str]) -> bool:
        if name == "people":
            return len(columns) > len(OWN_COLUMNS)
        return any(column.startswith(("a_", "b_")) for column in columns)

    return [name for name, one in tables.items() if holds_values(name, one.column_names)]


def about_values(holding: Sequence[str], table_format: TableFormat) -> str:
    files = [f"{name}.{table_format}" for name in holding]
    if files:
        return f"Values from the records are in {', '.join(files)}."
    return "The tables hold ids, numbers and scores alone, and no value from the records."


def result_tables(
    analysis: Analysis,
    decision: Decision,
    columns_a: tuple[str, ...] = (),
    columns_b: tuple[str, ...] = (),
    evidence: bool = False,
) -> Tables:
    """An export's tables of pairs and unlinked records."""
    yield from pair_tables(analysis, decision, columns_a, columns_b, evidence)
    a, b = _both_lines(analysis, columns_a, columns_b)
    yield "unlinked_a", by_row(unlinked_table(a, decision.rows(False), decision.rows(False, undecided=True)))
    if isinstance(analysis.pairs, Comparisons) and (households := analysis.pairs.households):
        files = analysis.a, analysis.b
        yield "household_links", household_table(decision.linkage.links, households, files, analysis.spec)
    if decision.clusters is None:
        if len((repeats := duplicate_rows(analysis))[0]):
            ids = {"id_a": analysis.a.ids.take(repeats[0]), "id_b": analysis.b.ids.take(repeats[1])}
            yield "duplicates", pa.table(ids)
        yield (
            "unlinked_b",
            by_row(unlinked_table(b, decision.rows(True), decision.rows(True, undecided=True))),
        )


def pair_tables(
    analysis: Analysis,
    decision: Decision,
    columns_a: tuple[str, ...],
    columns_b: tuple[str, ...],
    evidence: bool,
) -> Tables:
    """The links, the undecided pairs, and any behind failed checks."""
    (a, b), linkage = _both_lines(analysis, columns_a, columns_b), decision.linkage

    def table_of(pairs: DecidedPairs, decided_by: str) -> pa.Table:
        table = pair_table(pairs, decided_by, a, b)
        return with_evidence(table, pairs, analysis.comparisons, analysis.spec.passes) if evidence else table

    yield "links", by_row(table_of(linkage.links, decision.rule.name))
    if analysis.deduplicating and decision.cutoffs:
        waiting, question = pairs_in_question(analysis, linkage.undecided, decision.cutoffs)
        yield (
            "review",
            by_row(table_of(waiting, "undecided").append_column("question", pa.array(question + 1))),
        )
    else:
        yield "review", by_row(table_of(linkage.undecided, "undecided"))
    if alarms := analysis.checks.alarms:
        yield "suspects", by_row(suspect_table(alarms, analysis.ranking, a, b))


def _both_lines(
    analysis: Analysis, columns_a: tuple[str, ...], columns_b: tuple[str, ...]
) -> tuple[pa.Table, pa.Table]:
    second = columns_a if analysis.deduplicating else columns_b
    return _lines(analysis.a, columns_a, "a_"), _lines(analysis.b, second, "b_")


def _lines(records: RecordTable, columns: tuple[str, ...], prefix: str) -> pa.Table:
    return with_row_ids(with_columns(records, columns, prefix), (records,), prefix)


def people_tables(
    analysis: Analysis,
    numbering: Numbering,
    columns_a: tuple[str, ...] = (),
    columns_b: tuple[str, ...] = (),
) -> Tables:
    """The tables that hold person numbers, with the chosen columns."""
    yield "clusters", _clusters(analysis, numbering, columns_a)
    yield "people", people_table(analysis, numbering, (columns_a, columns_b))
    if numbering.export.heading.given_before:
        yield "entity_changes", change_table(numbering.export.changes, numbering.shown)


def _clusters(analysis: Analysis, numbering: Numbering, columns: tuple[str, ...]) -> pa.Table:
    every = origins(analysis.a, analysis.b)
    if analysis.deduplicating:
        records = _lines(analysis.a, columns, "a_")
    else:
        records = with_row_ids(every, (analysis.a, analysis.b), "a_")
    return by_row(cluster_table(records, numbering.shown(numbering.export.number), every["source"]))


def check_evidence(analysis: Analysis, wanted: bool) -> None:
    if wanted and not analysis.family.compares_fields:
        raise PairdeskError("This project's scores were imported, so its pairs have no levels or passes.")


def _check_columns(analysis: Analysis, options: ExportOptions) -> None:
    """Refuse unusable columns before any long work."""
    if analysis.deduplicating and (options.columns_b or any(second for second, _ in options.groups)):
        raise PairdeskError("This project has one file, so there is no second file to take columns from.")
    check_evidence(analysis, options.evidence)
    with_columns(analysis.a, options.columns_a, "a_")
    with_columns(analysis.b, options.columns_b, "b_")
    for group in options.groups:
        group_rates(analysis, None, group)


def _remarks(analysis: Analysis, decision: Decision, queued: int) -> list[str]:
    linkage, draws = decision.linkage, decision.draws
    false, doubt = percent(linkage.expected_false_match_rate), analysis.doubt and f" ({analysis.doubt})"
    remarks = [
        f"Links: {len(linkage.links):,}, with an expected {false} false{doubt}, by the model's own estimate.",
        f"Pairs still undecided: {len(linkage.undecided):,}.",
    ]
    if any(ROW_IDS in table.columns.column_names for table in (analysis.a, analysis.b)):
        remarks.append("Those are counted by person. The tables have a line for each of a person's rows.")
    if analysis.doubt:
        remarks.append("The pairs behind the failed checks are in the table of suspects.")
    if queued:
        remarks.append(f"Added to the review queue: {queued:,}.")
    if draws and draws.stale:
        remarks.append(f"The posterior draws are stale, since {draws.stale}, and decided no link.")
    if draws and decision.from_draws and not draws.population.convergence.settled:
        remarks.append("The sampler's chains had not settled; run it again with more sweeps.")
    return [*remarks, *analysis.answers.losses]
