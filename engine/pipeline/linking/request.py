"""Linking as the command and the API ask for it: files, and options that override a spec."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from engine.errors import PairdeskError
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.link import link_paths
from engine.pipeline.linking.sources import with_source_files
from engine.pipeline.linking.with_model import link_with_model
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress, silent
from engine.spec.files import DateOrder
from engine.spec.linkage import Cardinality, Spec
from engine.spec.options import spec_with_options
from engine.store.project import Project


@dataclass(frozen=True)
class LinkRequest:
    paths: tuple[Path, ...]
    project: Path
    spec_file: Path | None = None
    id_column: str | None = None
    cardinality: Cardinality | None = None
    date_order: DateOrder | None = None
    seed: int | None = None
    duplicates: tuple[str, ...] = ()
    model: Path | None = None  # another project
    fresh: bool = False
    scheduler: str | None = None

    def spec(self, otherwise: Spec | None) -> Spec:
        return spec_with_options(
            self.spec_file,
            id_column=self.id_column,
            cardinality=self.cardinality,
            date_order=self.date_order,
            seed=self.seed,
            otherwise=otherwise,
        )


def link_as_asked(
    request: LinkRequest, progress: Progress = silent, adapt: Callable[[Spec], Spec] = lambda spec: spec
) -> Analysis:
    """With no spec file, the project's own set-up is kept where it still applies."""
    paths = request.paths
    if request.model is not None:
        if (
            request.spec_file
            or request.cardinality
            or request.duplicates
            or request.fresh
            or request.scheduler
        ):
            raise PairdeskError(
                "A saved model brings its own set-up, so it goes with no spec, cardinality, "
                "duplicates, fresh or scheduler."
            )
        return link_with_model(
            paths, request.model, request.project, progress, lambda own: adapt(request.spec(own))
        )
    spec = request.spec(None)  # a mistake in it is refused before the project is touched
    keeping = Keeping.of(Project(request.project), progress)
    if is_kept := request.spec_file is None and not request.fresh:
        spec = request.spec(keeping.set_up())
    if request.scheduler is None:
        return link_paths(
            paths, adapt(spec), keeping, progress, duplicates=request.duplicates, is_kept=is_kept
        )
    from engine.pipeline.linking.distributed import link_on_cluster

    spec, second = with_source_files(spec, paths, request.duplicates), paths[1] if paths[1:] else None
    return link_on_cluster(
        paths[0], second, spec, request.project, request.scheduler, progress, keeping=keeping
    )
