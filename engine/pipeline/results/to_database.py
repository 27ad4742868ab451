"""Sending the links back to where the data lives."""

import pyarrow as pa

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.decision import decide
from engine.pipeline.results.export import ExportOptions, check_evidence, pair_tables
from engine.plural import counted
from engine.progress import Progress, silent
from engine.spec.origins import DatabaseTable


def export_links(
    analysis: Analysis, to: DatabaseTable, options: ExportOptions, progress: Progress = silent
) -> str:
    """The table that an export calls `links`. Gives a sentence on what was written."""
    check_evidence(analysis, options.evidence)
    decision = decide(analysis, options.rule, progress)
    links = next(pair_tables(analysis, decision, options.columns_a, options.columns_b, options.evidence))[1]
    write_links(analysis, links, to, options.overwrite, progress)
    left = counted(len(decision.linkage.undecided), "undecided pair")
    return f"Wrote {counted(len(links), 'link')} to the table {to.name}, leaving out {left}."


def write_links(
    analysis: Analysis, links: pa.Table, to: DatabaseTable, overwrite: bool, progress: Progress = silent
) -> None:
    from engine.export.database import write_to_database  # it loads SQLAlchemy

    read = [(one.name, one.source) for one in (analysis.a, analysis.b)]
    read += [(one.file, one.read) for one in analysis.a.stacked]
    tables = {name.rpartition(".")[2].casefold() for name, source in read if source.format == "database"}
    if to.name.rpartition(".")[2].casefold() in tables:
        raise PairdeskError(f'Records were read from "{to.name}". Give the table of links another name.')
    write_to_database(links, to, overwrite, progress)
