"""Repeat Tables 4 and 5 of the Bai and Binette poster on simulated files with a true overlap of 36.

python -m tests.benchmarks.poster [--seeds 100]
"""

import argparse
from collections import defaultdict

import numpy as np

from engine.bayes.gibbs import sample_posterior
from engine.bayes.graph import candidate_graph
from engine.bayes.population import population_counts
from engine.bayes.posterior import SamplerSettings
from engine.compare.labels import NO_LABELS
from engine.decide import bayes_rules
from engine.decide.rules import BAYES_RULES, Rule
from tests.engine.bayes.examples import comparisons_of

SIZE_A, SIZE_B, OVERLAP, FIELDS = 200, 50, 36, 5
# Equally likely values in a field (homonymy is one over that), and the variation rate.
NOISE = {"moderate": (6, 0.15), "high": (5, 0.15), "severe": (4, 0.25)}


def simulate(seed, values, variation):
    """Record j of the second file is record j of the first, for j below OVERLAP, until both are shuffled."""
    random = np.random.default_rng(seed)
    a, b = random.integers(values, size=(SIZE_A, FIELDS)), random.integers(values, size=(SIZE_B, FIELDS))
    changed = random.random((OVERLAP, FIELDS)) < variation
    b[:OVERLAP] = (a[:OVERLAP] + changed * random.integers(1, values, changed.shape)) % values
    order = random.permutation(SIZE_A)  # so that no tie falls the right way by its position
    partner = np.where(np.arange(SIZE_B) < OVERLAP, np.argsort(order)[:SIZE_B], -1)
    levels = 1 + (a[order][:, None] == b[None])
    return comparisons_of(levels, np.ones((SIZE_A, SIZE_B), bool), 3), partner


def run(noise, seeds):
    results, intervals = defaultdict(list), []
    for seed in range(seeds):
        comparisons, partner = simulate(seed, *NOISE[noise])
        posterior = sample_posterior(candidate_graph(comparisons, NO_LABELS), SamplerSettings(seed=seed))
        overlap = population_counts(posterior).overlap
        intervals.append((overlap.low, overlap.high, overlap.low <= OVERLAP <= overlap.high))
        for rule in BAYES_RULES:
            links, _ = bayes_rules.estimate(posterior, Rule(rule))
            estimate = np.full(SIZE_B, -1)
            estimate[posterior.b[links]] = posterior.a[links]
            f1 = 2 * (estimate == partner)[:OVERLAP].sum() / (len(links) + OVERLAP)
            results[rule].append((len(links), abs(len(links) - OVERLAP), (estimate != partner).sum(), f1))
    low, high, covered = np.mean(intervals, axis=0)
    lead = f"{noise} | {low:.1f} to {high:.1f} | {covered:.0%}"
    for rule, rows in results.items():
        links, error, misclassified, f1 = np.mean(rows, axis=0)
        print(f"| {lead} | {rule} | {links:.1f} | {error:.1f} | {misclassified:.1f} | {f1:.3f} |", flush=True)
        lead = "| |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = parser.parse_args().seeds
    print("| Noise | Interval | Covers | Rule | Links | Count error | Misclassified | F1 |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    for level in NOISE:
        run(level, seeds)
