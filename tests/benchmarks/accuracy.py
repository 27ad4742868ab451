"""Accuracy with no spec on data sets with known truth, without labels and with 500 taken from that truth.

PAIRDESK_DATA=FOLDER python -m tests.benchmarks.accuracy [SET ...] [--seed N]

A set is a folder with a.csv, any further files as b.csv, c.csv and so on, and truth.csv.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np

from engine.decide.cutoffs import cutoffs_for_rates
from engine.decide.truth import pair_accuracy
from engine.pipeline.linking.request import LinkRequest, plan_request
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.results.evaluate import evaluate, read_truth
from tests.benchmarks.labels import labelled


class TrueMatches:
    def __init__(self, analysis, truth):
        self._files, self._truth = (analysis.a, analysis.b), truth

    def __contains__(self, ids):
        rows = (file.rows_of([one]) for file, one in zip(self._files, ids, strict=True))
        return bool(self._truth.is_match(*rows)[0])


def figures(analysis, truth):
    claimed = analysis.ranking.linkage(cutoffs_for_rates(analysis.ranking, 0.01)).links
    at_claim, overall = pair_accuracy(truth, claimed.a, claimed.b), evaluate(analysis, truth)
    return (
        f"{overall.best_guess.f1:.4f} | {1 - at_claim.precision:.2%} | {at_claim.recall:.3f} | "
        f"{overall.expected_matches / truth.count:.2f}"
    )


def measure(folder, seed, scratch):
    request = LinkRequest(
        tuple(sorted(folder.glob("?.csv"))), scratch / "project", seed=seed, reading={"id_column": ["id"]}
    )
    analysis = run(plan_request(request))
    truth = read_truth(analysis, folder / "truth.csv")
    print(f"| {folder.name} | none | {figures(analysis, truth)} |", flush=True)
    for label_weight in (None, 0.0, 0.999):
        copy = open_analysis(shutil.copytree(scratch / "project", scratch / str(label_weight)))
        after = labelled(copy, TrueMatches(analysis, truth), 0.0, np.random.default_rng(0), label_weight)
        name = f"500, λ = {after.fit.label_weight:g}" + " (automatic)" * (label_weight is None)
        print(f"| | {name} | {figures(after, truth)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    options, data = parser.parse_args(), Path(os.environ["PAIRDESK_DATA"])
    print("| Set | Labels | F1 | False at a claimed 1% | Recall there | Expected ÷ true matches |")
    print("|---|---|--:|--:|--:|--:|")
    for name in options.sets or sorted(truth.parent.name for truth in data.glob("*/truth.csv")):
        with tempfile.TemporaryDirectory() as scratch:
            measure(data / name, options.seed, Path(scratch))


if __name__ == "__main__":
    main()
