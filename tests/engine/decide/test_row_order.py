"""Shuffling the rows of the files changes no link, undecided pair or cluster."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.decide.assign import best_matching, untied
from engine.decide.entities import entities
from engine.decide.f_score import f_score_linkage
from engine.decide.linkage import Cutoffs
from tests.engine.scored import graphs, matchings, pairs_of, ranking_of

SIZE = 7
FEW_WEIGHTS = st.sampled_from([-2.0, -0.5, 0.0, 1.0, 2.0, 3.0])
ORDERS = st.permutations(range(SIZE))
WITHIN = st.sampled_from(list(combinations(range(SIZE), 2)))


@settings(max_examples=150)
@given(graphs(st.integers(1, 3)))
def test_the_untied_pairs_are_those_of_every_best_matching(gains):
    edges = list(gains)
    totals = {one: sum(map(gains.get, one)) for one in matchings(edges)}
    common = set(edges).intersection(*(one for one in totals if totals[one] == max(totals.values())))
    (a, b), gain = np.array(edges).T, np.array(list(gains.values()), float)
    held = untied(a, b, gain, best_matching(a, b, gain), np.full(len(gain), 1e-3))
    assert {edges[at] for at in np.flatnonzero(held)} == common


@settings(max_examples=150)
@given(graphs(FEW_WEIGHTS), ORDERS, ORDERS, st.sampled_from(["one-to-one", "many-to-one", "many-to-many"]))
def test_links_between_two_files(weights, rows_a, rows_b, cardinality):
    def decided(weights):
        ranking = ranking_of(weights, cardinality=cardinality)
        linkages = f_score_linkage(ranking), ranking.linkage(Cutoffs(-1, 0.5))
        return [pairs_of(pairs) for one in linkages for pairs in (one.links, one.undecided)]

    shuffled = decided({(rows_a[a], rows_b[b]): weight for (a, b), weight in weights.items()})
    assert shuffled == [{(rows_a[a], rows_b[b]) for a, b in pairs} for pairs in decided(weights)]


@pytest.mark.parametrize("weak", [5.0, 9.0])
def test_two_records_that_cannot_be_told_apart_leave_all_their_partners_undecided(weak):
    twins = {(0, 0): 9.0, (0, 1): 9.0, (1, 0): weak, (1, 1): weak}
    linkage = f_score_linkage(ranking_of(twins | {(2, 2): 9.0}))
    assert (pairs_of(linkage.links), pairs_of(linkage.undecided)) == ({(2, 2)}, set(twins))


def test_tied_rivals_too_weak_to_link_are_not_for_review():
    linkage = f_score_linkage(ranking_of({(0, 0): -3.0, (0, 1): -3.0, (2, 2): 9.0}))
    assert (pairs_of(linkage.links), pairs_of(linkage.undecided)) == ({(2, 2)}, set())


def clusters(weights, verdicts=None, rows=range(SIZE)):
    def moved(values):
        return {tuple(sorted((rows[a], rows[b]))): value for (a, b), value in values.items()}

    ranking = ranking_of(moved(weights), moved(verdicts or {}), size=SIZE, deduplicating=True)
    entity = entities(f_score_linkage(ranking), ranking.labels, SIZE).entity[list(rows)]
    return sorted(np.flatnonzero(entity == one).tolist() for one in set(entity))


@settings(max_examples=200)
@given(
    st.dictionaries(WITHIN, st.sampled_from([1.0, 3.0]), min_size=3, max_size=12),
    st.dictionaries(WITHIN, st.booleans(), max_size=3),
    ORDERS,
)
def test_clusters(weights, verdicts, rows):
    assert clusters(weights, verdicts, rows) == clusters(weights, verdicts)


def test_a_bridge_as_strong_as_two_cliques_does_not_chain_them():
    links = [*combinations((0, 1, 2), 2), *combinations((3, 4, 5), 2), (2, 3)]
    assert clusters(dict.fromkeys(links, 9.0)) == [[0, 1, 2], [3, 4, 5], [6]]


def test_a_record_equally_like_two_people_joins_neither():
    links = dict.fromkeys([(0, 1), (1, 2)], 9.0)
    assert clusters(links, {(0, 2): False})[:3] == [[0], [1], [2]]
    assert clusters(links | {(2, 3): 9.0}, {(0, 2): False})[:2] == [[0, 1], [2, 3]]
