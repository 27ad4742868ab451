"""Seconds to simulate, read, standardise, and propose fields and passes for two files.

python -m tests.benchmarks.setting_up [RECORDS]
"""

import sys
import tempfile
import time
from pathlib import Path

from engine.pipeline.linking.passes import propose_passes
from engine.records.clean.standardise import standardise
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.simulation.census import simulate, write_simulation


def timed(stage, work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    print(
        f"{stage:12}{time.perf_counter() - wall:6.1f} s wall{time.process_time() - cpu:6.1f} s CPU",
        flush=True,
    )
    return result


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory() as folder:
        timed("simulate", lambda: write_simulation(simulate(size), Path(folder)))
        a, b = timed("read", lambda: [read_records(Path(folder, name)) for name in ("a.csv", "b.csv")])
    fields = timed("fields", lambda: suggest_fields(a, b)).settled_fields()
    records = timed("standardise", lambda: standardise(a, b, fields))
    passes = timed("passes", lambda: propose_passes(records))
    print(f"Proposed {len(passes)} passes and these fields:")
    for encoded in records.fields:
        field = encoded.field
        print(f"  {field.name:16}{field.kind:14}{field.role:11}{len(encoded.values):9,} values")


if __name__ == "__main__":
    main()
