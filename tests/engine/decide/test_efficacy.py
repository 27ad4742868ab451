import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.decide.efficacy import matching_efficacy
from tests.engine.model.mixtures import labels_of


@given(st.lists(st.tuples(st.integers(0, 8), st.booleans(), st.booleans()), min_size=1, max_size=40))
def test_equals_trying_every_cutoff(rows):
    weight, assigned, is_match = (np.array(column) for column in zip(*rows, strict=True))
    known = labels_of(np.arange(len(rows)), is_match)
    for found in matching_efficacy(weight * 1.0, assigned, known, (0.0, 0.2, 0.5)):
        linked = [assigned & (weight >= cutoff) for cutoff in range(10)]
        best = max((one for one in linked if sum(one & ~is_match) <= found.error_level * sum(one)), key=sum)
        assert found.links == best.sum()
        assert found.share_of_matches == pytest.approx(sum(best & is_match) / max(is_match.sum(), 1))


def test_it_counts_as_the_papers_table_does():
    """File A, g3, 0.002: 9,780 links hold 0.967 of the 10,096 matches."""
    is_match = np.repeat([False, True, False, True], [19, 9_761, 500, 335])
    pairs = np.arange(len(is_match))
    found = matching_efficacy(-pairs * 1.0, pairs >= 0, labels_of(pairs, is_match))[0]
    assert (found.links, round(found.share_of_matches, 3)) == (9_780, 0.967)


def test_a_label_counts_for_the_pairs_that_it_stands_for():
    is_match = np.arange(1_000) < 600
    sample = labels_of(np.arange(9, 1_000, 10), is_match, 10.0)
    (found,) = matching_efficacy(-np.arange(1_000.0), np.ones(1_000, bool), sample, (0.02,))
    assert (found.links, found.share_of_matches) == (610, 1.0)
