import math
from collections import Counter
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA, Jaro, JaroWinkler

from engine.compare.measures.bigrams import Bigrams
from engine.compare.measures.strings import Strings, edits, jaro, jaro_winkler

# Winkler (2002), Table 1: Jaro, Winkler, bigram.
TABLE_1 = {
    ("SHACKLEFORD", "SHACKELFORD"): (0.970, 0.982, 0.700),
    ("DUNNINGHAM", "CUNNIGHAM"): (0.896, 0.896, 0.889),
    ("NICHLESON", "NICHULSON"): (0.926, 0.956, 0.625),
    ("JONES", "JOHNSON"): (0.790, 0.832, 0.204),
    ("MASSEY", "MASSIE"): (0.889, 0.933, 0.600),
    ("ABROMS", "ABRAMS"): (0.889, 0.922, 0.600),
    ("HARDIN", "MARTINEZ"): (0.000, 0.000, 0.365),
    ("ITMAN", "SMITH"): (0.000, 0.000, 0.250),
    ("JERALDINE", "GERALDINE"): (0.926, 0.926, 0.875),
    ("MARHTA", "MARTHA"): (0.944, 0.961, 0.400),
    ("MICHELLE", "MICHAEL"): (0.869, 0.921, 0.617),
    ("JULIES", "JULIUS"): (0.889, 0.933, 0.600),
    ("TANYA", "TONYA"): (0.867, 0.880, 0.500),
    ("DWAYNE", "DUANE"): (0.822, 0.840, 0.200),
    ("SEAN", "SUSAN"): (0.783, 0.805, 0.289),
    ("JON", "JOHN"): (0.917, 0.933, 0.408),
    ("JON", "JAN"): (0.000, 0.000, 0.000),
}
# Where the printed values are not those of the standard definitions.
JARO_ERRATA = {"HARDIN": (0.722, 0.722), "ITMAN": (0.467, 0.467), "JAN": (0.778, 0.800)}
BIGRAM_ERRATA = {
    "DUNNINGHAM": 6 / 72**0.5,
    "JONES": 2 / 24**0.5,
    "HARDIN": 2 / 35**0.5,
    "DWAYNE": 1 / 20**0.5,
}

words = st.lists(
    st.one_of(
        st.text("ABC", min_size=1, max_size=9),
        st.text("ABCDEFGHXYZ 019", min_size=1, max_size=20),
        st.text("ABCD", min_size=60, max_size=70),
        st.text("AÄÖßЖ李😀", min_size=1, max_size=8),
        st.text(min_size=1, max_size=200),
    ),
    min_size=1,
    max_size=12,
)


def every_pair(left, right):
    return np.divmod(np.arange(len(left) * len(right), dtype=np.int32), len(right))


@pytest.mark.parametrize("names", TABLE_1)
def test_table_1(names):
    values, x, y = pa.array(names), np.array([0], np.int32), np.array([1], np.int32)
    strings = Strings.of(values)
    expected = JARO_ERRATA.get(names[0]) or JARO_ERRATA.get(names[1]) or TABLE_1[names][:2]
    found = [measure(strings, x, strings, y)[0] for measure in (jaro, jaro_winkler)]
    assert found == pytest.approx(expected, abs=5e-4)
    bigram = BIGRAM_ERRATA.get(names[0], TABLE_1[names][2])
    assert Bigrams.of(values).similarity(x, y)[0] == pytest.approx(bigram, abs=5e-4)


@settings(max_examples=150)
@given(words, words, st.sampled_from([0, 0.66, 0.75, 0.88]))
def test_similarities_equal_rapidfuzz_down_to_the_floor(left, right, floor):
    x, y = every_pair(left, right)
    for ours, theirs in ((jaro, Jaro), (jaro_winkler, JaroWinkler)):
        found = ours(Strings.of(pa.array(left)), x, Strings.of(pa.array(right)), y, floor)
        expected = np.array([theirs.similarity(one, other) for one in left for other in right])
        assert np.maximum(found, floor) == pytest.approx(np.maximum(expected, floor))


@settings(max_examples=150)
@given(words, words, st.sampled_from([1, 2, 500]))
def test_edits_equal_rapidfuzz_up_to_the_limit(left, right, most):
    x, y = every_pair(left, right)
    found = edits(Strings.of(pa.array(left)), x, Strings.of(pa.array(right)), y, most)
    expected = [OSA.distance(one, other, score_cutoff=most) for one in left for other in right]
    assert np.minimum(found, most + 1).tolist() == expected


@given(words)
def test_bigrams_equal_a_direct_count(values):
    grams = [Counter(pairwise(value)) for value in values]
    expected = [(g & h).total() / math.sqrt(g.total() * h.total() or 1) for g in grams for h in grams]
    assert Bigrams.of(pa.array(values)).similarity(*every_pair(values, values)) == pytest.approx(expected)


def test_a_slice_of_an_array_is_read_from_its_own_start():
    strings = Strings.of(pa.array(["SKIPPED", "MARHTA", "MARTHA"])[1:])
    assert jaro(strings, np.array([0], np.int32), strings, np.array([1], np.int32)) == pytest.approx(17 / 18)
