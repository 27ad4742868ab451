"""A deduplication's queue asks once about each two clusters, and not about what answers have settled."""

from itertools import combinations

import numpy as np
import pytest

from engine.pipeline.linking.import_pairs import link_scored
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.backlog import backlog
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.queue import clusters_now, publish_queue, renew_queue
from engine.records.read.files import read_records
from engine.spec.linkage import Spec
from engine.spec.model import ModelSpec
from tests.engine.exported import write_rows
from tests.office import desk_of, shown


def project(tmp_path, log_odds):
    people = [{"id": f"r{at}", "name": "Ana Silva"} for at in range(9)]
    table = read_records(write_rows(tmp_path / "people.csv", people))
    a, b = np.array(list(log_odds)).T
    return link_scored(
        table, None, Spec(1, model=ModelSpec()), tmp_path / "p", (a, b), np.array(list(log_odds.values()))
    ).project.folder


@pytest.fixture
def three_clusters(tmp_path):
    """Every pair between them is in doubt: 27 pairs, and 3 questions."""
    return project(
        tmp_path, {(a, b): 8.0 if a // 3 == b // 3 else 0.01 * (a + b) for a, b in combinations(range(9), 2)}
    )


@pytest.mark.parametrize(
    ("verdicts", "people"), [(("match", "match"), 1), (("match", "nonmatch"), 2), (("nonmatch", "match"), 2)]
)
def test_two_answers_settle_the_third_question_and_an_undo_brings_it_back(three_clusters, verdicts, people):
    desk = desk_of(three_clusters)
    assert desk.view().standing.left == 3 and [len(side) for side in desk.view().mates] == [2, 2]
    for verdict in verdicts:
        desk.decide(verdict)
    assert shown(desk) is None
    analysis = open_analysis(three_clusters)
    assert len(set(clusters_now(analysis))) == people
    desk.undo()
    assert desk.view().standing.left == 2
    desk.decide(verdicts[1])
    publish_queue(open_analysis(three_clusters))
    assert shown(desk_of(three_clusters, "second")) is None


def test_a_record_that_hangs_by_one_link_is_asked_about(tmp_path):
    folder = project(tmp_path, dict.fromkeys([*combinations(range(4), 2), (3, 4)], 8.0))
    desk = desk_of(folder)
    assert desk.view().one_cluster and "r4" in shown(desk)
    desk.decide("nonmatch")
    cluster = clusters_now(open_analysis(folder))
    assert cluster[4] != cluster[0] == cluster[3]


def test_the_question_that_decides_most_pairs_comes_first(tmp_path):
    inside = {(a, b): 8.0 for a, b in combinations(range(6), 2) if a // 3 == b // 3}
    between = {(a, b): -0.8 for a in range(3) for b in range(3, 6)}
    assert {"r6", "r7"}.isdisjoint(shown(desk_of(project(tmp_path, inside | between | {(6, 7): 0.0}))))


def test_a_question_that_a_label_from_elsewhere_has_settled_leaves_the_queue(three_clusters):
    record_labels(three_clusters, "simulated", [("r0", "r3", "match")])
    renew_queue(analysis := open_analysis(three_clusters))
    assert desk_of(three_clusters).view().standing.left == backlog(analysis).left == 1
