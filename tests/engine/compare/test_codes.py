"""Model numbers and sizes that tell two things of one range apart."""

import numpy as np
import pyarrow as pa
import pytest

from engine.compare.measures.codes import codes_conflict
from engine.compare.measures.strings import Strings


def conflict(texts, x, y):
    return codes_conflict(Strings.of(pa.array(texts, pa.string())), np.array(x), np.array(y)).tolist()


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("PRINTER BXV 614W", "PRINTER BXV614S", True),
        ("MONITOR 32 INCH", "40 INCH MONITOR", True),
        ("CAMERA DSC W150", "DSCW150 CAMERA", False),
        ("CAMERA DSCW150N", "CAMERA DSC W150", False),
        ("TV 40 KDL40V4100 1080P", "TV KDL 40V4100", False),
        ("BLUE KETTLE", "RED KETTLE 2", False),
    ],
)
def test_each_text_must_have_a_code_that_the_other_lacks(one, other, expected):
    assert conflict([one, other], [0, 1], [1, 0]) == [expected] * 2


def test_against_plain_python():
    def has_own(text, other):
        return any(not word.isalpha() and word not in other.replace(" ", "") for word in text.split())

    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("AB12  "), rng.integers(0, 12))) for _ in range(200)]
    x, y = rng.integers(200, size=(2, 3000))
    expected = [
        has_own(texts[i], texts[j]) and has_own(texts[j], texts[i]) for i, j in zip(x, y, strict=True)
    ]
    assert conflict(texts, x, y) == expected
