"""What one run is to do."""

from dataclasses import dataclass
from pathlib import Path

from engine.compare.pair_list import ImportedScores
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.saved_model import SavedModel
from engine.pipeline.project.analysis import Analysis
from engine.records.table import RecordTable
from engine.spec.linkage import Spec
from engine.spec.origins import Origin
from engine.store.access import guard_project
from engine.store.files import MARKER
from engine.store.project import Project

Input = Origin | RecordTable  # a file or table, to be read as the spec says, or records that are read already


@dataclass(frozen=True, eq=False)
class Addition:
    """A project that takes a delivery. Only the rows that this adds or corrects are compared."""

    before: Analysis
    source: str | None = None  # the delivery's; None: the one whose columns it has
    encoding: str | None = None  # None: as named for that source, or else worked out


@dataclass(frozen=True, eq=False)
class Plan:
    """`request.py` makes one, and `run.py` carries it out."""

    sources: tuple[Input, ...]
    spec: Spec  # whatever it leaves empty is proposed
    keeping: Keeping  # the project, and what it keeps of earlier work
    is_kept: bool = False  # whether the spec is the project's own, which gives way where it does not fit
    new_sources: tuple[str, ...] = ()  # for which the spec's fields have no recipes yet
    proposes_repeats: bool = False  # whether a person's key, or many-to-one, is left to Pairdesk
    model: SavedModel | None = None  # scores in place of a fit
    addition: Addition | None = None  # the one source is a delivery, scored by its project's model
    imported: ImportedScores | None = None  # in place of blocking and comparing
    scheduler: str | None = None  # a Dask scheduler's address, or "local"; None for this machine's threads
    revision: int | None = None  # the one that the analyst was looking at

    @property
    def project(self) -> Project:
        return self.keeping.project

    def create_project(self) -> None:
        self.project.create()
        self.guard_project()

    def guard_project(self) -> None:
        """Make the project's folder, if it is there, no more open than the sources."""
        if not (self.project.folder / MARKER).exists():
            return
        origins = [one.read_from if isinstance(one, RecordTable) else one for one in self.sources]
        files = [one for one in origins if isinstance(one, Path)]
        guard_project(self.project.folder, files, secret=len(files) < len(origins) - origins.count(None))
