"""From files to a fitted project, with all but the ranking of the pairs done by a cluster."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from engine.checks.look_alikes import LookAlikes, find_look_alikes
from engine.compare.candidates import check_fields
from engine.compare.comparators import comparator_of
from engine.compare.u_probabilities import pairs_between, sample_rows
from engine.distributed.cluster import Cluster, connect
from engine.distributed.comparing import compare_on_cluster
from engine.distributed.housemates import with_housemates_on_cluster
from engine.distributed.partitions import read_in_parts
from engine.distributed.standard import CodedFiles, StandardFiles, standardise_in_parts
from engine.errors import PairdeskError
from engine.model.families import family_named
from engine.pipeline.linking.households import usable_households, with_proposal
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.link import check_target, fit_compared, new_state
from engine.pipeline.linking.passes import default_budget, propose_passes
from engine.pipeline.linking.sources import Files
from engine.pipeline.project.analysis import Analysis, load_analysis
from engine.pipeline.project.saving import commit, with_saved
from engine.progress import Progress, silent
from engine.records.duplicates import duplicate_warnings
from engine.records.households import Households
from engine.records.propose.fields import PHRASE_CUTS
from engine.records.propose.notices import unused_column_warnings
from engine.records.propose.suggest import suggest_fields
from engine.spec.blocking import Pass
from engine.spec.fields import Field
from engine.spec.linkage import Spec, check_spec
from engine.store.files import UNFINISHED_PREFIX
from engine.store.project import Project, State, writing
from engine.threads import attended

# One worker proposes the passes, from at most this many records of each file.
_RECORDS_FOR_SET_UP = 1_000_000


def link_on_cluster(
    path_a: Path,
    path_b: Path | None,
    spec: Spec,
    folder: Path,
    scheduler: str,
    progress: Progress = silent,
    revision: int | None = None,
    keeping: Keeping | None = None,
) -> Analysis:
    """Link as `link_files` does. `scheduler` is a Dask scheduler's address, or "local" to start one here.

    The workers must see the files and the project folder under the same paths as this process.
    """
    project = Project(folder.absolute())
    keeping = keeping or Keeping.of(Project(folder), progress)
    if spec.sources:
        raise PairdeskError("A cluster links one file or two. Link several sources on one machine.")
    left_open = tuple(part for part in ("fields", "passes") if not getattr(spec, part))
    check_spec(spec)
    with connect(scheduler, progress) as client:
        project.create()
        with writing(folder):
            scratch = TemporaryDirectory(
                prefix=UNFINISHED_PREFIX, dir=project.folder, ignore_cleanup_errors=True
            )
        with scratch:
            # Workers may run as other users; whoever may write to the project may write here.
            Path(scratch.name).chmod(project.folder.stat().st_mode)
            cluster = Cluster(progress, client=client, scratch=Path(scratch.name))
            state = _link(cluster, keeping, (path_a, path_b), spec, revision)
    return commit(load_analysis(keeping.project, replace(state, proposed=left_open), progress))


def _link(
    cluster: Cluster, keeping: Keeping, paths: tuple[Path, Path | None], spec: Spec, revision: int | None
) -> State:
    """Saves all but the state that it gives. Nothing of the scratch folder is mapped once it returns."""
    project = Project(keeping.project.folder.absolute())
    names = _save_records(cluster, keeping, *paths, spec)
    proposed: tuple[Field, ...] = ()
    if not spec.fields:
        spec = cluster.run("Pairing the columns", _with_proposal, project, names, spec)
        proposed = spec.fields
        spec = replace(spec, fields=tuple(map(_for_a_cluster, proposed)))
        check_spec(spec)
    check_fields(spec.fields)
    files = standardise_in_parts(cluster, project, names, spec.fields)
    a, b = _tables(project, names)
    titles = a.name, (b or a).name
    passes, warnings, look_alikes = cluster.run("Trying a sample", _try_sample, files, spec, titles)
    spec = replace(spec, passes=passes)
    keep_all = not family_named(spec.model.name).allows_pruning
    pairs, pair_files = compare_on_cluster(cluster, files, passes, spec.seed, keep_all)
    if spec.households and spec.households.enabled:
        coded = CodedFiles.of(cluster, files)
        found, unused = cluster.run("Finding the households", _households, project, names, coded, spec)
        warnings += unused
        if found is not None:
            pairs = with_housemates_on_cluster(cluster, pairs, pair_files, coded, passes, found)
    warnings += cluster.run("Checking the records", _unused_columns, project, names, spec)
    warnings += tuple(warning for one in proposed for warning in _changes_for_a_cluster(one))
    state = new_state(keeping, keeping.with_rules(spec, a, b), warnings, look_alikes, revision)
    state, kept, fitted, _ = fit_compared(keeping, state, (a, b), pairs, cluster)
    return attended(
        "Saving the project", cluster.progress, with_saved, project, state, (a, b or a), kept, fitted
    )


def _tables(project: Project, names: list[str]) -> Files:
    a, *others = map(project.load_records, names)
    return a, others[0] if others else None


def _households(
    project: Project, names: list[str], files: CodedFiles, spec: Spec
) -> tuple[Households | None, tuple[str, ...]]:
    return usable_households(*_tables(project, names), files.records(), spec)


def _unused_columns(project: Project, names: list[str], spec: Spec) -> tuple[str, ...]:
    return unused_column_warnings(*_tables(project, names), spec.fields, spec.households)


def _save_records(
    cluster: Cluster, keeping: Keeping, path_a: Path, path_b: Path | None, spec: Spec
) -> list[str]:
    a = read_in_parts(cluster, path_a, spec.a, "a")
    b = None if path_b is None else read_in_parts(cluster, path_b, spec.b, "b")
    check_target(keeping.project, a, b)
    cluster.progress("Saving the records", None)
    return [
        keeping.project.save_records(table) for table in keeping.with_deliveries(a, b) if table is not None
    ]


def _with_proposal(project: Project, names: list[str], spec: Spec) -> Spec:
    return with_proposal(spec, suggest_fields(*_tables(project, names), households=spec.households))


def _for_a_cluster(field: Field) -> Field:
    if field.has_several:
        a, b = (one and replace(one, separators=(), also=()) for one in (field.a, field.b))
        # The digits of several phones would run together into one false number.
        has_lists = field.a.separators or (field.b or field.a).separators
        field = replace(field, a=a, b=b, kind="text" if has_lists and field.kind == "phone" else field.kind)
    needs_all = comparator_of(field).needs_all_records
    return replace(field, comparator="bigram", cuts=PHRASE_CUTS) if needs_all else field


def _changes_for_a_cluster(field: Field) -> Iterator[str]:
    advice = "Linking on one machine may find more of the matches."
    if field.has_several:
        yield (
            f'The field "{field.name}" is compared by its main column alone, and a list as one text, since '
            f"several values a record do not work on a cluster. {advice}"
        )
    if comparator_of(field).needs_all_records:
        yield (
            f'The field "{field.name}" is compared by letter pairs, since "{field.comparator}" does not work '
            f"on a cluster. {advice}"
        )


def _try_sample(
    files: StandardFiles, spec: Spec, titles: tuple[str, str]
) -> tuple[tuple[Pass, ...], tuple[str, ...], LookAlikes]:
    """The passes, proposed unless the spec has them; any warnings about duplicates; the look-alikes."""
    sample = files.sample(_RECORDS_FOR_SET_UP, spec.seed)
    share = pairs_between(sample.size_a, sample.size_b, sample.deduplicating) / max(
        pairs_between(*files.shape), 1
    )
    budget = max(round(default_budget(*files.shape[:2]) * share), 1) if share < 1 else None
    passes = spec.passes or propose_passes(sample, seed=spec.seed, budget=budget, for_cluster=True)
    rows = sample_rows(*files.shape, spec.seed, _RECORDS_FOR_SET_UP)
    look_alikes = find_look_alikes(sample).among(*rows, share)
    return passes, duplicate_warnings(sample, spec.cardinality, titles), look_alikes
