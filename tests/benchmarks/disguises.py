"""F1 with no spec when columns are renamed and reordered, or dates are respelled.

PAIRDESK_DATA=FOLDER python -m tests.benchmarks.disguises [SET ...]
"""

import os
import sys
import tempfile
from pathlib import Path

from engine.pipeline.results.evaluate import evaluate, read_truth
from engine.records.read.files import read_records
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.engine.records.examples import DISGUISES
from tests.linked import link_files


def f1(tables, truth):
    """The truth is a file, or has been read already."""
    with tempfile.TemporaryDirectory() as folder:
        analysis = link_files(tables[0], tables[1] if tables[1:] else None, Spec(SPEC_VERSION), Path(folder))
        known = read_truth(analysis, truth) if isinstance(truth, Path) else truth
        return evaluate(analysis, known).best_guess.f1


def differ(tables, others):
    return any(one.columns != other.columns for one, other in zip(tables, others, strict=True))


def main():
    data = Path(os.environ["PAIRDESK_DATA"])
    print(f"{'set':22}{'as given':>10}", *(f"{name:>18}" for name in DISGUISES))
    for name in sys.argv[1:] or sorted(truth.parent.name for truth in data.glob("*/truth.csv")):
        tables, truth = (
            [read_records(path) for path in sorted(data.glob(f"{name}/[ab].csv"))],
            data / name / "truth.csv",
        )
        disguised = [disguise(tables) for disguise in DISGUISES.values()]
        scores = [
            f"{f1(others, truth):18.4f}" if differ(tables, others) else f"{'no dates':>18}"
            for others in disguised
        ]
        print(f"{name:22}{f1(tables, truth):10.4f}", *scores, flush=True)


if __name__ == "__main__":
    main()
