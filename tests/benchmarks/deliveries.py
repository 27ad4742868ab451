"""Deliveries against one run: `python -m tests.benchmarks.deliveries FOLDER [--size N]`.

FOLDER has a.csv, truth.csv and perhaps b.csv. The last file's final records arrive in three deliveries of N
each, by default a sixth of it. Times are of whole commands.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.results.evaluate import evaluate, read_truth


def timed(*arguments):
    start = time.perf_counter()
    command = [sys.executable, "-c", "from engine.cli.main import main; main()", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*")) / 2**20


def f1(project, truth):
    analysis = open_analysis(project)
    return evaluate(analysis, read_truth(analysis, truth)).best_guess.f1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int)
    options = parser.parse_args()
    *first, last = sorted(options.folder.glob("[a-h].csv"))
    header, *lines = last.read_bytes().splitlines(keepends=True)
    size, truth = options.size or len(lines) // 6, options.folder / "truth.csv"
    with TemporaryDirectory() as name:
        scratch = Path(name)
        whole = timed("link", *first, last, "--project", scratch / "whole")
        (scratch / last.name).write_bytes(b"".join([header, *lines[: -3 * size]]))
        timed("link", *first, scratch / last.name, "--project", scratch / "parts")
        added, sizes = [], [megabytes(scratch / "parts")]
        for start in range(len(lines) - 3 * size, len(lines), size):
            (scratch / "more.csv").write_bytes(b"".join([header, *lines[start : start + size]]))
            added.append(timed("add", scratch / "parts", scratch / "more.csv", "--source", last.stem))
            sizes.append(megabytes(scratch / "parts"))
        print(f"One run: {whole:.1f} s, F1 {f1(scratch / 'whole', truth):.4f}")
        print(
            f"Deliveries of {size:,}: {', '.join(f'{one:.1f}' for one in added)} s, F1 "
            f"{f1(scratch / 'parts', truth):.4f}"
        )
        print(f"The folder, before and after each: {', '.join(f'{one:.1f}' for one in sizes)} MB")


if __name__ == "__main__":
    main()
