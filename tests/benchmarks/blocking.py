"""What the proposed blocking keeps: `python -m tests.benchmarks.blocking SET...`.

A set is a folder with a.csv, b.csv (absent for deduplication) and truth.csv. Fields and passes are proposed
without the truth, which is read only afterwards.
"""

import itertools
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from engine.blocking.passes import candidate_pairs
from engine.compare.candidates import compare
from engine.compare.labels import NO_LABELS
from engine.compare.search import search_sample
from engine.decide.blocking_loss import blocking_loss
from engine.model.train import train
from engine.pipeline.linking.passes import propose_passes
from engine.progress import silent
from engine.records.clean.standardise import standardise
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_grid, read_records
from engine.spec.blocking import leaves_pairs_out
from engine.spec.linkage import SPEC_VERSION, Spec


def true_pairs(folder, a, b):
    truth = read_grid(folder / "truth.csv").table
    if b is not None:
        return [pc.index_in(truth[name], side.ids).to_numpy() for name, side in (("id_a", a), ("id_b", b))]
    rows = truth.append_column("row", pc.index_in(truth["id"], a.ids))
    entities = rows.group_by("entity").aggregate([("row", "list")])["row_list"].to_pylist()
    return np.array([pair for rows in entities for pair in itertools.combinations(sorted(rows), 2)]).T


def estimated_loss(records, comparisons, passes):
    """The estimate of matches lost in blocking, and the seconds that it adds to a linkage."""
    spec = Spec(SPEC_VERSION, passes=passes)
    _, scores = train(comparisons, NO_LABELS, spec.model, spec.cardinality)
    start, search, searched = time.perf_counter(), None, None
    if leaves_pairs_out(passes):
        search = search_sample(records, passes, spec.seed, silent)
        cardinality = "many-to-many" if records.deduplicating else spec.cardinality
        _, searched = train(search.comparisons, NO_LABELS, spec.model, cardinality)
    return blocking_loss(comparisons, scores, spec, search, searched), time.perf_counter() - start


def main(folders):
    print(
        "| Set | Passes | Candidates | True pairs found | and retained "
        "| Lost | Estimate | Set-up s | Comparing s | Estimate s |"
    )
    print("|---" + "|--:" * 9 + "|")
    for folder in map(Path, folders):
        a = read_records(folder / "a.csv")
        b = read_records(folder / "b.csv") if (folder / "b.csv").exists() else None
        start = time.perf_counter()
        records = standardise(a, b, suggest_fields(a, b).fields)
        passes = propose_passes(records)
        proposed = time.perf_counter()
        comparisons = compare(records, passes)
        compared = time.perf_counter()
        loss, seconds = estimated_loss(records, comparisons, passes)
        truth = true_pairs(folder, a, b)
        found = np.any([one.holds(*truth) for one in candidate_pairs(records, passes).passes], axis=0)
        print(
            f"| {folder.name} | {len(passes)} | {comparisons.counts.sum():,} | {found.mean():.2%} "
            f"| {np.mean(comparisons.find(*truth) >= 0):.2%} "
            f"| {np.sum(~found):,} | {loss.lost:,.1f} "
            f"| {proposed - start:.1f} | {compared - proposed:.1f} | {seconds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:])
