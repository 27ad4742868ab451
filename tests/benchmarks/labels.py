"""Whether simulated labels help when some are wrong.

python -m tests.benchmarks.labels [--runs 200]

Each run simulates its own two files, made hard by dropping columns, and labels them in five rounds.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.evaluate import evaluate, read_truth
from engine.simulation.census import Simulation, simulate, write_simulation
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.spec.model import ModelSpec
from tests.linked import link_files

RECORDS, LABELS, ROUNDS = 5_000, 500, 5
COLUMNS = ["id", "first_name", "last_name", "age", "sex", "street_name"]


def linked(folder, seed):
    made = simulate(RECORDS, seed, "rural")
    write_simulation(Simulation(made.a.select(COLUMNS), made.b.select(COLUMNS), made.truth), folder)
    spec = Spec(SPEC_VERSION, seed=seed, a=Source(id_column="id"), b=Source(id_column="id"))
    analysis = link_files(folder / "a.csv", folder / "b.csv", spec, folder / "project")
    return analysis, {(row["id_a"], row["id_b"]) for row in made.truth.to_pylist()}


def labelled(analysis, matches, wrong, rng, label_weight=None):
    for _ in range(ROUNDS):
        asked = [(draw.id_a, draw.id_b) for draw in draw_sample(analysis, LABELS // ROUNDS)]
        verdicts = [
            (*pair, "match" if (pair in matches) != (rng.random() < wrong) else "nonmatch") for pair in asked
        ]
        record_labels(analysis.project.folder, "simulated", verdicts)
        analysis = refit(analysis, ModelSpec(label_weight=label_weight))
    return analysis


def one_run(seed, wrong):
    with tempfile.TemporaryDirectory() as scratch:
        before, matches = linked(Path(scratch), seed)
        truth = read_truth(before, Path(scratch) / "truth.csv")
        after = labelled(before, matches, wrong, np.random.default_rng(seed))
        f1 = [evaluate(analysis, truth).best_guess.f1 for analysis in (before, after)]
        return [*f1, f1[1] > f1[0]]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    print("| Wrong labels | Runs | F1 without labels | F1 with | Runs that gain |\n|---|---|---|---|---|")
    for wrong in (0.0, 0.03):
        before, after, gains = np.mean([one_run(seed, wrong) for seed in range(runs)], axis=0)
        print(f"| {wrong:.0%} | {runs} | {before:.4f} | {after:.4f} | {gains:.0%} |", flush=True)


if __name__ == "__main__":
    main()
