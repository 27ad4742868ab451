from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from engine.decide.entities import entities
from engine.decide.linkage import Cutoffs
from tests.engine.scored import ranking_of

PAIRS = st.sampled_from(list(combinations(range(7), 2)))


def clusters_of(log_odds, verdicts=None, cutoff=0.0):
    ranking = ranking_of(log_odds, verdicts, size=8, deduplicating=True)
    return entities(ranking.linkage(Cutoffs(cutoff, cutoff)), ranking.labels, 8)


def clique(*records):
    return dict.fromkeys(combinations(records, 2), 9.0)


def test_one_link_does_not_chain_two_groups_but_two_links_join_them():
    groups = clique(0, 1) | clique(2, 3)
    assert clusters_of(groups | {(1, 2): 3.0}).entity.tolist() == [0, 0, 1, 1, 2, 3, 4, 5]
    assert clusters_of(groups | {(1, 2): 3.0, (0, 3): 3.0}).entity.tolist() == [0, 0, 0, 0, 1, 2, 3, 4]


def test_a_record_joins_a_small_group_by_one_link():
    assert clusters_of(clique(0, 1) | {(1, 2): 2.0}).entity.tolist()[:4] == [0, 0, 0, 1]


def test_an_unlikely_link_that_the_cutoff_admits_is_honoured():
    assert clusters_of({(0, 1): -3.0, (1, 2): -4.0}, cutoff=-5.0).entity.tolist()[:4] == [0, 0, 0, 1]


def test_a_nonmatch_label_inside_a_chain_of_match_labels_is_reported():
    found = clusters_of(clique(0, 1, 2), {(0, 1): True, (1, 2): True, (0, 2): False, (0, 5): False})
    assert (found.contradictions.a.tolist(), found.contradictions.b.tolist()) == ([0], [2])


@given(
    st.dictionaries(PAIRS, st.floats(-2, 9), min_size=1), st.dictionaries(PAIRS, st.booleans(), max_size=6)
)
def test_clusters_obey_every_label_that_is_not_contradicted(log_odds, verdicts):
    found = clusters_of(log_odds, verdicts)
    excused = set(zip(found.contradictions.a, found.contradictions.b, strict=True))
    for (a, b), is_match in verdicts.items():
        assert (found.entity[a] == found.entity[b]) == (is_match or (a, b) in excused)
