"""Saving a change to a project, which also renews the clerks' queue."""

from dataclasses import replace

import msgspec

from engine.decide.cutoffs import check_cutoffs
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.labels import vouch_for_journals
from engine.pipeline.project.queue import publish_queue
from engine.store.files import cause_in_words
from engine.store.team import begin_settings


def set_cutoffs(analysis: Analysis, cutoffs: Cutoffs) -> Analysis:
    check_cutoffs(cutoffs)
    state = msgspec.structs.replace(analysis.state, cutoffs=cutoffs, cutoffs_chosen=True)
    return commit(replace(analysis, state=state))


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
