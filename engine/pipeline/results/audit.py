"""Writing the audit trail of the linkage that the cutoffs give."""

from pathlib import Path

import numpy as np

from engine.export.audit import bands_table, events_table, links_table
from engine.export.tables import TableFormat, check_rows, write_table
from engine.pipeline.project.analysis import Analysis, ledger_of, with_latest_labels
from engine.progress import Progress, silent
from engine.review.acceptance import band_tests
from engine.review.events import Note
from engine.review.ids import pair_keys
from engine.store.erasures import load_erasures

AUDIT_TABLES = ("audit_links", "audit_events", "audit_bands")


def audit_paths(folder: Path, kind: TableFormat) -> list[Path]:
    return [folder / f"{name}.{kind}" for name in AUDIT_TABLES]


def export_audit(
    analysis: Analysis, folder: Path, kind: TableFormat = "csv", progress: Progress = silent
) -> int:
    """Replaces the files of `audit_paths`, and counts the links."""
    progress("Gathering the audit trail", None)
    analysis = with_latest_labels(analysis)
    ledger = ledger_of(analysis)
    links, bands = analysis.ranking.linkage(analysis.cutoffs).links, band_tests(ledger)
    touched = [*ledger.pairs(), *((note.id_a, note.id_b) for note in ledger.live(Note))]
    keys = pair_keys(analysis.a, analysis.b, touched, analysis.deduplicating)
    labelled = np.flatnonzero(np.isin(links.a.astype(np.int64) * len(analysis.b) + links.b, keys))
    tables = [
        links_table(links, (analysis.a.ids, analysis.b.ids), ledger, analysis.state, bands, labelled.tolist())
    ]
    progress("Gathering the audit trail", None)
    tables += [events_table(ledger, load_erasures(analysis.project.folder)), bands_table(bands)]
    files = list(zip(tables, audit_paths(folder, kind), strict=True))
    for table, path in files:
        check_rows(len(table), kind, path.name)
    for table, path in files:
        write_table(table, path, progress=progress, source=analysis.project.folder)
    return len(links)
