"""Linking: read, standardise, block, compare and fit, then save the project."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from engine.arrays import Floats, Ints
from engine.checks.look_alikes import LookAlikes, find_look_alikes
from engine.compare.candidates import check_fields, compare
from engine.compare.comparisons import Comparisons
from engine.compare.pair_list import PairList, imported_scores
from engine.compare.scales import check_comparators
from engine.decide.blocking_loss import blocking_loss
from engine.decide.cutoffs import default_cutoffs
from engine.errors import PairdeskError
from engine.model.families import family_named, family_of
from engine.model.pruning import KEPT_WHOLE, prune
from engine.pipeline.linking.fitting import fit_spec
from engine.pipeline.linking.households import with_households, with_proposal
from engine.pipeline.linking.passes import propose_passes
from engine.pipeline.project.analysis import Analysis, assemble, read_answers
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.saving import commit
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.records.propose.notices import unused_column_warnings
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.records.table import RecordTable
from engine.review.events import Label
from engine.spec.linkage import Spec, check_spec
from engine.store.level_cache import FolderLevelCache
from engine.store.project import Project, State, writing
from engine.store.runs import save_fit, save_look_alikes, save_run
from engine.threads import together


def link_files(
    path_a: Path, path_b: Path | None, spec: Spec, folder: Path, progress: Progress = silent
) -> Analysis:
    Project(folder).check_can_hold_project()
    check_comparators(spec.fields)
    a, b = together(
        "Reading the records",
        progress,
        lambda: read_records(path_a, spec.a),
        lambda: None if path_b is None else read_records(path_b, spec.b),
    )
    return link(a, b, spec, folder, progress)


def link(
    a: RecordTable,
    b: RecordTable | None,
    spec: Spec,
    folder: Path,
    progress: Progress = silent,
    revision: int | None = None,
) -> Analysis:
    """Link two files, or find the duplicates in one, proposing whatever the spec leaves empty.

    An existing project keeps its labels and history. `revision` is the one that the analyst was looking at.
    """
    project = Project(folder)
    revision = check_target(project, a, b) if revision is None else min(revision, check_target(project, a, b))
    check_spec(spec)
    if not spec.fields:
        spec = with_proposal(spec, suggest_fields(a, b, progress, spec.households))
        check_spec(spec)
    check_fields(spec.fields)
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
    with writing(folder):
        comparisons = compare(
            records,
            spec.passes,
            seed=spec.seed,
            keep_all=not family_named(spec.model.name).allows_pruning,
            search=True,
            cache=FolderLevelCache(folder),
            progress=progress,
        )
    comparisons, unused = with_households(comparisons, a, b, records, spec, progress)
    warnings += unused
    del records  # the fit needs the memory
    return link_compared(project, revision, a, b, spec, comparisons, progress, warnings, look_alikes)


def check_target(project: Project, a: RecordTable, b: RecordTable | None) -> int:
    """Refuse a folder whose labels would change their meaning; give the revision that is being replaced."""
    project.check_can_hold_project()
    if not project.exists():
        return 0
    state = project.state()
    if (state.records_b is None) != (b is None) and read_ledger(project.folder, b is not None).live(Label):
        raise PairdeskError(
            f"The labels in {project.folder} are for another number of files. Use a new folder."
        )
    return state.revision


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
    project = Project(folder)
    revision = check_target(project, a, b)
    check_spec(spec)
    check_comparators(spec.fields)
    pairs = imported_scores(*rows, log_odds, len(a), None if b is None else len(b))
    return link_compared(project, revision, a, b, spec, pairs, progress)


def link_compared(
    project: Project,
    revision: int,
    a: RecordTable,
    b: RecordTable | None,
    spec: Spec,
    pairs: PairList,
    progress: Progress = silent,
    warnings: tuple[str, ...] = (),
    look_alikes: LookAlikes | None = None,
) -> Analysis:
    """Fit the model to pairs, wherever they were compared or scored, and save the project."""
    project.create()
    answers = read_answers(project, a, b or a, pairs, spec.cardinality)
    fit, scores = fit_spec(a, b or a, pairs, answers.labels, spec, None, progress)
    loss = blocking_loss(pairs, scores, spec, progress)
    if family_of(fit).allows_pruning and isinstance(pairs, Comparisons) and len(pairs) > KEPT_WHOLE:
        pairs, scores, labels = prune(pairs, scores, answers.labels)
        answers = replace(answers, labels=labels)
    unsaved = State(
        revision, spec, "", None, "", "", default_cutoffs(scores), file_warnings=warnings, blocking_loss=loss
    )
    if look_alikes is not None:
        unsaved = msgspec.structs.replace(unsaved, look_alikes=save_look_alikes(project, look_alikes))

    def save() -> State:
        run = save_run(project, pairs)
        return msgspec.structs.replace(
            unsaved,
            records_a=project.save_records(a),
            records_b=None if b is None else project.save_records(b),
            run=run,
            fit=save_fit(project, run, fit, scores),
        )

    state, analysis = together(
        "Saving the project",
        progress,
        save,
        lambda: assemble(project, unsaved, (a, b or a), pairs, (fit, scores), answers),
    )
    return commit(replace(analysis, state=state))
