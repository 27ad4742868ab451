"""Fitting a project's model again, and the history of its fits."""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from engine.compare.labels import Labels
from engine.decide.cutoffs import default_cutoffs
from engine.decide.design_rates import DOUBTED_BELOW, support
from engine.errors import PairdeskError
from engine.model.calibration.cross_validate import FEWEST_LABELS as FEWEST_LABELS
from engine.model.families import family_named as family_named
from engine.model.fit import Fit, Scores
from engine.pipeline.linking.renewal import fit_again
from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import Analysis, assemble, latest_answers, load_analysis
from engine.pipeline.project.backlog import backlog
from engine.pipeline.project.saving import commit
from engine.progress import Progress, silent
from engine.spec.model import ModelSpec
from engine.store.integrity import is_set_aside
from engine.store.runs import load_fit, save_fit
from engine.threads import together

_NOTABLE_WEIGHT_CHANGE = 0.1


def try_model(analysis: Analysis, model: ModelSpec, progress: Progress = silent) -> tuple[Fit, Scores]:
    """Fit without saving anything."""
    return fit_again(analysis, analysis.labels, msgspec.structs.replace(analysis.spec, model=model), progress)


def refit(analysis: Analysis, model: ModelSpec, progress: Progress = silent) -> Analysis:
    """Fit with every label so far, and make the result the project's."""
    spec = msgspec.structs.replace(analysis.spec, model=model)
    if analysis.state.fitted_on is not None:  # the records are new to the model, and so are their frequencies
        spec = msgspec.structs.replace(
            spec, passes=() if "passes" in analysis.state.proposed else spec.passes
        )
        tables = (analysis.a,) if analysis.deduplicating else (analysis.a, analysis.b)
        plan = plan_link(tables, spec, analysis.project.folder, progress, revision=analysis.state.revision)
        return run(plan, progress)
    answers = latest_answers(analysis)
    fit, scores = fit_again(analysis, answers.labels, spec, progress)
    project, state = analysis.project, analysis.state
    # Weights from another kind of model are on another scale, so cutoffs chosen for this one mean nothing.
    chosen = state.cutoffs_chosen and model.name == analysis.spec.model.name
    state = msgspec.structs.replace(
        state,
        spec=spec,
        cutoffs=state.cutoffs if chosen else default_cutoffs(scores),
        cutoffs_chosen=chosen,
    )
    fit_id, refitted = together(
        "Saving the fit",
        progress,
        lambda: save_fit(project, state.run, fit, scores),
        lambda: assemble(project, state, (analysis.a, analysis.b), analysis.pairs, (fit, scores), answers),
    )
    return commit(replace(refitted, state=msgspec.structs.replace(state, fit=fit_id)))


@dataclass(frozen=True)
class PastFit:
    fit_id: str
    saved_at: str  # ISO 8601, UTC
    fit: Fit
    moved: tuple[str, ...]  # since the fit before it
    current: bool


def fit_history(analysis: Analysis) -> list[PastFit]:
    """Every distinct fit, oldest first."""
    history: dict[str, PastFit] = {}
    before = None
    for state in analysis.project.history():
        if is_set_aside(analysis.project.folder, Path("fits", state.fit)):
            continue
        if state.fit not in history:
            fit = load_fit(analysis.project, state.fit)
            moved = ("The first fit.",) if before is None else parameter_changes(before, fit)
            history[state.fit] = PastFit(
                state.fit, state.saved_at, fit, moved, state.fit == analysis.state.fit
            )
        before = history[state.fit].fit
    return list(history.values())


def restore_fit(analysis: Analysis, fit_id: str, progress: Progress = silent) -> Analysis:
    """Go back to a fit, with the set-up and cutoffs that it last had. Every label stays."""
    states = [state for state in analysis.project.history() if state.fit == fit_id]
    if not states:
        raise PairdeskError(f"This project has no fit {fit_id}.")
    state = msgspec.structs.replace(states[-1], revision=analysis.state.revision)
    return commit(load_analysis(analysis.project, state, progress))


def parameter_changes(before: Fit, after: Fit) -> tuple[str, ...]:
    changes = []
    if before.model.name != after.model.name:
        changes.append(f"The model changed from {before.model.name} to {after.model.name}.")
    earlier = {field.name: field.weights for field in before.fields}
    if list(earlier) != [field.name for field in after.fields]:
        changes.append("The fields changed.")
    shifts = [
        (abs(field.weights[level] - earlier[field.name][level]), field, level, word)
        for field in after.fields
        if field.name in earlier
        for level, word in ((-1, "Agreement"), (1, "Disagreement"))
    ]
    for shift, field, level, word in sorted(shifts, key=lambda one: -one[0])[:2]:
        if shift >= _NOTABLE_WEIGHT_CHANGE:
            old, new = earlier[field.name][level], field.weights[level]
            changes.append(f"{word} on {field.name} weighs {new:+.1f}, from {old:+.1f}.")
    return tuple(changes) or ("The fields' weights barely moved.",)


def what_moved(before: Analysis, after: Analysis) -> tuple[str, ...]:
    """Sentences on how two analyses of the same project differ."""
    old, new = (one.ranking.tally(one.cutoffs) for one in (before, after))
    links = f"Links: {old.links:,} → {new.links:,}"
    if before.state.run == after.state.run:
        was, now = (np.zeros(len(after.pairs), bool) for _ in range(2))
        was[before.ranking.linked(before.cutoffs)] = now[after.ranking.linked(after.cutoffs)] = True
        still_open = after.ranking.is_open
        links += f" (the model adds {np.sum(now & ~was):,} and drops {np.sum(was & ~now & still_open):,})"
    return (
        f"{links}. To review: {backlog(before).left:,} → {backlog(after).left:,}.",
        *parameter_changes(before.fit, after.fit),
    )


def doubted_labels(analysis: Analysis) -> Labels:
    """The labels to which the model gives a probability under 5%, the most doubted first."""
    labels = analysis.labels.where(analysis.labels.pair >= 0)
    probability = support(analysis.scores, labels)
    return labels.where(
        np.argsort(probability, kind="stable")[: np.count_nonzero(probability < DOUBTED_BELOW)]
    )
