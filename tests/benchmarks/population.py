"""The sampler and every rule on the public two-file sets in $PAIRDESK_DATA, through the command line.

python -m tests.benchmarks.population [SET...]. Needs Linux or macOS.
"""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.speed import f1, pairs_in
from tests.benchmarks.timing import PAIRDESK, timed

RULES = ("sadinle", "augmented", "f-score", "count")


def pairdesk(*arguments):
    """Gives wall seconds, CPU seconds and peak megabytes."""
    return timed(*PAIRDESK, *arguments)


def measure(files, scratch):
    """One row for the table of rules, and one for that of the sampler."""
    project, out, truth = scratch / "project", scratch / "out", files / "truth.csv"

    def export(rule):
        pairdesk("export", project, "--rule", rule, "--out", out, "--overwrite")
        return f"{f1(out / 'links.csv', truth):.4f} ({len(pairs_in(out / 'links.csv')):,})"

    pairdesk("link", files / "a.csv", files / "b.csv", "--id", "id", "--project", project)
    without_draws = export("f-score")
    wall, cpu, peak = pairdesk("posterior", project)
    rules = [files.name, without_draws, *map(export, RULES)]
    population = json.loads((out / "summary.json").read_text(encoding="utf-8"))["population"]
    overlap = "{mean:,.0f} ({low:,.0f} to {high:,.0f})".format(**population["overlap"])
    mixing = "{worst_r_hat:.3f} | {effective_draws:,.0f}".format(**population["convergence"])
    cost = f"{wall:.1f} | {cpu:.1f} | {peak:,.0f}"
    return rules, [files.name, f"{len(pairs_in(truth)):,}", overlap, mixing, cost]


def print_table(header, rows):
    for row in (header, ["---", *["--:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    data = Path(os.environ["PAIRDESK_DATA"])
    measured = []
    for name in sys.argv[1:] or sorted(path.parent.name for path in data.glob("*/b.csv")):
        with TemporaryDirectory() as scratch:
            measured.append(measure(data / name, Path(scratch)))
    by_rule, by_sampler = zip(*measured, strict=True)
    print_table(["F1 (links)", "f-score, no draws", *RULES], by_rule)
    print_table(
        ["Set", "True overlap", "Posterior", "R-hat", "Effective draws", "Wall s", "CPU s", "Peak MB"],
        by_sampler,
    )
