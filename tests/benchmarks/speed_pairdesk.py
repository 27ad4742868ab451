"""Pairdesk's side of the speed benchmark: `python -m tests.benchmarks.speed_pairdesk FILES OUT`.

The default model, a whole project saved to disk, and the links by the F-score rule. With a third argument,
nothing is given: fields and passes are proposed, and the export has entity numbers and people too.
"""

import sys
from pathlib import Path

from engine.decide.rules import Rule
from engine.pipeline.results.export import ExportOptions, export
from engine.spec.linkage import Spec
from tests.benchmarks.speed_task import SPEC, Clock
from tests.linked import link_files


def main(files, out, unaided=False):
    clock = Clock()

    def follow(stage, _):
        if unaided and clock.stage in ("read", "set up") and stage != "Sorting into blocks":
            is_reading = stage.startswith(("Reading", "Standardising", "Checking the records"))
            clock.start("read" if is_reading else "set up")
        elif stage == "Sorting into blocks":
            clock.start("compare")
        elif stage.startswith("Fitting"):
            clock.start("fit")
        elif stage == "Saving the project":
            clock.start("write")

    clock.start("read")
    analysis = link_files(
        files / "a.csv", files / "b.csv", Spec(SPEC.version) if unaided else SPEC, out / "project", follow
    )
    export(analysis, out / "export", ExportOptions(Rule("f-score"), people=bool(unaided)))
    clock.report(pairs=int(analysis.comparisons.counts.sum()), retained=len(analysis.comparisons))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
