"""Inputs that could take for ever: `python -m tests.benchmarks.extremes`. Each is linked and exported."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.results.export import ExportOptions, export
from engine.simulation.census import simulate, write_simulation
from engine.spec.blocking import Key, Pass
from tests.benchmarks.speed_task import SPEC
from tests.linked import link_files


def with_copies(table, copies):
    """The first `copies` records become one person, with ids of their own."""
    rows = np.arange(len(table))
    rows[:copies] = 0
    return table.take(rows).set_column(0, "id", table["id"])


def cases():
    """A title, the simulated files, the spec, and whether the second file is used."""
    people = simulate(100_000)
    yield "One block of 100,000 x 100,000", people, replace(SPEC, passes=(Pass(()),)), True
    by_sex = replace(SPEC, passes=(Pass((Key("sex"),)),))
    yield "Two blocks of 5,000 x 5,000", simulate(10_000), by_sex, True
    first = people.a.slice(0, 1)
    tied = type(people)(
        with_copies(people.a, 2000),
        with_copies(pa.concat_tables([first.set_column(0, "id", [["B0"]]), people.b]), 2000),
        people.truth,
    )
    yield "2,000 identical records in each file of 100,000", tied, SPEC, True
    yield "2,000 identical records in one file of 100,000", tied, SPEC, False


def main():
    print("| Case | Wall s | CPU s | Outcome |\n|---|--:|--:|---|")
    for title, files, spec, both in cases():
        with TemporaryDirectory() as scratch:
            write_simulation(files, folder := Path(scratch))
            wall, cpu = time.perf_counter(), time.process_time()
            try:
                analysis = link_files(
                    folder / "a.csv", folder / "b.csv" if both else None, spec, folder / "project"
                )
                export(analysis, folder / "export", ExportOptions(Rule("f-score")))
                outcome = f"{analysis.comparisons.counts.sum():,} pairs compared"
            except PairdeskError as refusal:
                outcome = f"Refused: {refusal}"
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            print(f"| {title} | {wall:.0f} | {cpu:.0f} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
