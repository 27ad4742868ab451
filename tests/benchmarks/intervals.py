"""How often the samples' 95% intervals hold the true number of errors, and how wide they are.

python -m tests.benchmarks.intervals PROJECT TRUTH [--samples 200] [--pairs 200] [--records 200]

The project, which is only read, links two files and has no labels. A simulated clerk, who is never wrong,
answers each sample but can choose only among the records shown. The errors are those left afterwards.
"""

import argparse
from pathlib import Path

import numpy as np

from engine.compare.labels import Labels
from engine.decide import unlinked_records
from engine.decide.design_rates import RandomSample
from engine.decide.ranking import rank
from engine.decide.unlinked_records import NO_MATCH, RecordSample, match_chance, sampled_side, stratify
from engine.pipeline.clerical.record_sample import partners_of
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.results.evaluate import read_truth
from engine.review.record_questions import pick_records
from engine.review.sampling import pick_pairs


def ranked_with(ranking, truth, a, b, design_weight):
    order = np.lexsort((b, a))
    a, b = a[order], b[order]
    labels = Labels(a, b, ranking.pairs.find(a, b), truth.is_match(a, b), design_weight[order])
    return rank(ranking.pairs, ranking.scores, labels, ranking.cardinality)


def sampled_pairs(analysis, truth, size, rng):
    ranking, pairs = analysis.ranking, analysis.pairs
    picks = pick_pairs(ranking, ranking.is_open, size, rng, 1.0)
    at, weight = [one.pair for one in picks], np.array([1 / one.inclusion_probability for one in picks])
    drawn = np.ones(len(at), bool)
    return RandomSample(ranked_with(ranking, truth, pairs.a[at], pairs.b[at], weight), drawn, drawn)


def pair_trials(analysis, truth, size, samples):
    is_match = truth.is_match(analysis.pairs.a, analysis.pairs.b)
    for seed in range(samples):
        sample = sampled_pairs(analysis, truth, size, np.random.default_rng(seed))
        found = sample.false_matches(analysis.cutoffs)
        yield "False", found and found.estimate, np.sum(~is_match[sample.ranking.linked(analysis.cutoffs)])


def record_trials(analysis, truth, size, samples):
    ranking, cutoffs, side = analysis.ranking, analysis.cutoffs, sampled_side(analysis.ranking)
    free = unlinked_records.unlinked(ranking, cutoffs, side)
    ends = np.divmod(truth.keys, truth.size_b)
    partner, shown, frame = np.full(len(free), NO_MATCH), np.full(len(free), NO_MATCH), np.flatnonzero(free)
    partner[ends[side]] = ends[1 - side]
    offered = dict(zip(frame.tolist(), partners_of(analysis, side, frame), strict=True))
    for row, some in offered.items():
        shown[row] = partner[row] if partner[row] in some else NO_MATCH
    matched = np.sum(partner[free] >= 0)
    print(f"{len(frame):,} unlinked records; {matched:,} have a match, shown for {np.sum(shown >= 0):,}.")
    strata = stratify(ranking, side, free, np.zeros(len(free), int))
    chance = match_chance(ranking, side, ranking.undecided(cutoffs))
    true_pairs = ranking.pairs.find(*ends)
    for seed in range(samples):
        rows, _ = pick_records(strata, free, chance, size, np.random.default_rng(seed))
        asked = np.array([(row, other) for row in rows.tolist() for other in offered[row]]).T
        after = ranked_with(ranking, truth, asked[side], asked[1 - side], np.ones(asked.shape[1]))
        sample = RecordSample(after, ranking, side, strata, rows, shown[rows])
        left = unlinked_records.unlinked(after, cutoffs, side)[ends[side]]
        missed = left & ~np.isin(true_pairs, after.undecided(cutoffs))
        yield "Missed", sample.missed_matches(cutoffs), missed.sum()
        yield "Missed or undecided", sample.missed_matches(cutoffs, with_undecided=True), left.sum()


def report(trials):
    by_name = {}
    for name, one, true in trials:
        by_name.setdefault(name, []).extend([(one.count, one.low, one.high, true)] if one else [])
    for name, rows in by_name.items():
        if not rows:
            print(f"| {name} | 0 | | | | |")
            continue
        count, low, high, true = np.reshape(rows, (-1, 4)).T
        covered, width = np.mean((low <= true) & (true <= high)), np.mean(high - low)
        print(
            f"| {name} | {len(rows)} | {true.mean():.0f} | {count.mean():.0f} | {covered:.1%} | {width:.0f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("truth", type=Path)
    for name in ("samples", "pairs", "records"):
        parser.add_argument(f"--{name}", type=int, default=200)
    options = parser.parse_args()
    analysis = open_analysis(options.project)
    truth = read_truth(analysis, options.truth)
    records = list(record_trials(analysis, truth, options.records, options.samples))
    print(
        "| Errors | Figures given | True | Mean estimate | Covered | Mean width |\n|---|--:|--:|--:|--:|--:|"
    )
    report([*pair_trials(analysis, truth, options.pairs, options.samples), *records])


if __name__ == "__main__":
    main()
