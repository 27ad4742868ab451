"""The default model on many sets with known truth, in minutes: each set is compared once, and cached.

python -m tests.benchmarks.quick FOLDER... --cache DIR [--rough hashed ...] [--without related ...]

A set is a folder with truth.csv and a.csv, b.csv and so on, whose ids are in the column "id". Empty the
cache after a change to the set-up or the comparators. `--without` adds a column for each of the model's
settings, with that part turned off; NAME=VALUE changes a number instead.
"""

import argparse
import csv
import pickle
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np

import engine
from engine.compare.comparisons import Comparisons
from engine.compare.labels import NO_LABELS
from engine.decide.cutoffs import cutoffs_for_rates, default_cutoffs
from engine.decide.entities import entities
from engine.decide.f_score import f_score_linkage
from engine.decide.ranking import rank
from engine.graphs import components
from engine.model.anchored.family import AnchoredFamily
from engine.model.anchored.settings import SETTINGS
from engine.model.family import ModelInput
from engine.pipeline.project.analysis import open_analysis
from engine.spec.linkage import Spec
from tests.benchmarks.roughening import ROUGHENINGS


@dataclass(frozen=True)
class Compared:
    pairs: Comparisons
    spec: Spec
    people: tuple  # each table's true person for each record


@dataclass(frozen=True)
class Outcome:
    f1: float
    false_at_claim: float  # where 1% is claimed
    wrong: int  # these three are at the default cutoffs
    lost: int
    to_review: int
    true: int
    seconds: float

    def __str__(self):
        counts = f"{self.wrong} wrong, {self.lost} lost, {self.to_review} to review"
        return f"{self.f1:.4f} {self.false_at_claim:6.2%} ({counts})"


def _columns(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        headings, *rows = csv.reader(file)
    return {name: [row[at] for row in rows] for at, name in enumerate(headings)}


def _roughened(paths, roughening, folder):
    files = list(map(_columns, paths))
    ids = [columns.pop("id") for columns in files]
    for path, own, columns in zip(paths, ids, ROUGHENINGS[roughening](files), strict=True):
        with (folder / path.name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["id", *columns], *zip(own, *columns.values(), strict=True)])
    return [folder / path.name for path in paths]


def _true_people(analysis, truth):
    tables = [analysis.a] if analysis.deduplicating else [analysis.a, analysis.b]
    ids = [one.rpartition(":")[2] for table in tables for one in table.ids.to_pylist()]
    row = {one: at for at, one in enumerate(ids)}
    first = {}
    edges = (
        zip(truth["id_a"], truth["id_b"], strict=True)
        if "id_a" in truth
        else [
            (one, first.setdefault(entity, one))
            for one, entity in zip(truth["id"], truth["entity"], strict=True)
        ]
    )
    person = components(len(ids), *np.array([(row[a], row[b]) for a, b in edges], int).reshape(-1, 2).T)
    return person[: len(analysis.a)], person[-len(analysis.b) :]


def compared(folder, roughening, cache):
    saved = cache / f"{folder.name}{'+' + roughening if roughening else ''}.pickle"
    if not saved.exists():
        with tempfile.TemporaryDirectory() as name:
            scratch, paths = Path(name), sorted(folder.glob("?.csv"))
            paths = _roughened(paths, roughening, scratch) if roughening else paths
            with patch("engine.model.pruning.KEPT_WHOLE", 2**31):  # another model may want the hopeless pairs
                engine.link(*paths, id_column="id", project=scratch / "project")
            analysis = open_analysis(scratch / "project")
            people = _true_people(analysis, _columns(folder / "truth.csv"))
            cache.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(pickle.dumps(Compared(analysis.comparisons, analysis.spec, people)))
    return pickle.loads(saved.read_bytes())


def _pairs_within(groups):
    sizes = np.unique(groups, return_counts=True)[1]
    return int(sizes @ (sizes - 1) // 2)


def scores_with(known, settings):
    family, data = AnchoredFamily(settings), ModelInput(known.pairs, known.spec.cardinality)
    fit = family.fit(data, known.spec.model)
    return family.learn(fit, family.score(fit, data), data)


def outcome(known, settings=SETTINGS):
    pairs, (of_a, of_b), started = known.pairs, known.people, time.process_time()
    scores = scores_with(known, settings)[1]
    seconds, ranking = time.process_time() - started, rank(pairs, scores, NO_LABELS, known.spec.cardinality)
    size = len(of_a) + len(of_b)
    true = (
        _pairs_within(of_a)
        if pairs.deduplicating
        else np.bincount(of_a, None, size) @ np.bincount(of_b, None, size)
    )

    def is_true(some):
        return of_a[some.a] == of_b[some.b]

    def counted(linkage):
        """The pairs that are linked, the right ones among them, and the true pairs that wait for review."""
        waiting = is_true(linkage.undecided)
        if not pairs.deduplicating:
            return len(linkage.links), is_true(linkage.links).sum(), waiting.sum()
        person = entities(linkage, NO_LABELS, len(of_a), pairs.sources and ranking.kept_apart).entity
        waiting &= person[linkage.undecided.a] != person[linkage.undecided.b]
        return _pairs_within(person), _pairs_within(person.astype(np.int64) * size + of_a), waiting.sum()

    best, default = counted(f_score_linkage(ranking)), ranking.linkage(default_cutoffs(scores))
    claimed, (linked, right, waiting) = (
        ranking.linkage(cutoffs_for_rates(ranking, 0.01)).links,
        counted(default),
    )
    return Outcome(
        f1=2 * best[1] / (best[0] + true) if true else float(not best[0]),
        false_at_claim=np.count_nonzero(~is_true(claimed)) / max(len(claimed), 1),
        wrong=linked - right,
        lost=true - right - waiting,
        to_review=len(default.undecided),
        true=true,
        seconds=seconds,
    )


def changed(change):
    name, _, value = change.partition("=")
    return replace(SETTINGS, **{name: float(value) if value else False})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--rough", nargs="*", choices=ROUGHENINGS, default=())
    parser.add_argument("--without", nargs="*", default=())
    options = parser.parse_args()
    print("| Set | F1, and false at a claimed 1% |", *(f"Without {one} |" for one in options.without))
    for folder in options.sets:
        for roughening in ("", *options.rough):
            known = compared(folder, roughening, options.cache)
            found = (outcome(known, one) for one in (SETTINGS, *map(changed, options.without)))
            print(f"| {folder.name} {roughening} |", *(f"{one} |" for one in found), flush=True)


if __name__ == "__main__":
    main()
