"""The one pipeline, which the commands, the API and the application all run."""

from contextlib import nullcontext
from importlib import import_module

from engine.distributed.cluster import cluster_for
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.stages.audit import audit, gathering_evidence
from engine.pipeline.linking.stages.block import block
from engine.pipeline.linking.stages.compare import Compared, compare
from engine.pipeline.linking.stages.fit import fit
from engine.pipeline.linking.stages.identify import identify
from engine.pipeline.linking.stages.read import read
from engine.pipeline.linking.stages.save import save
from engine.pipeline.linking.stages.score import score
from engine.pipeline.linking.stages.set_up import set_up
from engine.pipeline.linking.stages.standardise import standardise
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.saving import commit
from engine.progress import Progress, silent
from engine.threads import begun
from engine.workers import Workers


def run(plan: Plan, progress: Progress = silent) -> Analysis:
    """Carry out a plan. The project is as it was until the last step commits the result."""
    here = nullcontext(Workers(progress))
    with here if plan.scheduler is None else cluster_for(plan.project, plan.scheduler, progress) as workers:
        saved = _stages(plan, workers)
    return commit(saved)


def _stages(plan: Plan, workers: Workers) -> Analysis:
    plan.guard_project()  # a cluster, or linking again, writes to it from the start
    begun(import_module, "engine.kernels.jitting")  # numba loads while Arrow reads
    files = read(plan, workers)
    setup = set_up(plan, files, workers)
    setup = identify(plan, setup, workers)
    if plan.imported is None:
        standard = standardise(plan, setup, workers)
        setup = block(setup, standard, workers)
        plan.create_project()
        compared = compare(plan, setup, standard, workers)
    else:
        plan.create_project()
        standard, compared = None, Compared(plan.imported)
    with gathering_evidence(setup, standard, compared, workers) as gathered:
        fitted = fit(plan, setup, compared, workers)
        evidence = gathered()
    del standard, gathered  # scoring needs the memory
    scored = score(plan, compared, fitted, workers)
    del compared, fitted  # scoring may have pruned their pairs
    audited = audit(plan, setup, scored, evidence, workers)
    return save(plan, audited, evidence, scored.was_at, workers.progress)
