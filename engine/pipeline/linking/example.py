"""A linkage to explore, made on the spot from simulated files."""

from itertools import count
from pathlib import Path

from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress, silent
from engine.simulation.census import simulate, write_simulation
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec

_RECORDS = 5000


def link_example(parent: Path, progress: Progress = silent, records: int = _RECORDS) -> Analysis:
    """Makes "Sample N" in `parent`, beside "Sample N files", which also holds the truth."""
    name = next(name for number in count(1) if not (parent / (name := f"Sample {number}")).exists())
    files = parent / f"{name} files"
    progress("Simulating two census files", None)
    write_simulation(simulate(records), files)
    spec = Spec(SPEC_VERSION, a=Source(id_column="id"), b=Source(id_column="id"))
    return run(plan_link((files / "a.csv", files / "b.csv"), spec, parent / name), progress)
