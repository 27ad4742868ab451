"""Save: the records, pairs and fit as parts of the project, which its next state will name."""

from dataclasses import replace

import msgspec

from engine.arrays import Ints
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.stages.audit import Evidence
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress
from engine.store.fitted_on import save_fitted_on
from engine.store.patches import Base
from engine.store.runs import load_run, load_scores, run_arrays, save_fit, save_look_alikes, save_run
from engine.threads import together


def save(
    plan: Plan, audited: Analysis, evidence: Evidence, was_at: Ints | None, progress: Progress
) -> Analysis:
    """The analysis, ready to commit. A delivery, which has `was_at`, saves only what it changes."""
    project, state = plan.project, audited.state

    def scored_pairs() -> dict[str, str]:
        of_run = of_fit = None
        if plan.addition and was_at is not None:
            of_run = Base(state.run, was_at, run_arrays(plan.addition.before.comparisons))
            of_fit = Base(state.fit, was_at)
        run = save_run(project, audited.pairs, of_run)
        return {"run": run, "fit": save_fit(project, run, audited.fit, audited.scores, of_fit)}

    def records() -> dict[str, str | None]:
        names: dict[str, str | None] = {
            "records_a": project.save_records(audited.a, state.records_a or None),
            "records_b": None if audited.deduplicating else project.save_records(audited.b, state.records_b),
        }
        if evidence.look_alikes is not None:
            names["look_alikes"] = save_look_alikes(project, evidence.look_alikes)
        if evidence.saved and not state.fitted_on:
            names["fitted_on"] = save_fitted_on(project, evidence.saved[0].fitted_on)
        return names

    first, second = together("Saving the project", progress, scored_pairs, records)
    state = msgspec.structs.replace(state, **first, **second)
    if plan.scheduler is None:
        return replace(audited, state=state)
    # Its pairs and scores are mapped from the cluster's scratch folder, which is about to go.
    scores = load_scores(project, state.fit)
    pairs = load_run(project, state.run, scores, audited.pairs.sources)
    ranking = replace(audited.ranking, pairs=pairs, scores=scores)
    return replace(audited, state=state, ranking=ranking, sample=replace(audited.sample, ranking=ranking))
