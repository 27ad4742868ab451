"""Repeats the experiment of Winkler (2002) on simulated files, for docs/figures/papers.md.

Run as `python -m tests.benchmarks.winkler [--seed N] [--figures FOLDER]`.
"""

import argparse
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from engine.compare.candidates import compare
from engine.compare.comparisons import Comparisons
from engine.compare.labels import NO_LABELS, Labels
from engine.decide.cumulative import Cumulative, cumulative_curves
from engine.decide.efficacy import ERROR_LEVELS, Efficacy, matching_efficacy
from engine.decide.ranking import rank
from engine.export.figures import draw_cumulative, save_figure
from engine.model.train import train
from engine.records.clean.standardise import standardise
from engine.records.table import RecordTable
from engine.simulation.census import simulate
from engine.spec.blocking import Key, Pass
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source
from engine.spec.model import ModelSpec
from tests.engine.model.mixtures import winkler_fit
from tests.table_2 import TABLE_2

FIELDS = tuple(
    Field(name, kind, comparator, Recipe((name,)), role=role)
    for name, kind, comparator, role in [
        ("first_name", "given-name", "jaro-winkler", "person"),
        ("age", "age", "number", "person"),
        ("marital_status", "category", "exact", "person"),
        ("sex", "sex", "exact", "person"),
        ("last_name", "surname", "jaro-winkler", "household"),
        ("house_number", "house-number", "jaro-winkler", "household"),
        ("street_name", "street", "jaro-winkler", "household"),
        ("phone", "phone", "jaro-winkler", "household"),
        ("block", "category", "exact", "household"),  # for blocking only
    ]
)
BLOCKING = Pass((Key("block"), Key("last_name", "prefix", 1)))
MODELS = ("g3", "g1", "i1", "i0", "g0")
# Table 4: pairs, and their share of matches.
SAMPLES = {
    "small": {"A": (588, 0.33), "B": (516, 0.26), "C": (540, 0.24)},
    "large": {"A": (7612, 0.26), "B": (3031, 0.29), "C": (3287, 0.27)},
}
# Table 5: the share of matches found in files A, B and C, at each error level.
PUBLISHED = {
    "g3": [(0.967, 0.944, 0.922), (0.974, 0.974, 0.972), (0.976, 0.979, 0.979), (0.976, 0.980, 0.980)],
    "g1": [(0.965, 0.950, 0.932), (0.973, 0.967, 0.965), (0.976, 0.975, 0.976), (0.976, 0.978, 0.979)],
    "i1": [(0.956, 0.903, 0.867), (0.971, 0.965, 0.945), (0.975, 0.974, 0.968), (0.976, 0.978, 0.977)],
    "i0": [(0.959, 0.961, 0.945), (0.971, 0.972, 0.963), (0.976, 0.978, 0.973), (0.977, 0.980, 0.980)],
    "g0": [(0.954, 0.943, 0.936), (0.967, 0.964, 0.949), (0.969, 0.966, 0.956), (0.970, 0.971, 0.960)],
}


@dataclass(frozen=True)
class Scenario:
    model: str
    base: int | None = None
    sample: str = "none"
    label_weight: float = 0.0
    weighted: bool = False  # each label stands for the pairs that it was drawn from; the paper's do not
    iterations: int = 200
    alpha: float = 1.0

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(
            self.model, self.label_weight, iterations=self.iterations, base=self.base, alpha=self.alpha
        )

    @property
    def title(self) -> str:
        changes = [f"{self.iterations} iterations"] * (self.iterations != 200)
        return ", ".join([self.model, *changes, *[f"α = {self.alpha:g}"] * (self.alpha != 1)])


@dataclass(frozen=True, eq=False)
class Files:
    name: str
    comparisons: Comparisons  # on the paper's eight fields
    with_block: Comparisons  # the anchored model must know what made a pair a candidate
    truth: Labels
    seed: int

    def sample(self, scenario: Scenario) -> Labels:
        """The paper does not say how it drew its samples; these are random within matches and nonmatches."""
        if scenario.sample == "none":
            return NO_LABELS
        size, share = SAMPLES[scenario.sample][self.name]
        rng, design_weight = np.random.default_rng(self.seed), np.zeros(len(self.truth))
        for kind, count in ((True, round(size * share)), (False, size - round(size * share))):
            pairs = np.flatnonzero(self.truth.is_match == kind)
            design_weight[rng.choice(pairs, count, replace=False)] = (
                len(pairs) / count if scenario.weighted else 1
            )
        return replace(self.truth, design_weight=design_weight).where(design_weight > 0)

    def run(self, scenario: Scenario) -> tuple[tuple[Efficacy, ...], Cumulative]:
        if scenario.model == "anchored":
            _, scores = train(self.with_block, self.sample(scenario), scenario.spec, "one-to-one")
        else:
            _, scores = winkler_fit(self.comparisons, self.sample(scenario), scenario.spec)
        assigned = rank(self.comparisons, scores, NO_LABELS, "one-to-one").assigned
        return matching_efficacy(scores.weight, assigned, self.truth), cumulative_curves(scores, self.truth)


def simulated_files(name: str, seed: int) -> Files:
    made = simulate(**TABLE_2[name], seed=seed + ord(name))
    a, b = (RecordTable(name, one["id"], one.drop_columns("id"), Source(), "") for one in (made.a, made.b))
    blocked = compare(standardise(a, b, FIELDS), [BLOCKING], keep_all=True)
    comparisons = replace(blocked, fields=blocked.fields[:-1], patterns=blocked.patterns[:, :-1])
    rows = [pc.index_in(made.truth[column], one.ids).to_numpy() for column, one in (("id_a", a), ("id_b", b))]
    pairs = np.arange(len(comparisons))
    is_match = np.isin(pairs, comparisons.find(*rows))
    truth = Labels(comparisons.a, comparisons.b, pairs, is_match, np.ones(len(pairs)))
    return Files(name, comparisons, blocked, truth, seed)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def efficacy_rows(results: dict[Scenario, list]) -> list[list[object]]:
    rows = []
    for at, level in enumerate(ERROR_LEVELS):
        for model in MODELS:
            ours = [efficacy[at] for efficacy, _ in results[Scenario(model)]]
            cells = [f"{one.links:,} ({one.share_of_matches:.3f})" for one in ours]
            rows.append([level, model, *cells, " / ".join(f"{share:.3f}" for share in PUBLISHED[model][at])])
    return rows


def scenario_row(scenario: Scenario, results: list) -> list[object]:
    figures = [
        *([efficacy[level].share_of_matches for efficacy, _ in results] for level in (0, 2)),
        [curves.matches.tail_gap for _, curves in results],
        [curves.nonmatches.tail_gap for _, curves in results],
        [curves.expected_over_true for _, curves in results],
    ]
    labels = scenario.sample + (", weighted" if scenario.weighted else "")
    return [
        scenario.title,
        "" if scenario.model == "anchored" else scenario.spec.states,
        labels,
        f"{scenario.label_weight:g}",
        *(f"{np.mean(x):.3f}" for x in figures),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--figures", type=Path, help="a folder for the counterparts of Figures 3 to 11")
    arguments = parser.parse_args()
    files = [simulated_files(name, arguments.seed) for name in TABLE_2]
    print_table(
        ["Files", "Records", "Pairs", "Matches among them"],
        [
            [one.name, f"{one.comparisons.size_a:,} and {one.comparisons.size_b:,}"]
            + [f"{count:,}" for count in (len(one.truth), one.truth.is_match.sum())]
            for one in files
        ],
    )

    later = ("i1", "g1", "g3")
    shown = [Scenario(model, base) for base in (2, 3, 5) for model in later]
    shown += [Scenario(model, 3, iterations=5) for model in later[1:]]
    shown += [Scenario("i1", 5, sample, weight) for sample in SAMPLES for weight in (0.9, 0.99, 0.999)]
    shown += [Scenario(model, 5, sample, 0.999) for sample in SAMPLES for model in later[1:]]
    shown += [Scenario(model, 5, "large", 0.999, alpha=2.0) for model in later[1:]]
    shown += [Scenario(model, 5, "large", 0.999, weighted=True) for model in later]
    shown += [Scenario("i1", 5, "small", 0.999, weighted=True), Scenario("anchored")]
    results = {
        scenario: [one.run(scenario) for one in files] for scenario in [*map(Scenario, MODELS), *shown]
    }
    print_table(["Error level", "Model", "A", "B", "C", "The paper's A / B / C"], efficacy_rows(results))
    print_table(
        [
            "Model",
            "Base",
            "Labels",
            "λ",
            "Found at 0.002",
            "At 0.01",
            "Match tail gap",
            "Nonmatch tail gap",
            "Expected / true",
        ],
        [scenario_row(scenario, results[scenario]) for scenario in shown],
    )
    for scenario in shown if arguments.figures else ():
        curves = {f"File {one.name}": result[1] for one, result in zip(files, results[scenario], strict=True)}
        name = re.sub(r"[^\w.]+", "-", str(scenario_row(scenario, results[scenario])[:4])).strip("-")
        save_figure(partial(draw_cumulative, models=curves), arguments.figures / f"{name}.png")


if __name__ == "__main__":
    main()
