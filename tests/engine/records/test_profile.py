import numpy as np
import pyarrow as pa
import pytest

from engine.records.propose.profile import ValueCounts


def test_a_share_among_many_values_is_one_of_records():
    values = ["NONE", *(f"{at}{'X' * (at % 7 == 0)}" for at in range(20_000))]
    counted = ValueCounts.of(pa.array(values), np.array([30_000] + [1] * 20_000))
    assert counted.matching("NONE") == pytest.approx(0.6, abs=0.002)
    assert counted.matching("X") == pytest.approx(0.4 / 7, abs=0.02)
    assert counted.having("^19999") == 1 / 50_000
