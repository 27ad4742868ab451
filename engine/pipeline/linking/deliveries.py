"""Adding a delivery to a project with its saved model, and undoing that."""

import msgspec

from engine.errors import PairdeskError
from engine.pipeline.linking.delivered import SourceInDoubt as SourceInDoubt
from engine.pipeline.linking.request import plan_delivery
from engine.pipeline.linking.rules import set_rules
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import Analysis, load_analysis
from engine.pipeline.project.saving import commit
from engine.progress import Progress, silent
from engine.spec.origins import Origin
from engine.store.delivery import Delivery as Delivery


def add_delivery(
    analysis: Analysis,
    path: Origin,
    source: str | None = None,
    progress: Progress = silent,
    encoding: str | None = None,
) -> Analysis:
    """Only the new and corrected records are compared. The delivery is the last of `state.deliveries`."""
    return run(plan_delivery(analysis, path, source, encoding, progress), progress)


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
