"""A person's records taken together."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from engine.compare.labels import Labels
from engine.compare.pair_list import imported_scores
from engine.model.anchored.e_step import _Tree
from engine.model.anchored.partition import EWENS, copying_odds, ewens_sizes
from engine.model.anchored.people import fit_sizes, people_log_odds
from engine.model.anchored.settings import SETTINGS
from engine.model.calibration.whole_people import of_whole_people, two_people


def listed(edges, records=0):
    a, b = np.array(list(edges)).T
    return imported_scores(a, b, np.array(list(edges.values()), float), max(b.max() + 1, records), None)


def joined(edges, related=0.0, sizes=EWENS):
    """Each pair's log-odds once its people are taken together, from its own."""
    pairs = listed(edges)
    found = people_log_odds(pairs, pairs.log_odds, np.full(len(pairs), related), sizes, 0.3)
    return dict(zip(zip(pairs.a.tolist(), pairs.b.tolist(), strict=True), found.tolist(), strict=True))


def clique(records, log_odds=15):
    return dict.fromkeys(combinations(records, 2), log_odds)


@pytest.mark.parametrize("log_odds", [-12, -3, 0.5, 7, 25])
def test_a_lone_pair_keeps_its_odds(log_odds):
    assert joined({(0, 1): log_odds})[0, 1] == pytest.approx(log_odds, abs=1e-4)


def test_a_person_draws_a_record_in_proportion_to_their_records_but_not_against_a_look_alike():
    edges = clique(range(5)) | {(one, 5): -3 for one in range(5)}
    assert joined(edges)[0, 5] == pytest.approx(-3 + np.log(5), abs=1e-4)
    assert joined(edges, related=1e6)[0, 5] == pytest.approx(-3, abs=1e-3)


def test_two_records_with_nothing_in_common_are_joined_by_the_rest():
    assert joined(clique(range(5)) | {(0, 4): -20})[0, 4] > 4


def test_one_stray_link_does_not_join_two_people():
    assert joined(clique(range(6)) | clique(range(6, 12)) | {(0, 6): 8})[0, 6] < -2


def test_a_vague_record_does_not_surely_belong_to_either_of_two_people():
    found = joined(clique(range(3)) | clique(range(3, 6)) | {(one, 6): 5 + (one < 3) / 2 for one in range(6)})
    assert found[0, 6] == pytest.approx(0.5, abs=0.05)
    assert found[3, 6] < 0


def test_the_order_of_the_rows_plays_no_part():
    rng = np.random.default_rng(0)
    edges = {pair: rng.integers(-6, 12) for pair in combinations(range(14), 2) if rng.random() < 0.4}
    row = rng.permutation(14).tolist()
    turned = {pair: tuple(sorted((row[pair[0]], row[pair[1]]))) for pair in edges}
    found, again = joined(edges), joined({turned[pair]: odds for pair, odds in edges.items()})
    assert [again[turned[pair]] for pair in edges] == pytest.approx([found[pair] for pair in edges])


@pytest.mark.parametrize("distinct", [2, 100])
def test_cases_equal_an_average_over_every_order_of_the_records(distinct):
    a, b = np.array(list(combinations(range(5), 2))).T
    odds = np.random.default_rng(0).integers(1, distinct + 1, len(a)).astype(float)
    table, parents = np.zeros((5, 5)), np.zeros((5, 5))
    table[a, b] = table[b, a] = odds
    for order in map(np.array, permutations(range(5))):
        for at in range(1, 5):
            own = table[order[at], order[:at]]
            parents[order[at], order[:at]] += (own == own.max()) / np.sum(own == own.max()) / 120
    own, other = np.append(a, b), np.append(b, a)
    order = np.lexsort((-table[own, other], own))
    own, other = own[order], other[order]
    assert _Tree(own, table[own, other], 1).claims(np.ones(len(own))) == pytest.approx(parents[own, other])
    assert _Tree(own, np.sort(table[own, other])[::-1], 0).claims(np.ones(20)) == pytest.approx(1 / 5)


def test_the_prior_odds_give_as_many_people_as_there_are():
    odds = copying_odds(5000, 4000)
    assert np.sum(1 / (1 + odds * np.arange(5000))) == pytest.approx(1000, rel=0.002)


def test_the_expected_sizes_are_those_of_people_drawn_one_record_at_a_time():
    rng, records, odds = np.random.default_rng(0), 40_000, 1e-4
    person = np.arange(records)
    for at in range(1, records):
        if rng.random() < odds * at / (1 + odds * at):
            person[at] = person[rng.integers(at)]
    sizes = np.unique(person, return_counts=True)[1].astype(float)
    expected = ewens_sizes(records, odds, 50)
    assert expected.counting(sizes, np.ones(len(sizes)), 50).found == pytest.approx(expected.found, rel=0.15)


def test_where_nobody_has_three_records_a_third_needs_more_evidence():
    edges = {(2 * one, 2 * one + 1): 15 for one in range(300)}
    pairs, start = listed(edges, 1000), ewens_sizes(1000, copying_odds(1000, 300), SETTINGS.prior_people)
    sizes = fit_sizes(pairs, pairs.log_odds, np.zeros(300), np.ones(1000), start, SETTINGS)
    third = {(0, 1): 15, (0, 2): 0.5, (1, 2): 0.5, (3, 4): -1}
    assert joined(third)[0, 2] > 0
    assert joined(third, sizes=sizes)[0, 2] < -2
    # With n1 single records and n2 twos, two singles are one person at odds of 2 n2 / n1².
    learned = np.exp(joined(third, sizes=sizes)[3, 4] + 1) * copying_odds(1000, 300)
    assert learned == pytest.approx(2 * 300 / 400**2, rel=0.05)


def test_a_label_moves_every_other_pair_between_its_two_people_and_no_others():
    between = dict.fromkeys(product(range(3), range(3, 6)), -5.0)
    pairs = listed(clique(range(3)) | clique(range(3, 6)) | between | {(0, 6): -5, (1, 6): -5})
    own, (asked,) = pairs.log_odds, pairs.find(np.array([0]), np.array([3]))
    label = Labels(np.array([0]), np.array([3]), np.array([asked]), np.array([True]), np.ones(1))
    moved = own + of_whole_people(two_people(pairs, own), label, own)
    others = (pairs.a < 3) & (pairs.b >= 3) & (pairs.b < 6) & (np.arange(len(pairs)) != asked)
    assert others.sum() == 8
    assert moved[others] == pytest.approx(-5 / 2 + np.log(0.98 / 0.02))
    assert moved[~others] == pytest.approx(own[~others])
