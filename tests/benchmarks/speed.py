"""Pairdesk against Splink, from CSV to link file: `python -m tests.benchmarks.speed [RECORDS...]`.

Each run is a process of its own, timed from outside, so start-up and imports count. The tools take turns,
and each one's median run by wall time is shown. Needs Linux or macOS.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.speed_task import STAGES, peak_megabytes

TOOLS = ("Pairdesk", "Splink", "Pairdesk, no spec")


def simulate(records, folder):
    """In a process of its own: a child's peak memory is never reported as less than its parent's."""
    command = "from engine.cli.main import main; main()", "simulate", "--records", str(records), "--out"
    subprocess.run([sys.executable, "-c", *command, folder], check=True, stdout=subprocess.DEVNULL)


def run(tool, files):
    out = files / tool
    shutil.rmtree(out, ignore_errors=True)
    (out / "export").mkdir(parents=True)
    name, *unaided = tool.lower().split(",")
    command = [sys.executable, "-m", f"tests.benchmarks.speed_{name}", files, out, *unaided]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{tool} failed.")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return json.loads(report) | {"wall": wall, "cpu": cpu, "peak": peak_megabytes(usage)}


def pairs_in(path):
    with path.open(newline="") as file:
        return {(row["id_a"], row["id_b"]) for row in csv.DictReader(file)}


def f1(links, truth):
    found, true = pairs_in(links), pairs_in(truth)
    return 2 * len(found & true) / (len(found) + len(true))


def print_totals(results):
    print("| Records a file | Pairs | Tool | Wall s | CPU s | Peak MB | F1 |\n|--:|--:|---|--:|--:|--:|--:|")
    for size, runs in results.items():
        ours, theirs, _ = runs.values()
        for tool, one in runs.items():
            figures = f"{one['wall']:.1f} | {one['cpu']:.1f} | {one['peak']:,.0f} | {one['f1']:.4f}"
            print(f"| {size:,} | {one.get('pairs', ours['pairs']):,} | {tool} | {figures} |")
        ratios = " | ".join(f"{theirs[name] / ours[name]:.1f}" for name in ("wall", "cpu", "peak"))
        print(f"| | | Splink ÷ Pairdesk | {ratios} | |")


def print_stages(results):
    print("\nWall s / CPU s / peak MB by the stage's end:\n")
    print(f"| Records a file | Tool | start and exit | {' | '.join(STAGES)} |")
    print("|--:|---|" + "--:|" * (len(STAGES) + 1))
    for size, runs in results.items():
        for tool, one in runs.items():
            stages = [one["stages"].get(name, {"wall": 0, "cpu": 0, "peak": 0}) for name in STAGES]
            rest = (one[name] - sum(stage[name] for stage in stages) for name in ("wall", "cpu"))
            cells = ["{:.1f} / {:.1f}".format(*rest)]
            cells += ["{wall:.1f} / {cpu:.1f} / {peak:,.0f}".format(**stage) for stage in stages]
            print(f"| {size:,} | {tool} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with TemporaryDirectory() as scratch:
        folders = {size: Path(scratch, str(size)) for size in options.records}
        simulate(10_000, warm_up := Path(scratch, "warm-up"))
        for tool in TOOLS:
            run(tool, warm_up)  # compiles Python files and kernels, as a first use does once
        results = {}
        for size, files in folders.items():
            simulate(size, files)
            turns = [[run(tool, files) for tool in TOOLS] for _ in range(options.runs)]
            medians = (
                sorted(runs, key=lambda one: one["wall"])[len(runs) // 2] for runs in zip(*turns, strict=True)
            )
            results[size] = dict(zip(TOOLS, medians, strict=True))
        for size, files in folders.items():
            for tool in TOOLS:
                results[size][tool]["f1"] = f1(files / tool / "export" / "links.csv", files / "truth.csv")
    print_totals(results)
    print_stages(results)


if __name__ == "__main__":
    main()
