from itertools import combinations, product

import numpy as np
import pytest

from engine.compare.joint_agreement import joint_agreement_ratios
from engine.records.table import EncodedField, EncodedRecords


@pytest.mark.parametrize("deduplicating", [False, True])
def test_lifts_equal_a_count_over_all_pairs(deduplicating):
    rng = np.random.default_rng(0)
    name = rng.integers(-1, 6, (2, 80))
    sex = np.where(rng.random((2, 80)) < 0.1, -1, name % 2)
    codes = [(a, a if deduplicating else b) for a, b in (name, sex)]
    records = EncodedRecords(
        tuple(EncodedField(None, None, *sides) for sides in codes), 80, 80, deduplicating
    )
    pairs = combinations(range(80), 2) if deduplicating else product(range(80), repeat=2)
    agree = np.array([[a[row] == b[other] >= 0 for a, b in codes] for row, other in pairs])
    expected = (agree.all(axis=1).sum() + 30) / (agree.mean(axis=0).prod() * len(agree) + 30)
    assert joint_agreement_ratios(records, np.arange(80), np.arange(80)) == [(), (pytest.approx(expected),)]
    assert expected > 1.5
