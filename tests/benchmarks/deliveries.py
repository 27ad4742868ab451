"""Deliveries against one run: `python -m tests.benchmarks.deliveries FOLDER... [--share X]`.

Each folder has truth.csv and a.csv, and perhaps b.csv. The last file's final records are held back. The rest
are linked and refitted, and those then arrive in three deliveries. Times are of whole commands.
"""

import argparse
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import PAIRDESK, f1_of, megabytes_in, timed


def measure(folder, share, against_one_run, scratch):
    *first, last = sorted(folder.glob("[a-h].csv"))
    header, *lines = last.read_bytes().splitlines(keepends=True)
    size, project, truth = max(round(share * len(lines)), 1), scratch / "parts", folder / "truth.csv"
    (scratch / last.name).write_bytes(b"".join([header, *lines[: -3 * size]]))
    link = timed(*PAIRDESK, "link", *first, scratch / last.name, "--project", project).wall
    timed(*PAIRDESK, "refit", project, "--lambda", 0.5)
    added, sizes = [], [megabytes_in(project)]
    for start in range(len(lines) - 3 * size, len(lines), size):
        (scratch / "more.csv").write_bytes(b"".join([header, *lines[start : start + size]]))
        added.append(timed(*PAIRDESK, "add", project, scratch / "more.csv", "--source", last.stem).wall)
        sizes.append(megabytes_in(project))
    scores = f"{f1_of(project, truth):.4f} | "
    if against_one_run:
        timed(*PAIRDESK, "link", *first, last, "--project", scratch / "whole")
        scores += f"{f1_of(scratch / 'whole', truth):.4f}"
    seconds = ", ".join(f"{one:.1f}" for one in added)
    growth = ", ".join(f"{after / before - 1:.1%}" for before, after in pairwise(sizes))
    times = f"{link:.1f} | {seconds} | {max(added) / link:.2f}"
    return f"| {folder.name} | {size:,} | {times} | {sizes[0]:,.1f} | {growth} | {scores} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--share", type=float, default=0.01, help="of the last file, in each delivery")
    parser.add_argument("--one-run", action="store_true", help="also link all at once, for its F1")
    options = parser.parse_args()
    times, scores = "Link, s | Each delivery, s | Slowest ÷ link", "F1 | F1 of one run"
    print(f"| Set | A delivery | {times} | Folder before, MB | Each adds | {scores} |\n|---|" + "--:|" * 8)
    for folder in options.folders:
        with TemporaryDirectory() as scratch:
            print(measure(folder, options.share, options.one_run, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
