"""A project's links against a file of known answers. The answers are never saved or trained on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Ints, distinct
from engine.decide.f_score import f_score_linkage
from engine.decide.linkage import Linkage
from engine.decide.truth import Accuracy, TrueEntities, TruePairs, Truth, cluster_accuracy, pair_accuracy
from engine.errors import PairdeskError
from engine.graphs import components
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import linkage_at
from engine.records.persons import rows_named
from engine.records.read.files import read_grid
from engine.records.read.grid import Grid
from engine.records.table import RecordTable, name_key


@dataclass(frozen=True)
class Evaluation:
    blocking_recall: float  # the share of true pairs among the retained candidates
    at_cutoffs: Accuracy
    undecided: int
    expected_false_match_rate: float  # at the cutoffs
    best_guess: Accuracy  # by the F-score rule; of the clusters, when deduplicating
    expected_matches: float


def read_truth(analysis: Analysis, path: Path) -> Truth:
    """Read a file of true matches: columns id_a and id_b or, when deduplicating, id and entity."""
    a, b = analysis.a, analysis.b
    if analysis.deduplicating and "ida" not in map(name_key, read_grid(path).table.column_names):
        grid = read_grid(path, expect=("id", "entity"))
        names = grid.table["entity"]
        named = pc.not_equal(names, "").to_numpy()
        entity = np.arange(len(a))  # a record that is not listed is an entity by itself
        entity[_rows(path, grid, "id", a)[named]] = (
            len(a) + pc.index_in(names, pc.unique(names)).to_numpy()[named]
        )
        return TrueEntities(entity)
    grid = read_grid(path, expect=("id_a", "id_b"))
    rows_a, rows_b = _rows(path, grid, "id_a", a), _rows(path, grid, "id_b", b)
    if analysis.deduplicating:
        return TrueEntities(components(len(a), rows_a, rows_b))
    return TruePairs(distinct(rows_a * len(b) + rows_b), len(b))


def _rows(path: Path, grid: Grid, column: str, records: RecordTable) -> Ints:
    rows = rows_named(records, grid.table[column])
    if (rows < 0).any():
        at = int(np.argmin(rows))
        raise PairdeskError(
            f'Line {grid.lines[at]} of {path.name} names "{grid.table[column][at]}", which is not an id in '
            f"{records.name}."
        )
    return rows


def evaluate(analysis: Analysis, truth: Truth) -> Evaluation:
    at_cutoffs = linkage_at(analysis, analysis.cutoffs)
    return Evaluation(
        pair_accuracy(truth, analysis.pairs.a, analysis.pairs.b).recall,
        pair_accuracy(truth, at_cutoffs.links.a, at_cutoffs.links.b),
        len(at_cutoffs.undecided),
        at_cutoffs.expected_false_match_rate,
        _final_accuracy(analysis, truth, f_score_linkage(analysis.ranking)),
        analysis.ranking.expected_matches,
    )


def _final_accuracy(analysis: Analysis, truth: Truth, linkage: Linkage) -> Accuracy:
    if isinstance(truth, TrueEntities):
        return cluster_accuracy(truth, analysis.clusters(linkage).entity)
    return pair_accuracy(truth, linkage.links.a, linkage.links.b)
