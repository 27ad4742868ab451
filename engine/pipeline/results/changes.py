"""The links gained and lost between two of a project's fits, cutoffs or exports."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints, among
from engine.decide.linkage import DecidedPairs
from engine.decide.rules import RULE_TITLES
from engine.export.differences import export_differences as export_differences
from engine.export.tables import write_table as write_table
from engine.pipeline.project.analysis import Analysis, load_analysis
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.lineage import key_of
from engine.pipeline.results.decision import Decision
from engine.pipeline.results.links import LinkList
from engine.records.sources import origins
from engine.records.table import NO_ROW, RecordTable
from engine.review.events import records_key
from engine.store.exports import Files, export_serials, load_export, load_heading
from engine.store.project import State


@dataclass(frozen=True)
class Moment:
    """Something that has links: the project now, a past export, or a past fit at its cutoffs."""

    kind: Literal["now", "export", "revision"]
    serial: int = 0


NOW = Moment("now")


@dataclass(frozen=True)
class PastMoment:
    moment: Moment
    saved_at: str  # ISO 8601, UTC
    title: str
    upper: float | None = None  # a revision's cutoff


@dataclass(frozen=True, eq=False)
class _Links:
    files: Files
    tables: tuple[RecordTable, RecordTable]
    ends: Ints  # (2, links) places among the first file's records and then the second's
    weight: Floats

    @property
    def key(self) -> str:
        return records_key(*self.files.names)


def past_moments(analysis: Analysis) -> list[PastMoment]:
    """The exports, and then each change of fit or upper cutoff; the newest first."""
    project = analysis.project
    titles = {str(name): title for name, title in RULE_TITLES.items()}
    exports = [
        PastMoment(Moment("export", one.serial), one.saved_at, f"Export {one.serial} ({titles[one.rule]})")
        for one in (load_heading(project, serial) for serial in export_serials(project))
    ]
    fits: dict[str, int] = {}
    revisions, last = [], None
    for state in project.history():
        fit = fits.setdefault(state.fit, len(fits) + 1)
        if last is None or _linking(last) != _linking(state):
            delivered = last is not None and len(state.deliveries) > len(last.deliveries)
            title = f"Delivery of {state.deliveries[-1].file}" if delivered else f"Fit {fit}"
            revisions.append(
                PastMoment(Moment("revision", state.revision), state.saved_at, title, state.cutoffs.upper)
            )
        last = state
    return exports[::-1] + revisions[::-1]


def link_changes(analysis: Analysis, decision: Decision, old: Moment, new: Moment) -> LinkList:
    """The links gained, then those lost. A past fit is applied with today's labels.

    Records are followed as entity numbers follow them, so neither a moved row nor a reused id misleads.
    """
    before, after = (_links(analysis, decision, moment) for moment in (old, new))
    size, lineages = _size(after), lineages_of(analysis)
    was, now = _keys(lineages.follow(before.key, after.key, before.ends), size), _keys(after.ends, size)
    parts = (after, ~among(now, was), "gained"), (before, ~among(was, now), "lost")
    tables, ends = [], []
    for links, changed, word in parts:
        own = _Links(links.files, links.tables, links.ends[:, changed], links.weight[changed])
        first, second = (origins(*own.tables).take(places) for places in own.ends)
        columns = {
            "change": pa.repeat(word, len(first)),
            "id_a": first["id"],
            "id_b": second["id"],
            "weight": pa.array(own.weight.astype(np.float64).round(4), from_pandas=True),
            "source_a": first["source"],
            "source_b": second["source"],
        }
        tables.append(pa.table(columns))
        ends.append(lineages.follow(own.key, key_of(analysis.state), own.ends))
    a, b = np.sort(np.hstack(ends), axis=0)
    offset = 0 if analysis.deduplicating else len(analysis.a)
    still_a_pair = (a != NO_ROW) & (analysis.deduplicating | ((a < offset) & (b >= offset)))
    a, b = np.where(still_a_pair, [a, b - offset], NO_ROW)
    return LinkList(analysis, pa.concat_tables(tables), a, b)


def _linking(state: State) -> tuple[object, ...]:
    return state.fit, state.cutoffs.upper, state.spec


def _links(analysis: Analysis, decision: Decision, moment: Moment) -> _Links:
    project = analysis.project
    if moment.kind == "export":
        past = load_export(project, moment.serial)
        files = past.heading.files
        return _placed(files, project.load_files(*files.names), past.a, past.b, past.weight)
    links: DecidedPairs = decision.linkage.links
    if moment.kind == "revision":
        state = project.state_at(moment.serial)
        if (state.fit, state.spec) != (analysis.state.fit, analysis.spec):
            analysis = load_analysis(project, state)
        links = analysis.ranking.linkage(state.cutoffs).links
    return _placed(Files.of(analysis.state), (analysis.a, analysis.b), links.a, links.b, links.weight)


def _placed(
    files: Files, tables: tuple[RecordTable, RecordTable], a: Ints, b: Ints, weight: Floats
) -> _Links:
    offset = 0 if files.records_b is None else len(tables[0])
    return _Links(files, tables, np.array([a, b + offset], np.int64), weight)


def _size(links: _Links) -> int:
    return sum(map(len, links.tables))


def _keys(ends: Ints, size: int) -> Ints:
    """Negative for a link with a record that is not there."""
    return ends.min(axis=0) * size + ends.max(axis=0)
