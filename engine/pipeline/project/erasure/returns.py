"""Erased records that come back: in a file, or in answers that were given before the erasure."""

from collections.abc import Sequence

from engine.pipeline.project.erasure.traces import nothing_for
from engine.pipeline.project.lineage import Lineages
from engine.plural import counted
from engine.records.table import NO_ROW, RecordTable
from engine.review.events import Event, Label, Note, Reveal
from engine.store.erasures import id_digests, load_erasures, renamed_key
from engine.store.project import Project, records_name


def as_erased(project: Project, table: RecordTable) -> RecordTable:
    """A file that records were erased from stands for what is left of it."""
    name = renamed_key(load_erasures(project.folder), own := records_name(table))
    return project.load_records(name) if name != own and project.records_path(name).exists() else table


def about_erased_ids(project: Project, file: RecordTable, other_sources: Sequence[str]) -> tuple[str, ...]:
    """A warning, if the file has ids that were erased from any source but those, whose ids are their own."""
    erasures = load_erasures(project.folder)
    erased = {
        digest
        for one in erasures
        for source, some in one.digests.items()
        if source not in other_sources
        for digest in some
    }
    if not (erased and file.source.id_column):
        return ()
    if not (count := sum(digest in erased for digest in id_digests(erasures[0].salt, file.ids.to_pylist()))):
        return ()
    return (
        f"{file.name} brings back {counted(count, 'id that was', 'ids that were')} erased from this project. "
        "Unless that is meant, erase again, and ask for the file to be corrected where it comes from.",
    )


def without_erased(project: Project, events: Sequence[Event]) -> list[Event]:
    """Events from elsewhere, less what they say of records that have since been erased."""
    erasures, lineages, kept = load_erasures(project.folder), Lineages(project), []
    for event in events:
        key = renamed_key(erasures, event.records)
        if key != event.records and isinstance(event, Label | Note | Reveal) and lineages.has(key):
            a, b = lineages.in_hand.setdefault(key, lineages.tables(key))
            if NO_ROW in (a.rows_of([event.id_a])[0], b.rows_of([event.id_b])[0]):
                event = nothing_for(event)
        kept.append(event)
    return kept
