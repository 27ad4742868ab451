"""A delivery: its file read into a project's records, and the account of what it changed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.decide.linkage import DecidedPairs
from engine.errors import PairdeskError
from engine.pipeline.linking.saved_model import (
    columns_of,
)
from engine.pipeline.linking.sources import Files
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.changed_records import lineages_of
from engine.pipeline.project.erasure.returns import about_erased_ids
from engine.pipeline.project.lineage import key_for, key_of
from engine.plural import counted
from engine.progress import Progress
from engine.records.clean.standardise import standard_values
from engine.records.deliveries import Delivered, deliver, laid_out_as
from engine.records.read.files import for_another_file, read_records
from engine.records.sources import source_names
from engine.records.table import RecordTable
from engine.records.tokens.headings import are_tokens
from engine.spec.origins import Origin
from engine.store.delivery import Delivery

_FEW_STRANGERS = 10  # corrections beyond recognition that may be meant; if more, and most, ids were reused
_DISPLACED = 0.1  # links lost for each new record; newcomers who are new people displace far fewer


class SourceInDoubt(PairdeskError):
    """The file's columns fit several of the project's sources."""

    def __init__(self, file: str, sources: Sequence[str]) -> None:
        super().__init__(f"The columns of {file} fit more than one source: {', '.join(sources)}.")
        self.sources = tuple(sources)


@dataclass(frozen=True, eq=False)
class DeliveredFile:
    """A delivery as read, and the project's records with it."""

    file: RecordTable
    source: int  # its place among the project's sources
    side: int  # the table that holds that source
    files: Files
    new: Ints  # rows of that table
    corrected: Ints
    unchanged: int
    warnings: tuple[str, ...]

    @property
    def rows(self) -> Ints:
        return np.union1d(self.corrected, self.new)


def read_delivery(
    before: Analysis, path: Origin, source: str | None, encoding: str | None, progress: Progress
) -> DeliveredFile:
    at, file = _read(before, path, source, encoding, progress)
    side = 0 if before.deduplicating else at
    table = (before.a, before.b)[side]
    laid_out = laid_out_as(table, file, source_names(before.a, before.b)[at])
    _check_values(before, laid_out, side)
    delivered = deliver(table, laid_out)
    a, b = (delivered.records if one is table else one for one in (before.a, before.b))
    files = a, None if before.deduplicating else b
    warnings = _about_corrections(before, files, side, delivered, file.name)
    others = [name for own, name in enumerate(source_names(before.a, before.b)) if own != at]
    warnings += about_erased_ids(before.project, file, others)
    return DeliveredFile(
        file, at, side, files, delivered.new, delivered.corrected, delivered.unchanged, warnings
    )


def with_delivery(before: Analysis, after: Analysis, read: DeliveredFile, drift: tuple[str, ...]) -> Analysis:
    """`after`, with the delivery as the last of its state's."""
    file, warnings = read.file, read.warnings + drift
    gained, lost, doubts = _changes(before, after)
    if lost > _FEW_STRANGERS + len(read.corrected) + _DISPLACED * len(read.new):
        warnings += (
            f"{file.name} undid {counted(lost, 'link')}: its new records compete with earlier ones. If "
            "they are the same people, undo it, and deliver them under their earlier ids.",
        )
    delivery = Delivery(
        file=file.name,
        fingerprint=file.fingerprint,
        source=source_names(before.a, before.b)[read.source],
        new=len(read.new),
        corrected=len(read.corrected),
        unchanged=read.unchanged,
        links_gained=gained,
        links_lost=lost,
        to_review=doubts,
        revision_before=before.state.revision,
        added_at=datetime.now(UTC).isoformat(timespec="seconds"),
        notes=file.notes + _unused_columns(file, columns_of((after.a, after.b), read.source)),
        warnings=warnings,
    )
    return replace(
        after, state=msgspec.structs.replace(after.state, deliveries=(*after.state.deliveries, delivery))
    )


def _read(
    analysis: Analysis, path: Origin, source: str | None, encoding: str | None, progress: Progress
) -> tuple[int, RecordTable]:
    """The file and its source's place, which is the one whose columns it has."""
    tables, names = (analysis.a, analysis.b), source_names(analysis.a, analysis.b)
    origins = [(one.read, one.file, one.fingerprint) for one in analysis.a.stacked]
    origins = origins or [(one.source, one.name, one.fingerprint) for one in tables[: len(names)]]
    places = [at for at, name in enumerate(names) if source in (None, name, origins[at][1])]
    if not places:
        raise PairdeskError(f'There is no source "{source}". Sources: {", ".join(names)}.')
    read, fitting, refusals = cache(partial(read_records, path, progress=progress)), {}, []
    for at in places:
        settings = for_another_file(origins[at][0], path)
        settings = msgspec.structs.replace(settings, encoding=encoding or settings.encoding)
        try:
            keys = {name: getattr(settings, name) or "" for name in ("id_column", "person_column")}
            file = read(msgspec.structs.replace(settings, **keys))
            are_tokens({"the project": columns_of(tables, at), file.name: file.columns.column_names})
            file.spelling_of(columns_of(tables, at))
            fitting[at] = file
        except PairdeskError as error:
            refusals.append((names[at], str(error)))
    if not fitting:
        reasons = dict.fromkeys(reason for _, reason in refusals)
        raise PairdeskError(
            " ".join(reasons if len(reasons) == 1 else (f"As {one}: {why}" for one, why in refusals))
        )
    widest = max(len(columns_of(tables, at)) for at in fitting)
    if len(best := [at for at in fitting if len(columns_of(tables, at)) == widest]) > 1:
        raise SourceInDoubt(path.name, [names[at] for at in best])
    at, file = best[0], fitting[best[0]]
    seen = [
        origins[at][2],
        *(one.fingerprint for one in analysis.state.deliveries if one.source == names[at]),
    ]
    if file.fingerprint in seen and not file.source.id_column:
        raise PairdeskError(f"{path.name} is in the project already.")
    return at, file


def _check_values(analysis: Analysis, file: RecordTable, side: int) -> None:
    """Alone, since among a million earlier records a delivery's dates in another order would pass."""
    for field in analysis.spec.fields:
        standard_values(file, (side and field.b) or field.a, field.kind)


def _about_corrections(
    analysis: Analysis, files: Files, side: int, delivered: Delivered, file: str
) -> tuple[str, ...]:
    if not len(delivered.rows):
        raise PairdeskError(f"Every record of {file} is in the project already, just as it is there.")
    key, lineages = key_for(*files), lineages_of(analysis)
    lineages.in_hand[key] = files[0], files[1] or files[0]
    lineage = lineages.of(key) if key in lineages.versions else lineages.trace(key, analysis.spec.fields)
    before = lineages.of(key_of(analysis.state)).origin[delivered.corrected + side * len(analysis.a)]
    count = int((lineage.origin[delivered.corrected + side * len(files[0])] != before).sum())
    if count > _FEW_STRANGERS and 2 * count > len(delivered.corrected) + delivered.unchanged:
        raise PairdeskError(
            f"{count:,} ids of {file} are in the project already, for other people. A known id corrects its "
            "record, so these would replace them. Give the new records ids of their own."
        )
    count -= int(np.isin(lineage.doubts[1], before).sum())  # the project itself warns of those
    changed = f"{file} gives {counted(count, 'id')} to other people. Any labels on those are set aside."
    return (changed,) if count > 0 else ()


def _unused_columns(file: RecordTable, known: Sequence[str]) -> tuple[str, ...]:
    extra = [name for name in file.columns.column_names if name not in file.spelling_of(known)]
    return (
        (f"Columns that the source does not have, and that were left out: {', '.join(extra)}.",)
        if extra
        else ()
    )


def _changes(before: Analysis, after: Analysis) -> tuple[int, int, int]:
    """Links gained and lost, and pairs newly in doubt. A delivery moves no record to another row."""

    def keys(pairs: DecidedPairs) -> Ints:
        return pairs.a.astype(np.int64) * len(after.b) + pairs.b

    def beyond(some: DecidedPairs, others: DecidedPairs) -> int:
        return len(some) - len(np.intersect1d(keys(some), keys(others), assume_unique=True))

    old, new = (one.ranking.linkage(one.cutoffs) for one in (before, after))
    return beyond(new.links, old.links), beyond(old.links, new.links), beyond(new.undecided, old.undecided)
