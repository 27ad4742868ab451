"""Identify: what each record is known by, and which of the project's earlier records it continues."""

from dataclasses import replace

from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.record_ids import with_likely_ids
from engine.pipeline.linking.stages.read import Files
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.project.erasure.returns import about_erased_ids
from engine.pipeline.project.lineage import Lineages, key_for
from engine.records.succession import sources_in
from engine.workers import Workers


def identify(plan: Plan, setup: SetUp, workers: Workers) -> SetUp:
    """It follows the set-up, since a column that is evidence of a match cannot be the id."""
    if plan.addition:  # a delivery is traced as it is read, since reused ids refuse it
        return setup
    files, earlier = setup.files, plan.keeping.earlier
    if plan.imported is None and not (earlier and earlier.deliveries):
        a, b = with_likely_ids((files.a, files.b), setup.spec, plan.project)
        if a is not files.a or b is not files.b:
            names = [plan.project.save_records(one) for one in (a, b) if files.saved and one is not None]
            files = Files(a, b, saved=files.saved and (files.saved[0], names))
    key = key_for(files.a, files.b)
    lineages = Lineages(plan.project, {key: files.tables}, workers.progress)
    if earlier and key not in lineages.versions:
        lineages.trace(key, setup.spec.fields)
    sources = sources_in(*files.tables, ()) if earlier else []
    returns = (
        about_erased_ids(plan.project, one.records, [other.name for other in sources if other is not one])
        for one in sources
    )
    return replace(setup, files=files, warnings=sum(returns, setup.warnings))
