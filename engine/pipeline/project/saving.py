"""Saving a change to a project, which also renews the clerks' queue."""

from dataclasses import replace

import msgspec

from engine.decide.cutoffs import check_cutoffs
from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.queue import publish_queue


def set_cutoffs(analysis: Analysis, cutoffs: Cutoffs) -> Analysis:
    check_cutoffs(cutoffs)
    state = msgspec.structs.replace(analysis.state, cutoffs=cutoffs, cutoffs_chosen=True)
    return commit(replace(analysis, state=state))


def commit(analysis: Analysis) -> Analysis:
    """Make the analysis the project's state, and give the clerks its queue."""
    committed = replace(analysis, state=analysis.project.commit(analysis.state))
    try:
        publish_queue(committed)
    except PairdeskError as error:
        cause = error.__cause__ or error
        raise PairdeskError(
            f"The change was saved, but the clerks' queue could not be renewed: {cause}"
        ) from error
    return committed
