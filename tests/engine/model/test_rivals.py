import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.model.one_to_one.rivals import RivalGraph, compete, propagate
from tests.engine.scored import graphs, matchings


def graph_of(edges, taken_a=(), taken_b=(), b_exclusive=True, size=20):
    a, b = np.array(edges, np.int32).T.copy()
    return RivalGraph(a, b, np.isin(np.arange(size), taken_a), np.isin(np.arange(size), taken_b), b_exclusive)


def enumerated(log_odds):
    mass = {one: math.exp(sum(log_odds[edge] for edge in one)) for one in matchings(list(log_odds))}
    total = sum(mass.values())
    return [sum(value for one, value in mass.items() if edge in one) / total for edge in sorted(log_odds)]


def marginals(log_odds, solve=compete, **options):
    edges = sorted(log_odds)
    odds = np.exp([log_odds[edge] for edge in edges])
    odds = odds * solve(graph_of(edges, **options), odds).factor
    return odds / (1 + odds)


@settings(max_examples=200)
@given(graphs(st.floats(-8, 25)))
def test_marginals_are_close_to_exact_enumeration(log_odds):
    assert marginals(log_odds) == pytest.approx(enumerated(log_odds), abs=0.02)


def test_twins_against_twins_stay_in_doubt():
    log_odds = {(0, 0): 30.5, (1, 1): 30.5, (0, 1): 30.0, (1, 0): 30.0}
    assert marginals(log_odds)[0] == pytest.approx(1 / (1 + math.exp(-1)))


def test_belief_propagation_alone_is_exact_on_a_long_chain():
    rng = np.random.default_rng(0)
    log_odds = {(at // 2, (at + 1) // 2): rng.normal(1, 2) for at in range(20)}
    result = marginals(log_odds, lambda graph, odds: propagate(graph, odds, 16))
    assert result == pytest.approx(enumerated(log_odds))


def test_a_cycle_too_long_to_sum_exactly_is_close():
    rng = np.random.default_rng(0)
    log_odds = {(at // 2, (at + 1) // 2 % 10): rng.normal(0, 2) for at in range(20)}
    assert marginals(log_odds) == pytest.approx(enumerated(log_odds), abs=0.01)


def test_a_weak_rival_is_not_lost_beside_an_overwhelming_one():
    graph = graph_of([(0, 0), (0, 1)])
    assert compete(graph, np.exp([70.0, 3.0])).factor[0] == pytest.approx(1 / (1 + math.exp(3)))


def test_a_taken_record_competes_for_nothing():
    log_odds = {(0, 0): 1.0, (0, 1): 9.0, (1, 0): 9.0}
    assert marginals(log_odds, taken_a=[1], taken_b=[1])[0] == pytest.approx(1 / (1 + math.exp(-1)))


def test_many_to_one_shares_out_each_row_alone():
    log_odds = {(0, 0): math.log(3), (0, 1): math.log(4), (1, 0): math.log(9)}
    assert marginals(log_odds, b_exclusive=False) == pytest.approx([3 / 8, 4 / 8, 9 / 10])
