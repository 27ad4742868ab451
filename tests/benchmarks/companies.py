"""Time, memory and accuracy on two large files of simulated companies, linked with no spec.

python -m tests.benchmarks.companies [--records 500000] [--fields company town]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

from engine.pipeline.results.evaluate import evaluate, read_truth
from engine.spec.options import spec_with_options
from tests.linked import link_files
from tests.scenarios.files import make_files, write_files
from tests.scenarios.scenario import Scenario


def write(scenario, folder):
    write_files(make_files(scenario), folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--records", type=int, default=500_000, help="in each file")
    parser.add_argument("--fields", nargs="+", default=["company", "town"])
    options = parser.parse_args()
    scenario = Scenario(
        0, options.records, options.records, fields=tuple(options.fields), subject="companies"
    )
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        writer = multiprocessing.Process(target=write, args=(scenario, folder))  # its memory must not count
        writer.start()
        writer.join()
        start, stages = time.perf_counter(), [""]

        def progress(stage, _):
            if stage != stages[-1]:
                stages.append(stage)
                print(f"{time.perf_counter() - start:6.0f} s {peak():4.1f} GB  {stage}", flush=True)

        spec = spec_with_options(None, id_column="id")
        analysis = link_files(folder / "a.csv", folder / "b.csv", spec, folder / "project", progress)
        print(f"{time.perf_counter() - start:.0f} s, {time.process_time():.0f} s of CPU, {peak():.2f} GB")
        print(*analysis.spec.passes, *analysis.warnings, sep="\n")
        print(evaluate(analysis, read_truth(analysis, folder / "truth.csv")))


def peak():
    """Gigabytes, on Linux."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


if __name__ == "__main__":
    main()
