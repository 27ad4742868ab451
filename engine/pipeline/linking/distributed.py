"""From files to a fitted project, with the reading, blocking and comparing done by a cluster."""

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
from engine.distributed.partitions import read_in_parts
from engine.distributed.standard import StandardFiles, standardise_in_parts
from engine.errors import PairdeskError
from engine.model.families import family_named
from engine.pipeline.linking.households import with_households, with_proposal
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.link import check_target, link_compared, new_state
from engine.pipeline.linking.passes import default_budget, propose_passes
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress, silent
from engine.records.duplicates import duplicate_warnings
from engine.records.propose.fields import PHRASE_CUTS
from engine.records.propose.notices import unused_column_warnings
from engine.records.propose.suggest import suggest_fields
from engine.spec.blocking import Pass
from engine.spec.fields import Field
from engine.spec.linkage import Spec, check_spec
from engine.store.files import UNFINISHED_PREFIX
from engine.store.project import Project, writing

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
            cluster = Cluster(client, Path(scratch.name), progress)
            names = _save_records(cluster, keeping, path_a, path_b, spec)
            proposed: tuple[Field, ...] = ()
            if not spec.fields:
                spec = cluster.run("Pairing the columns", _with_proposal, project, names, spec)
                proposed = spec.fields
                spec = replace(spec, fields=tuple(map(_for_a_cluster, proposed)))
                check_spec(spec)
            check_fields(spec.fields)
            files = standardise_in_parts(cluster, project, names, spec.fields)
            tables = [project.load_records(name) for name in names]
            titles = tables[0].name, tables[-1].name
            passes, warnings, look_alikes = cluster.run("Trying a sample", _try_sample, files, spec, titles)
            spec = replace(spec, passes=passes)
            keep_all = not family_named(spec.model.name).allows_pruning
            comparisons = compare_on_cluster(cluster, files, passes, spec.seed, keep_all)
            a, b = tables[0], None if path_b is None else tables[1]
            if spec.households and spec.households.enabled:  # they are linked here, where the model is fitted
                records = files.sample(max(files.shape[:2]), spec.seed)
                comparisons, unused = with_households(comparisons, a, b, records, spec, progress)
                warnings += unused
                del records
    warnings += unused_column_warnings(a, b, spec.fields, spec.households)
    warnings += tuple(warning for one in proposed for warning in _changes_for_a_cluster(one))
    state = new_state(keeping, keeping.with_rules(spec, a, b), warnings, look_alikes, revision)
    return link_compared(keeping, replace(state, proposed=left_open), (a, b), comparisons, progress)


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
    a, *others = map(project.load_records, names)
    return with_proposal(spec, suggest_fields(a, others[0] if others else None, households=spec.households))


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
