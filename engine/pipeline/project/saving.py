"""Saving a change to a project, which also renews the clerks' queue."""

from dataclasses import replace

import msgspec

from engine.compare.pair_list import PairList
from engine.decide.cutoffs import check_cutoffs
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.model.fit import Fit, Scores
from engine.pipeline.project.analysis import Analysis, Answers, assemble
from engine.pipeline.project.labels import vouch_for_journals
from engine.pipeline.project.queue import publish_queue
from engine.progress import Progress
from engine.records.table import RecordTable
from engine.store.files import cause_in_words
from engine.store.project import Project, State
from engine.store.runs import save_fit, save_run
from engine.store.team import begin_settings
from engine.threads import together


def set_cutoffs(analysis: Analysis, cutoffs: Cutoffs) -> Analysis:
    check_cutoffs(cutoffs)
    state = msgspec.structs.replace(analysis.state, cutoffs=cutoffs, cutoffs_chosen=True)
    return commit(replace(analysis, state=state))


def save_parts(
    project: Project,
    state: State,
    tables: tuple[RecordTable, RecordTable],
    pairs: PairList,
    fitted: tuple[Fit, Scores],
    answers: Answers,
    progress: Progress,
) -> Analysis:
    """Save the records, run and fit, and give an analysis that names them and is ready to commit."""

    saved, analysis = together(
        "Saving the project",
        progress,
        lambda: with_saved(project, state, tables, pairs, fitted),
        lambda: assemble(project, state, tables, pairs, fitted, answers),
    )
    return replace(analysis, state=saved)


def with_saved(
    project: Project,
    state: State,
    tables: tuple[RecordTable, RecordTable],
    pairs: PairList,
    fitted: tuple[Fit, Scores],
) -> State:
    """The state, naming these records, pairs and fit, which it saves."""
    run = save_run(project, pairs)
    return msgspec.structs.replace(
        state,
        records_a=project.save_records(tables[0]),
        records_b=None if pairs.deduplicating else project.save_records(tables[1]),
        run=run,
        fit=save_fit(project, run, *fitted),
    )


def commit(analysis: Analysis) -> Analysis:
    """Make the analysis the project's state, and give the clerks its queue."""
    if not analysis.state.revision:
        begin_settings(analysis.project.folder)
    committed = replace(analysis, state=analysis.project.commit(analysis.state), left_undone=())
    try:
        vouch_for_journals(analysis.project.folder)
        publish_queue(committed)
    except PairdeskError as error:  # not raised, since the caller must go on from the saved revision
        cause = cause_in_words(error.__cause__) if isinstance(error.__cause__, OSError) else str(error)
        warning = (
            f"The change was saved, but the clerks' queue could not be renewed: {cause.rstrip('.')}. "
            "The next change, or opening Review, tries again."
        )
        return replace(committed, left_undone=(warning,))
    return committed
