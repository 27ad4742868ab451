"""Read: the plan's sources as the project's tables of records."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engine.distributed.cluster import Cluster
from engine.distributed.partitions import read_in_parts
from engine.errors import Cancelled, PairdeskError
from engine.pipeline.linking.delivered import DeliveredFile, read_delivery
from engine.pipeline.linking.plan import Input, Plan
from engine.pipeline.linking.sources import as_files, check_person_columns, columns_by_source
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.versions import Tables
from engine.records.read.files import read_records
from engine.records.table import RecordTable
from engine.records.tokens.headings import are_tokens
from engine.review.events import Label
from engine.spec.files import Source
from engine.store.project import Project
from engine.threads import together
from engine.workers import Workers


@dataclass(frozen=True, eq=False)
class Files:
    """The records to be linked: two tables, or one that is a single file or stacks several."""

    a: RecordTable
    b: RecordTable | None
    delivery: DeliveredFile | None = None  # which they hold already
    saved: tuple[Project, list[str]] | None = None  # where a cluster's workers find them

    @property
    def tables(self) -> Tables:
        return self.a, self.b or self.a

    def __reduce__(self) -> tuple[Any, ...]:
        assert self.saved is not None
        return _loaded, self.saved


def read(plan: Plan, workers: Workers) -> Files:
    if plan.addition:
        (path,) = plan.sources
        assert not isinstance(path, RecordTable)
        delivery = read_delivery(
            plan.addition.before, path, plan.addition.source, plan.addition.encoding, workers.progress
        )
        return Files(*delivery.files, delivery)
    try:
        a, b = as_files(tables := _tables(plan, workers), plan.spec, plan.project)
        check_person_columns(tables, plan.spec)
    except PairdeskError as error:
        settings = {plan.spec.a, plan.spec.b, *(one.read for one in plan.spec.sources)}
        if plan.is_kept and plan.keeping.earlier and settings != {Source()}:
            raise PairdeskError(
                f"{error} It was read as the project's set-up says; --fresh starts anew."
            ) from error
        raise
    are_tokens(columns_by_source(a, b or a))
    _check_target(plan.project, a, b)
    if plan.imported is None:
        a, b = plan.keeping.with_deliveries(a, b, plan.spec)
    return _shared(plan.project, a, b, workers) if isinstance(workers, Cluster) else Files(a, b)


def _tables(plan: Plan, workers: Workers) -> list[RecordTable]:
    settings = [source.read for source in plan.spec.sources] or (plan.spec.a, plan.spec.b)

    def stoppable(*_: object) -> None:
        if is_abandoned:
            raise Cancelled

    def table(at: int, source: Input) -> RecordTable:
        if isinstance(source, RecordTable):
            return source
        # A password is never sent to workers, and a person's rows may lie in any of a file's parts.
        if isinstance(workers, Cluster) and isinstance(source, Path) and not settings[at].person_column:
            return read_in_parts(workers, source, settings[at], str(at))
        return read_records(source, settings[at], stoppable)

    works = [partial(table, *one) for one in enumerate(plan.sources)]
    is_abandoned = False
    try:
        if isinstance(workers, Cluster):
            return [work() for work in works]
        return together("Reading the records", workers.progress, *works)
    finally:
        is_abandoned = True  # a database is let go at once, and not read to its end


def _check_target(project: Project, a: RecordTable, b: RecordTable | None) -> None:
    """Refuse a folder whose labels would change their meaning."""
    if not project.exists() or a.stacked:
        return
    was_one_table = project.state().records_b is None
    if was_one_table != (b is None) and read_ledger(project.folder, was_one_table).live(Label):
        raise PairdeskError(
            f"The labels in {project.folder} are for another number of files. Use a new folder."
        )


def _shared(project: Project, a: RecordTable, b: RecordTable | None, cluster: Cluster) -> Files:
    """The same records, saved for the workers and no longer mapped from their scratch files."""
    cluster.progress("Saving the records", None)
    names = [project.save_records(table) for table in (a, b) if table is not None]
    cluster.files.discard("read-*")
    files = _loaded(Project(project.folder.absolute()), names)
    return replace(
        files, a=replace(files.a, notes=a.notes), b=b and files.b and replace(files.b, notes=b.notes)
    )


def _loaded(project: Project, names: list[str]) -> Files:
    a, *others = map(project.load_records, names)
    return Files(a, others[0] if others else None, saved=(project, names))
