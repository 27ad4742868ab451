"""`link` against another release: `python -m tests.benchmarks.public_sets --other COMMAND FOLDER...`.

Each folder has a.csv, and perhaps b.csv and more, with a column "id". The two commands take turns, and each
one's quickest run is shown.
"""

import argparse
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.timing import PAIRDESK, timed


def link(command, folder):
    with TemporaryDirectory() as scratch:
        files = sorted(folder.glob("[a-h].csv"))
        return timed(*command, "link", *files, "--id", "id", "--project", Path(scratch, "project"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--other", type=shlex.split, help="without it, ours alone is timed")
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    commands = [PAIRDESK, *filter(None, [options.other])]
    smallest = min(options.folders, key=lambda folder: (folder / "a.csv").stat().st_size)
    for command in commands:
        link(command, smallest)  # compiles Python files and kernels, as a first use does once
    print("| Set | Wall s | CPU s | Peak MB | The other's wall s | Ours ÷ the other's |\n|---|" + "--:|" * 5)
    for folder in options.folders:
        turns = [[link(command, folder) for command in commands] for _ in range(options.runs)]
        ours, *others = map(min, zip(*turns, strict=True))
        beside = f"{others[0].wall:.1f} | {ours.wall / others[0].wall:.2f}" if others else " | "
        print(f"| {folder.name} | {ours} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
