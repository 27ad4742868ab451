"""What the commands, the API and the application ask for, as a `Plan`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from engine.compare.scales import check_comparators
from engine.errors import PairdeskError
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.plan import Addition, Input, Plan
from engine.pipeline.linking.renewal import able_to_score
from engine.pipeline.linking.saved_model import SavedModel, saved_model
from engine.pipeline.linking.sources import with_source_files
from engine.pipeline.project.analysis import Analysis, open_analysis, with_latest_labels
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.read.files import for_another_file
from engine.records.sources import default_names
from engine.spec.files import DateOrder
from engine.spec.linkage import Cardinality, Spec, check_spec
from engine.spec.options import spec_with_options, with_reading
from engine.spec.origins import Origin
from engine.spec.sources import sources_for
from engine.store.project import Project


@dataclass(frozen=True)
class LinkRequest:
    """Files, and options that override a spec, as the command and the API take them."""

    paths: tuple[Origin, ...]
    project: Path
    spec_file: Path | None = None
    cardinality: Cardinality | None = None
    date_order: DateOrder | None = None
    seed: int | None = None
    duplicates: tuple[str, ...] = ()
    model: Path | None = None  # another project
    fresh: bool = False
    scheduler: str | None = None
    # By key of a `Source`: one value for all the files, or one for each
    reading: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def spec(self, otherwise: Spec | None) -> Spec:
        return spec_with_options(
            self.spec_file,
            cardinality=self.cardinality,
            date_order=self.date_order,
            seed=self.seed,
            otherwise=otherwise,
        )


def plan_request(
    request: LinkRequest, progress: Progress = silent, adapt: Callable[[Spec], Spec] = lambda spec: spec
) -> Plan:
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
        plan = plan_with_model(
            paths, request.model, request.project, progress, lambda own: adapt(request.spec(own))
        )
        return replace(plan, spec=with_reading(plan.spec, len(paths), request.reading))
    spec = request.spec(None)  # a mistake in it is refused before the project is touched
    keeping = Keeping.of(Project(request.project), progress)
    if is_kept := request.spec_file is None and not request.fresh:
        spec = request.spec(keeping.set_up())
    spec = adapt(spec)
    check_comparators(spec.fields)
    known = [source.name for source in spec.sources] or default_names(paths)[:2]
    spec = with_reading(with_source_files(spec, paths, request.duplicates), len(paths), request.reading)
    new = tuple(source.name for source in spec.sources if spec.fields and source.name not in known)
    is_new = request.fresh or not keeping.earlier
    is_open = is_new and not (request.spec_file or request.cardinality)
    return Plan(paths, spec, keeping, is_kept, new, is_open, scheduler=request.scheduler)


def plan_link(
    sources: Sequence[Input],
    spec: Spec,
    folder: Path,
    progress: Progress = silent,
    scheduler: str | None = None,
    revision: int | None = None,
) -> Plan:
    """For a spec that is made for these sources. A project in the folder keeps its labels and history."""
    check_spec(spec)
    return Plan(
        tuple(sources), spec, Keeping.of(Project(folder), progress), scheduler=scheduler, revision=revision
    )


def plan_delivery(
    analysis: Analysis,
    path: Origin,
    source: str | None = None,
    encoding: str | None = None,
    progress: Progress = silent,
) -> Plan:
    before = able_to_score(with_latest_labels(analysis), progress)
    return Plan(
        (path,),
        before.spec,
        Keeping(before.project, before.state),
        addition=Addition(before, source, encoding),
    )


def plan_with_model(
    paths: Sequence[Origin],
    model_folder: Path,
    folder: Path,
    progress: Progress = silent,
    reading: Callable[[Spec], Spec] = lambda spec: spec,
    in_order: bool = False,
) -> Plan:
    """For another project's model and cutoffs.

    `reading` may change how the files are read. Files `in_order` are as the model lists its sources.
    """
    if folder.resolve() == model_folder.resolve():
        raise PairdeskError(
            "Give a new project folder. To bring records into the model's own, add a delivery."
        )
    keeping = Keeping.of(Project(folder), progress)
    model = saved_model(able_to_score(open_analysis(model_folder, progress), progress), progress=progress)
    names = [source.name for source in model.fitted_on.origin.sources]
    spec = _for_files(reading(model.spec), model, paths, names if in_order else default_names(paths))
    return Plan(tuple(paths), spec, keeping, model=model)


def _for_files(spec: Spec, model: SavedModel, paths: Sequence[Origin], names: Sequence[str]) -> Spec:
    """Files take the model's sources by name, or else in order. Their formats are their own."""
    fitted = len(model.fitted_on.origin.sources)
    if len(paths) != fitted:
        raise PairdeskError(
            f"The model of {model.fitted_on.origin.project} is for {counted(fitted, 'file')}, not "
            f"{len(paths)}."
        )
    if not spec.sources:
        return msgspec.structs.replace(
            spec, a=for_another_file(spec.a, paths[0]), b=for_another_file(spec.b, paths[-1])
        )
    named = zip(sources_for(spec, names), paths, strict=True)
    sources = (msgspec.structs.replace(one, read=for_another_file(one.read, path)) for one, path in named)
    return msgspec.structs.replace(spec, sources=tuple(sources))
