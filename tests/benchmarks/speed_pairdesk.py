"""Pairdesk's side of the speed benchmark: `python -m tests.benchmarks.speed_pairdesk FILES OUT`.

The default model, a whole project saved to disk, and a whole export by the F-score rule.
"""

import sys
from pathlib import Path

from engine.decide.rules import Rule
from engine.pipeline.linking.link import link_files
from engine.pipeline.results.export import ExportOptions, export
from tests.benchmarks.speed_task import SPEC, Clock


def main(files, out):
    clock = Clock()

    def follow(stage, _):
        if stage == "Sorting into blocks":
            clock.start("compare")
        elif stage.startswith("Fitting"):
            clock.start("fit")
        elif stage == "Saving the project":
            clock.start("write")

    clock.start("read")
    analysis = link_files(files / "a.csv", files / "b.csv", SPEC, out / "project", follow)
    export(analysis, out / "export", ExportOptions(Rule("f-score")))
    clock.report(pairs=int(analysis.comparisons.counts.sum()), retained=len(analysis.comparisons))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
