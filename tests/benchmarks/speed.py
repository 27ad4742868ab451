"""Pairdesk against Splink, from CSV to link file: `python -m tests.benchmarks.speed [RECORDS...]`.

Pairdesk's time is that of what a user types, `pairdesk link` and then `pairdesk export` with no options. Each
is a process of its own, timed from outside, so start-up counts. The tools take turns, and each one's median
run by wall time is shown. Needs Linux or macOS.
"""

import argparse
import csv
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.spec.linkage import spec_to_toml
from tests.benchmarks.speed_task import SPEC
from tests.benchmarks.timing import PAIRDESK, timed

TOOLS = ("Splink", "Pairdesk, Splink's set-up", "Pairdesk, no spec")


def simulate(records, folder):
    timed(*PAIRDESK, "simulate", "--records", str(records), "--out", folder)
    (folder / "spec.toml").write_bytes(spec_to_toml(SPEC))


def run(tool, files):
    out = files / tool
    shutil.rmtree(out, ignore_errors=True)
    (out / "export").mkdir(parents=True)
    if tool == "Splink":
        steps = [timed(sys.executable, "-m", "tests.benchmarks.speed_splink", files, out)]
    else:
        spec = () if tool.endswith("no spec") else ("--spec", files / "spec.toml")
        steps = [
            timed(*PAIRDESK, "link", files / "a.csv", files / "b.csv", *spec, "--project", out / "project"),
            timed(*PAIRDESK, "export", out / "project", "--out", out / "export"),
        ]
    wall, cpu, peak = zip(*steps, strict=True)
    return {"wall": sum(wall), "export": sum(wall[1:]), "cpu": sum(cpu), "peak": max(peak)}


def pairs_in(path):
    with path.open(newline="") as file:
        return {(row["id_a"], row["id_b"]) for row in csv.DictReader(file)}


def f1(links, truth):
    found, true = pairs_in(links), pairs_in(truth)
    return 2 * len(found & true) / (len(found) + len(true))


def show(results, folders):
    ratios = "Speed ÷ Splink's | Memory ÷ Splink's"
    print(f"| Records a file | Tool | Wall s | of which export | CPU s | Peak MB | F1 | {ratios} |")
    print("|--:|---|" + "--:|" * 7)
    for size, runs in results.items():
        for tool, one in runs.items():
            found = f1(folders[size] / tool / "export" / "links.csv", folders[size] / "truth.csv")
            figures = "{wall:.1f} | {export:.1f} | {cpu:.1f} | {peak:,.0f}".format(**one)
            speed, memory = runs["Splink"]["wall"] / one["wall"], one["peak"] / runs["Splink"]["peak"]
            print(f"| {size:,} | {tool} | {figures} | {found:.4f} | {speed:.2f} | {memory:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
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
        show(results, folders)


if __name__ == "__main__":
    main()
