"""Linking: read, standardise, block, compare and fit, then save the project."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from engine.arrays import Floats, Ints
from engine.checks.look_alikes import LookAlikes, find_look_alikes
from engine.compare.candidates import check_fields, compare
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList, imported_scores
from engine.compare.scales import check_comparators
from engine.compare.similarities import RecordValues
from engine.decide.blocking_loss import blocking_loss
from engine.decide.cutoffs import default_cutoffs
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.model.diagnostics import fit_warnings
from engine.model.families import family_named
from engine.model.family import ModelInput
from engine.model.fit import Fit, Scores
from engine.model.train import train_and_prune, train_on
from engine.model.winkler.regions import region_codes
from engine.pipeline.linking.households import with_households, with_proposal
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.passes import propose_passes
from engine.pipeline.linking.sources import Files, read_files, with_source_files
from engine.pipeline.project.analysis import Analysis, Answers, read_answers
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.rule_books import barred_pairs
from engine.pipeline.project.saving import commit, save_parts
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.records.propose.across_sources import propose_fields, with_new_sources
from engine.records.propose.notices import unused_column_warnings
from engine.records.sources import default_names
from engine.records.table import RecordTable
from engine.review.events import Label
from engine.spec.files import Source
from engine.spec.linkage import Spec, check_spec
from engine.store.level_cache import FolderLevelCache
from engine.store.project import Project, State, writing
from engine.store.runs import save_look_alikes
from engine.threads import together
from engine.workers import Workers


def link_files(
    path_a: Path, path_b: Path | None, spec: Spec, folder: Path, progress: Progress = silent
) -> Analysis:
    paths = [path_a] if path_b is None else [path_a, path_b]
    return link_paths(paths, spec, Keeping.of(Project(folder), progress), progress)


def link_paths(
    paths: Sequence[Path],
    spec: Spec,
    keeping: Keeping,
    progress: Progress = silent,
    *,
    duplicates: Collection[str] = (),
    is_kept: bool = False,
) -> Analysis:
    """Link any number of files. A spec that `is_kept` from the project gives way where they do not fit it."""
    check_comparators(spec.fields)
    known = [source.name for source in spec.sources] or default_names(paths)[:2]
    spec = with_source_files(spec, paths, duplicates)
    try:
        a, b = read_files(paths, spec, keeping.project, progress)
    except PairdeskError as error:
        if (
            is_kept
            and keeping.earlier
            and {spec.a, spec.b, *(one.read for one in spec.sources)} != {Source()}
        ):
            raise PairdeskError(
                f"{error} It was read as the project's set-up says; --fresh starts anew."
            ) from error
        raise
    if new := [source.name for source in spec.sources if spec.fields and source.name not in known]:
        spec = msgspec.structs.replace(spec, fields=with_new_sources(a, spec.fields, new, progress))
    if is_kept:
        spec = keeping.fitted_to(spec, a, b)
    return _link((a, b), spec, keeping, progress)


def link(
    a: RecordTable,
    b: RecordTable | None,
    spec: Spec,
    folder: Path,
    progress: Progress = silent,
    revision: int | None = None,
) -> Analysis:
    """Link two tables, or find the duplicates in one, proposing whatever the spec leaves empty.

    An existing project keeps its labels and history. `revision` is the one that the analyst was looking at.
    """
    return _link((a, b), spec, Keeping.of(Project(folder), progress), progress, revision)


def _link(
    files: Files, spec: Spec, keeping: Keeping, progress: Progress, revision: int | None = None
) -> Analysis:
    project = keeping.project
    check_target(project, *files)
    a, b = keeping.with_deliveries(*files)
    check_spec(spec)
    proposed = tuple(part for part in ("fields", "passes") if not getattr(spec, part))
    if not spec.fields:
        spec = with_proposal(spec, propose_fields(a, b, progress, spec.households))
    check_fields(spec.fields)
    spec = keeping.with_rules(spec, a, b)
    check_spec(spec)
    records = standardise(a, b, spec.fields, progress)
    if not spec.passes:
        spec = msgspec.structs.replace(
            spec, passes=propose_passes(records, seed=spec.seed, progress=progress)
        )
    warnings, look_alikes = together(
        "Checking the records",
        progress,
        partial(duplicate_warnings, records, spec.cardinality, (a.name, (b or a).name)),
        partial(find_look_alikes, records),
    )
    warnings += unused_column_warnings(a, b, spec.fields, spec.households)
    project.create()
    with writing(project.folder):
        comparisons = compare(
            records,
            spec.passes,
            seed=spec.seed,
            keep_all=not family_named(spec.model.name).allows_pruning,
            search=True,
            cache=FolderLevelCache(project.folder) if keeping.earlier else None,  # most are linked only once
            progress=progress,
        )
    comparisons, unused = with_households(comparisons, a, b, records, spec, progress)
    del records  # the fit needs the memory
    unfitted = new_state(keeping, spec, warnings + unused, look_alikes, revision)
    return link_compared(
        keeping, msgspec.structs.replace(unfitted, proposed=proposed), (a, b), comparisons, progress
    )


def check_target(project: Project, a: RecordTable, b: RecordTable | None) -> None:
    """Refuse a folder whose labels would change their meaning."""
    if not project.exists() or a.stacked:
        return
    was_one_table = project.state().records_b is None
    if was_one_table != (b is None) and read_ledger(project.folder, was_one_table).live(Label):
        raise PairdeskError(
            f"The labels in {project.folder} are for another number of files. Use a new folder."
        )


def new_state(
    keeping: Keeping,
    spec: Spec,
    warnings: tuple[str, ...] = (),
    look_alikes: LookAlikes | None = None,
    revision: int | None = None,
) -> State:
    """A state that still lacks its records, run, fit and cutoffs."""
    keeping.project.create()
    return State(
        keeping.revision if revision is None else min(revision, keeping.revision),
        spec, "", None, "", "", Cutoffs(0, 0),
        file_warnings=warnings,
        look_alikes=None if look_alikes is None else save_look_alikes(keeping.project, look_alikes),
    )  # fmt: skip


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
    keeping = Keeping.of(Project(folder), progress)
    check_target(keeping.project, a, b)
    check_spec(spec)
    check_comparators(spec.fields)
    pairs = imported_scores(*rows, log_odds, len(a), None if b is None else len(b))
    return link_compared(keeping, new_state(keeping, keeping.with_rules(spec, a, b)), (a, b), pairs, progress)


def link_compared(
    keeping: Keeping, state: State, files: Files, pairs: PairList, progress: Progress = silent
) -> Analysis:
    """Fit the model to pairs that were compared here or scored by another tool, and save the project."""
    tables = files[0], files[1] or files[0]
    state, pairs, fitted, answers = fit_compared(keeping, state, files, pairs, Workers(progress))
    return commit(save_parts(keeping.project, state, tables, pairs, fitted, answers, progress))


def fit_compared(
    keeping: Keeping, state: State, files: Files, pairs: PairList, workers: Workers
) -> tuple[State, PairList, tuple[Fit, Scores], Answers]:
    """What there is to save. A large linkage's pairs are pruned."""
    spec, tables = state.spec, (files[0], files[1] or files[0])
    answers = read_answers(keeping.project, *tables, pairs, spec.cardinality)
    data, fit, scores = train_and_prune(
        _model_input(*tables, pairs, answers.labels, spec, workers), spec.model
    )
    loss = blocking_loss(data.pairs, scores, spec, workers.progress)
    state = msgspec.structs.replace(state, cutoffs=default_cutoffs(scores), blocking_loss=loss)
    fitted = _with_warnings(data.pairs, fit, scores, spec), scores
    return keeping.state(state, *files), data.pairs, fitted, replace(answers, labels=data.labels)


def fit_spec(
    a: RecordTable,
    b: RecordTable,
    pairs: PairList,
    labels: Labels,
    spec: Spec,
    earlier: Fit,
    progress: Progress,
) -> tuple[Fit, Scores]:
    fit, scores = train_on(_model_input(a, b, pairs, labels, spec, Workers(progress)), spec.model, earlier)
    return _with_warnings(pairs, fit, scores, spec), scores


def _model_input(
    a: RecordTable, b: RecordTable, pairs: PairList, labels: Labels, spec: Spec, workers: Workers
) -> ModelInput:
    regions = None if spec.model.region is None else region_codes(a, spec.model.region)
    values, barred = RecordValues(a, b, spec.fields), barred_pairs(spec, a, b, pairs)
    return ModelInput(pairs, spec.cardinality, labels, regions, values, barred, workers)


def _with_warnings(pairs: PairList, fit: Fit, scores: Scores, spec: Spec) -> Fit:
    return msgspec.structs.replace(fit, warnings=(*fit.warnings, *fit_warnings(pairs, fit, scores, spec)))
