"""What finer name levels gain on small, noisy files: `python -m tests.benchmarks.small_noisy [DRAWS]`.

Each record has two names and two coded bands. In the second file three of the four are spoilt: a name by one
to three slips, and a band by a blank or, one time in four, another code.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from engine.decide.rules import Rule
from engine.pipeline.results.decision import decide
from engine.records.read.files import read_records
from engine.simulation.mistakes import LETTERS, mistype
from engine.simulation.people import given_name_frequencies, surname_frequencies
from engine.spec.fields import Field, Recipe
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_files

SIZES, OVERLAPS, BANDS = (500, 150), (0.1, 0.5, 0.9), np.array(list("ABCDEFGH"))


def spec_with(given_name, surname):
    fields = (
        Field("given name", "given-name", given_name, Recipe(("given_name",)), swaps_with="surname"),
        Field("surname", "surname", surname, Recipe(("surname",)), role="household", swaps_with="given name"),
        *(Field(name, "category", "exact", Recipe((name,))) for name in ("age_band", "occupation")),
    )
    return Spec(SPEC_VERSION, fields)


COARSE, FINE = spec_with("given-name", "surname"), spec_with("given-name-fine", "surname-fine")


def noisy_files(size, overlap, seed):
    """Two tables, whose first `size * overlap` rows are the same people."""
    rng, shared = np.random.default_rng([seed, size, round(overlap * 100)]), round(size * overlap)
    second = np.append(np.arange(shared), np.arange(size, 2 * size - shared))
    spoilt = rng.integers(4, size=size) != np.arange(4)[:, None]
    a, b = {}, {}
    names = {"given_name": given_name_frequencies(seed % 2 == 0), "surname": surname_frequencies()}
    for (column, (values, shares)), wrong in zip(names.items(), spoilt, strict=False):
        drawn = values.take(rng.choice(len(values), 2 * size, p=shares / shares.sum()))
        a[column], b[column], slips = drawn[:size], drawn.take(second), rng.integers(1, 4, size) * wrong
        for slip in range(3):
            b[column] = mistype(b[column], slips > slip, LETTERS, rng)
    for column, wrong in zip(("age_band", "occupation"), spoilt[2:], strict=True):
        drawn = rng.choice(BANDS, 2 * size)
        mistaken = np.where(rng.random(size) < 0.25, rng.choice(BANDS, size), "")
        a[column], b[column] = drawn[:size], np.where(wrong, mistaken, drawn[second])
    return pa.table(a), pa.table(b), shared


def trial(size, overlap, seed, folder):
    """For coarse and then fine levels: F1, and the false and all links at a claimed 1%."""
    *tables, shared = noisy_files(size, overlap, seed)
    for name, table in zip("ab", tables, strict=True):
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")
    a, b = read_records(folder / "a.csv"), read_records(folder / "b.csv")

    def right(links):
        return np.sum((links.a == links.b) & (links.a < shared))

    for at, spec in enumerate((COARSE, FINE)):
        analysis = link_files(a, b, spec, folder / str(at))
        best = decide(analysis, Rule("f-score")).linkage.links
        claimed = decide(analysis, Rule(false_match_rate=0.01)).linkage.links
        yield 2 * right(best) / (len(best) + shared), len(claimed) - right(claimed), len(claimed)


def main(draws):
    print("| Records a file | Overlap | F1, coarse | F1, fine | False at a claimed 1%, coarse | Fine |")
    print("|--:|--:|--:|--:|--:|--:|")
    for size in SIZES:
        for overlap in OVERLAPS:
            results = []
            for seed in range(draws):
                with tempfile.TemporaryDirectory() as scratch:
                    results.append(list(trial(size, overlap, seed, Path(scratch))))
            f1, false, links = np.mean(results, axis=0).T
            cells = [*(f"{one:.3f}" for one in f1), *(f"{one:.1%}" for one in false / links)]
            print(f"| {size} | {overlap:.0%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
