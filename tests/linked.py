"""Linking for tests, by the plan and the run that the application uses."""

from engine.pipeline.linking.request import plan_link, plan_with_model
from engine.pipeline.linking.run import run
from engine.progress import silent


def link_files(a, b, spec, folder, progress=silent, scheduler=None):
    """`a` and `b` are paths or tables; `b` may be None."""
    return run(plan_link([a] if b is None else [a, b], spec, folder, progress, scheduler), progress)


def link_on_cluster(a, b, spec, folder, scheduler, progress=silent):
    return link_files(a, b, spec, folder, progress, scheduler)


def link_with_model(paths, model, folder):
    return run(plan_with_model(paths, model, folder))
