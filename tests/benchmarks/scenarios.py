"""True against claimed error rates, with no spec, on scenarios drawn from a range of seeds.

python -m tests.benchmarks.scenarios [--first 0] [--count 300] [--most-records 20000] [--processes 1]
python -m tests.benchmarks.scenarios --seeds 7 12 --verbose     also the fields, passes and warnings
python -m tests.benchmarks.scenarios --seeds 7 --write FOLDER   only write its files, in FOLDER/7
python -m tests.benchmarks.scenarios --subject companies        only those; or people, products or papers

Seeds under 10,000 are for tuning. Those from 200,000 are kept for the published figures.
"""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.results.decision import decide
from engine.pipeline.results.evaluate import evaluate, read_truth
from engine.spec.options import spec_with_options
from tests.linked import link_files
from tests.scenarios.files import make_files, true_pairs, write_files
from tests.scenarios.scenario import MOST_RECORDS, about, draw_scenario
from tests.scenarios.things import SUBJECTS

CLAIM, MOST_FALSE, MOST_LOST = 0.01, 0.05, 0.10
HEADER = (
    "  seed verdict      F1   true | at 1%: links false | default: links false claimed | "
    "review  lost blocked     s"
)


@dataclass(frozen=True)
class LinkCount:
    links: int
    false: int
    claimed_false: float

    @property
    def rate(self):
        return self.false / max(self.links, 1)

    @property
    def claimed_rate(self):
        return self.claimed_false / max(self.links, 1)


@dataclass(frozen=True)
class Trial:
    """How one scenario's linkage compares with its truth."""

    true: int
    f1: float
    at_claim: LinkCount
    at_default: LinkCount
    to_review: int
    lost: int  # neither linked nor for review, at the default cutoffs
    not_candidates: int
    warnings: tuple[str, ...]
    repeats: bool  # one of two files holds a person twice, which a one-to-one linkage should warn of

    @property
    def failed(self):
        """One pair alone is never a failure, since it is over 5% of a small enough count."""
        too_false = self.at_claim.false > max(1, MOST_FALSE * self.at_claim.links)
        return too_false or self.lost > max(1, MOST_LOST * self.true)

    @property
    def verdict(self):
        return (("good", "alarm"), ("SILENT", "loud"))[self.failed][bool(self.warnings)]


def link_scenario(scenario, folder):
    """Link with no spec; give the analysis and the files, which hold the truth."""
    files = make_files(scenario)
    write_files(files, folder)
    second = folder / "b.csv" if len(files) == 2 else None
    spec = spec_with_options(None, id_column="id")
    return link_files(folder / "a.csv", second, spec, folder / "project"), files


def judge(analysis, files, folder):
    def count(linkage):
        false = files[0].person[linkage.links.a] != files[-1].person[linkage.links.b]
        return LinkCount(len(linkage.links), int(false.sum()), linkage.expected_false_matches)

    def among(pairs):
        return np.isin(a * len(analysis.b) + b, pairs.a.astype(np.int64) * len(analysis.b) + pairs.b)

    a, b = np.array(true_pairs(files), np.int64).reshape(-1, 2).T
    default = decide(analysis, Rule())
    entity = default.clusters and default.clusters.entity
    linked = among(default.linkage.links) if entity is None else entity[a] == entity[b]
    return Trial(
        true=len(a),
        f1=evaluate(analysis, read_truth(analysis, folder / "truth.csv")).best_guess.f1 if len(a) else np.nan,
        at_claim=count(decide(analysis, Rule(false_match_rate=CLAIM)).linkage),
        at_default=count(default.linkage),
        to_review=len(default.linkage.undecided),
        lost=int((~linked & ~among(default.linkage.undecided)).sum()),
        not_candidates=int((~among(analysis.comparisons)).sum()),
        warnings=analysis.warnings,
        repeats=len(files) == 2 and any(len(set(file.person)) < len(file.person) for file in files),
    )


def run_seed(seed, most_records, verbose, subject="people"):
    """The trial, or None if there was no result, and what to print."""
    scenario, start = about(subject, draw_scenario(seed, most_records)), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            analysis, files = link_scenario(scenario, Path(scratch))
            t = judge(analysis, files, Path(scratch))
        except Exception as error:  # a bug in one scenario must not hide the others
            outcome = "refused" if isinstance(error, PairdeskError) else "CRASHED"
            return None, f"{seed:6} {outcome} {error!r} {scenario}"
    line = (
        f"{seed:6} {t.verdict:7} {t.f1:7.3f} {t.true:6} | {t.at_claim.links:11} {t.at_claim.rate:6.1%} | "
        f"{t.at_default.links:13} {t.at_default.rate:6.1%} {t.at_default.claimed_rate:7.1%} | "
        f"{t.to_review:6} {t.lost:5} {t.not_candidates:7} {time.perf_counter() - start:5.1f}  {scenario}"
    )
    details = [*analysis.spec.fields, *analysis.spec.passes, *t.warnings] if verbose else []
    return t, "\n         ".join([line, *map(str, details)])


def pooled(counts):
    total = LinkCount(*(sum(getattr(one, name) for one in counts) for name in LinkCount.__annotations__))
    return f"{total.rate:.2%} false of {total.links:,} links, claimed {total.claimed_rate:.2%}"


def print_totals(trials):
    done = {seed: trial for seed, trial in trials.items() if trial}

    def seeds(*verdicts):
        return [seed for seed, trial in done.items() if trial.verdict in verdicts]

    good, all_done = seeds("good", "alarm"), list(done.values())
    print(f"\nScenarios: {len(trials)}; refused or crashed: {[seed for seed in trials if seed not in done]}")
    print(f"Mean F1, where there are matches: {np.nanmean([t.f1 for t in all_done]):.4f}")
    print(f"Pooled at a claimed 1%: {pooled([t.at_claim for t in all_done])}")
    print(f"  in fits with no warning: {pooled([t.at_claim for t in all_done if not t.warnings])}")
    print(f"Pooled at the default cutoffs: {pooled([t.at_default for t in all_done])}")
    print(f"Matches lost: {sum(t.lost for t in all_done):,} of {sum(t.true for t in all_done):,}")
    print(f"Silent failures: {len(seeds('SILENT'))} {seeds('SILENT')}")
    print(f"Failures with a warning: {len(seeds('loud'))} {seeds('loud')}")
    for title, among in (
        ("Good fits that warn", good),
        (
            "  without those where a file of two repeats people",
            [one for one in good if not done[one].repeats],
        ),
    ):
        warned = [seed for seed in among if done[seed].warnings]
        print(f"{title}: {len(warned)} of {len(among)} ({len(warned) / max(len(among), 1):.1%}) {warned}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", help="in place of --first and --count")
    parser.add_argument("--most-records", type=int, default=MOST_RECORDS)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--subject", choices=["people", *SUBJECTS])
    parser.add_argument("--verbose", action="store_true")
    parser.add_argument("--write", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    seeds = options.seeds or range(options.first, options.first + options.count)
    if options.write:
        for seed in seeds:
            scenario = about(options.subject, draw_scenario(seed, options.most_records))
            write_files(make_files(scenario), options.write / str(seed))
        return
    run = partial(
        run_seed, most_records=options.most_records, verbose=options.verbose, subject=options.subject
    )
    trials = {}
    print(HEADER)
    with ProcessPoolExecutor(options.processes) as pool:
        results = pool.map(run, seeds) if options.processes > 1 else map(run, seeds)
        for seed, (trial, text) in zip(seeds, results, strict=True):
            trials[seed] = trial
            print(text, flush=True)
    print_totals(trials)


if __name__ == "__main__":
    main()
