"""Linking for tests, by the plan and the run that the application uses."""

from engine.pipeline.linking.request import LinkRequest, plan_link, plan_request, plan_with_model
from engine.pipeline.linking.run import run
from engine.progress import silent


def link_files(a, b, spec, folder, progress=silent, scheduler=None):
    """`a` and `b` are paths or tables; `b` may be None."""
    return run(plan_link([a] if b is None else [a, b], spec, folder, progress, scheduler), progress)


def link_on_cluster(a, b, spec, folder, scheduler, progress=silent):
    return link_files(a, b, spec, folder, progress, scheduler)


def link_several(paths, folder, spec=None, **options):
    return run(plan_request(LinkRequest(tuple(paths), folder, **options), adapt=lambda own: spec or own))


def link_with_model(paths, model, folder):
    return run(plan_with_model(paths, model, folder))
