"""Adding a delivery to a project with its saved model, and undoing that."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.blocking.delivered import DeliveredPairs
from engine.compare.comparisons import Comparisons
from engine.compare.housemates import best_pairs, housemates_tally
from engine.compare.merging import with_tally, without
from engine.compare.saved_levels import tally_candidates, with_rows
from engine.decide.linkage import DecidedPairs
from engine.errors import PairdeskError
from engine.model.rescoring import possible, rescore
from engine.pipeline.linking.rules import set_rules
from engine.pipeline.linking.saved_model import (
    SavedModel,
    check_can_score,
    columns_of,
    model_input,
    saved_model,
)
from engine.pipeline.project.analysis import Analysis, load_analysis, read_answers, with_latest_labels
from engine.pipeline.project.saving import commit, save_parts
from engine.pipeline.project.versions import Tables
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.clean.standardise import standard_values, standardise
from engine.records.deliveries import Delivered, deliver, laid_out_as, strangers
from engine.records.frequencies import as_fitted, of_rows
from engine.records.read.files import for_another_file, read_records
from engine.records.sources import source_names
from engine.records.table import EncodedRecords, RecordTable
from engine.records.tracing import Version
from engine.store.delivery import Delivery as Delivery
from engine.store.fitted_on import save_fitted_on
from engine.threads import attended

_FEW_STRANGERS = (
    10  # corrections beyond recognition that may be meant; if more, and most, the ids were reused
)


_DISPLACED = 0.1  # links lost for each new record; newcomers who are new people displace far fewer


class SourceInDoubt(PairdeskError):
    """The file's columns fit several of the project's sources."""

    def __init__(self, file: str, sources: Sequence[str]) -> None:
        super().__init__(f"The columns of {file} fit more than one source: {', '.join(sources)}.")
        self.sources = tuple(sources)


def add_delivery(
    analysis: Analysis, path: Path, source: str | None = None, progress: Progress = silent
) -> Analysis:
    """Only the new and corrected records are compared. The delivery is the last of `state.deliveries`."""
    before = with_latest_labels(analysis)
    check_can_score(before)
    at, file = _read(before, path, source, progress)
    side, name = 0 if before.deduplicating else at, source_names(before.a, before.b)[at]
    table, spec = (before.a, before.b)[side], before.spec
    laid_out = laid_out_as(table, file, name)
    _check_values(before, laid_out, side)
    delivered = deliver(table, laid_out)
    warnings = _about_corrections(before, side, delivered, file.name)
    a, b = (delivered.records if one is table else one for one in (before.a, before.b))
    records = standardise(a, None if before.deduplicating else b, spec.fields, progress)
    earlier = of_rows(records, slice(len(before.a)), None if before.deduplicating else slice(len(before.b)))
    model = saved_model(before, None if len(delivered.corrected) else earlier, progress)
    records = as_fitted(records, model.fitted_on.frequencies)
    pairs, was_at, disturbed = _compare(before, model, records, (a, b), side, delivered, progress)
    answers = read_answers(before.project, a, b, pairs, spec.cardinality)
    data = model_input(spec, (a, b), pairs, answers.labels)
    scores = attended(
        "Scoring the pairs", progress, rescore, model.fit, data, before.scores, was_at, disturbed
    )
    warnings += model.drift(records, pairs, scores, at, side, delivered.rows, file.name)
    state = msgspec.structs.replace(
        before.state,
        fitted_on=before.state.fitted_on or save_fitted_on(before.project, model.fitted_on),
        blocking_loss=model.blocking_loss(scores),
        kept=(),
    )
    after = save_parts(before.project, state, (a, b), pairs, (model.fit, scores), answers, progress)
    gained, lost, doubts = _changes(before, after)
    if lost > _FEW_STRANGERS + len(delivered.corrected) + _DISPLACED * len(delivered.new):
        warnings += (
            f"{file.name} undid {counted(lost, 'link')}: its new records compete with earlier ones. If "
            "they are the same people, undo it, and deliver them under their earlier ids.",
        )
    delivery = Delivery(
        file=file.name,
        fingerprint=file.fingerprint,
        source=name,
        new=len(delivered.new),
        corrected=len(delivered.corrected),
        unchanged=delivered.unchanged,
        links_gained=gained,
        links_lost=lost,
        to_review=doubts,
        revision_before=before.state.revision,
        added_at=datetime.now(UTC).isoformat(timespec="seconds"),
        notes=file.notes + _unused_columns(file, columns_of((a, b), at)),
        warnings=warnings,
    )
    return commit(
        replace(after, state=msgspec.structs.replace(after.state, deliveries=(*state.deliveries, delivery)))
    )


def undo_delivery(analysis: Analysis, progress: Progress = silent) -> Analysis:
    """Go back to the records and the fit before the last delivery. Labels, rules and cutoffs stay."""
    state = analysis.state
    if not state.deliveries:
        raise PairdeskError("This project has no delivery to undo.")
    earlier = analysis.project.state_at(state.deliveries[-1].revision_before)
    if state.cutoffs_chosen and earlier.spec.model.name == state.spec.model.name:
        earlier = msgspec.structs.replace(earlier, cutoffs=state.cutoffs, cutoffs_chosen=True)
    lost = ("The fit is again the one from before that delivery.",) * (not state.unfitted_deliveries)
    restored = load_analysis(
        analysis.project, msgspec.structs.replace(earlier, revision=state.revision, kept=lost), progress
    )
    return (
        commit(restored)
        if restored.spec.rules == state.spec.rules
        else set_rules(restored, state.spec.rules, progress)
    )


def _read(analysis: Analysis, path: Path, source: str | None, progress: Progress) -> tuple[int, RecordTable]:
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
        try:
            file = read(msgspec.structs.replace(settings, id_column=settings.id_column or ""))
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


def _about_corrections(analysis: Analysis, side: int, delivered: Delivered, file: str) -> tuple[str, ...]:
    if not len(delivered.rows):
        raise PairdeskError(f"Every record of {file} is in the project already, just as it is there.")
    count = strangers(Version.of((analysis.a, analysis.b)[side], analysis.spec.fields, side), delivered)
    if count > _FEW_STRANGERS and 2 * count > len(delivered.corrected) + delivered.unchanged:
        raise PairdeskError(
            f"{count:,} ids of {file} are in the project already, for other people. A known id corrects its "
            "record, so these would replace them. Give the new records ids of their own."
        )
    changed = (
        f"{file} changes {counted(count, 'record')} beyond recognition. Any labels on those are set aside."
    )
    return (changed,) if count else ()


def _unused_columns(file: RecordTable, known: Sequence[str]) -> tuple[str, ...]:
    extra = [name for name in file.columns.column_names if name not in file.spelling_of(known)]
    return (
        (f"Columns that the source does not have, and that were left out: {', '.join(extra)}.",)
        if extra
        else ()
    )


def _compare(
    before: Analysis,
    model: SavedModel,
    records: EncodedRecords,
    tables: Tables,
    side: int,
    delivered: Delivered,
    progress: Progress,
) -> tuple[Comparisons, Ints, tuple[Ints, Ints]]:
    """All the pairs; each one's place among the earlier ones, or -1; and the rows with changed pairs."""
    old, rows, passes = before.comparisons, delivered.rows, model.spec.passes
    ends = (old.a, old.b) if old.deduplicating else ((old.a, old.b)[side],)
    gone = np.any([np.isin(end, delivered.corrected, kind="table") for end in ends], axis=0)
    share = len(ends) * len(delivered.corrected) / len((before.a, before.b)[side])
    known = with_rows(
        without(old, gone, min(share, 1)) if len(delivered.corrected) else old, records, side, rows
    )
    found, keep_all = (
        DeliveredPairs.of(records, passes, side, rows, progress),
        not before.family.allows_pruning,
    )
    pairs = with_tally(
        known, tally_candidates(known, records, found.candidates, found.pairs, keep_all, progress)
    )
    own = (rows[:0], rows) if side else (rows, rows[:0])
    if (households := model.households(tables, records)) is not None:
        is_new = tuple(np.isin(np.arange(len(table)), some) for table, some in zip(tables, own, strict=True))
        best = best_pairs(pairs, households)
        housemates = housemates_tally(
            pairs, records, passes, households, best, progress, (is_new[0], is_new[1])
        )
        pairs = replace(with_tally(pairs, housemates), households=households)
    was_at = np.full(len(pairs), -1)
    was_at[pairs.find(known.a, known.b)] = np.flatnonzero(~gone)
    bereft = gone & possible(before.fit, before.scores)
    return pairs, was_at, (np.append(own[0], old.a[bereft]), np.append(own[1], old.b[bereft]))


def _changes(before: Analysis, after: Analysis) -> tuple[int, int, int]:
    """Links gained and lost, and pairs newly in doubt. A delivery moves no record to another row."""

    def keys(pairs: DecidedPairs) -> Ints:
        return pairs.a.astype(np.int64) * len(after.b) + pairs.b

    def beyond(some: DecidedPairs, others: DecidedPairs) -> int:
        return len(some) - len(np.intersect1d(keys(some), keys(others), assume_unique=True))

    old, new = (one.ranking.linkage(one.cutoffs) for one in (before, after))
    return beyond(new.links, old.links), beyond(old.links, new.links), beyond(new.undecided, old.undecided)
