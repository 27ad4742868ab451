"""The TF-IDF comparator and its nearest-neighbour pass, against sets of strings and every pair."""

import math
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from engine.blocking import neighbours
from engine.blocking.passes import candidate_pairs, count_passes
from engine.compare import u_probabilities
from engine.compare.candidates import compare
from engine.compare.chance import measure_fields
from engine.compare.comparer import comparer_for
from engine.errors import PairdeskError
from engine.pipeline.linking.setup import level_labels
from engine.progress import silent
from engine.records.wording.abbreviations import learned_abbreviations
from engine.records.wording.vectors import TextVectors, vectors_of
from engine.spec.blocking import Key, Pass
from tests.engine.compare.encoding import encode, field

NAME = field("name", "rare-words", "organisation")


def nearest(count):
    return Pass((Key("name", "nearest", count),))


def phrases(count, seed, vocabulary=300, alphabet="ABDEGHIKLMNOPRSTUW12"):
    """Three words each, some of them common."""
    rng = np.random.default_rng(0)
    words = np.array(["".join(rng.choice(list(alphabet), rng.integers(3, 9))) for _ in range(vocabulary)])
    drawn = (np.random.default_rng(seed).random((count, 3)) ** 2 * vocabulary).astype(int)
    return [" ".join(some) for some in words[drawn]]


def groups_of(text):
    squeezed = text.replace(" ", "")
    runs = {squeezed[at : at + size] for size in (3, 4, 5) for at in range(len(squeezed) - size + 1)}
    return (
        {("word", word) for word in text.split()}
        | {("trigram", f" {word} "[at : at + 3]) for word in text.split() for at in range(len(word))}
        | {("code", run) for run in runs if not run.isalpha()}
    )


def level_of(one, other, among=()):
    found = compare(encode((NAME, [one], [other, *among])), [Pass(())])
    return found.fields[0].levels[found.patterns[found.pattern[0], 0]], found.patterns[found.pattern[0], 0]


def test_the_cosine_is_that_of_the_sets_of_groups():
    texts = sorted({*phrases(60, 1, vocabulary=30), "A", "7"})
    sets = list(map(groups_of, texts))
    holders = Counter(group for one in sets for group in one)

    def square(groups):
        return sum(math.log((len(texts) + 1) / holders[group]) for group in groups)

    expected = [square(x & y) / math.sqrt(square(x) * square(y)) for x in sets for y in sets]
    vectors = TextVectors.of(pa.array(["UNUSED", *texts])[1:])
    assert vectors.cosine(*np.divmod(np.arange(len(texts) ** 2), len(texts))) == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("JONES MFG", "JONES MANUFACTURING"),
        ("I B M", "IBM"),
        ("ACME L L C", "ACME"),
        ("NOBEL AKZO", "AKZO NOBEL"),
    ],
)
def test_abbreviations_initials_and_order_change_no_word(one, other):
    assert level_of(one, other)[0] == "the same words"


def test_the_many_levels_are_told_in_few_words():
    steps = "similarity above 0.95, and so on down to 0.05"
    assert level_labels(NAME) == ["exact", "the same words", steps, "different", "blank"]


def test_a_rare_word_says_more_than_a_common_one():
    others = [f"{word} ELECTRONICS" for word in phrases(30, 1)]
    assert level_of("PHILIPS ELECTRONICS", "PHILIPS", others)[1] > 15
    assert level_of("PHILIPS ELECTRONICS", "SONY ELECTRONICS", others)[1] < 4


def test_a_model_number_is_met_however_it_is_spaced():
    others = [f"SONY CAMERA {word}" for word in phrases(30, 1)]
    same, sibling = (
        level_of("SONY CAMERA DSC W150", f"SONY CAMERA {model}", others)[1]
        for model in ("DSCW150", "DSC W300")
    )
    assert same > sibling + 5


def test_abbreviations_are_learned_only_from_several_witnesses():
    firms = ["ALTA", "BORN", "CRUZ", "DIAZ"]
    words = {"MIJ": "MAATSCHAPPIJ", "BANK": "BAKERY", "TOOL": "TOOLS"}
    values = [f"{firm}{n} {word}" for n, pair in enumerate(words.items()) for firm in firms for word in pair]
    assert learned_abbreviations(pa.array([*values, "EDAM JOHN", "EDAM JOHNSON"])) == {"MIJ": "MAATSCHAPPIJ"}


@pytest.mark.parametrize("others", [[], ["", ""], ["Q"]])
def test_a_file_with_nothing_to_compare_has_no_neighbours(others):
    assert not len(compare(encode((NAME, ["ACME", ""], others)), [nearest(3)]))


def test_u_of_rare_close_levels_is_that_of_all_pairs(monkeypatch):
    monkeypatch.setattr(u_probabilities, "_RANDOM_PAIRS", 5000)
    monkeypatch.setattr(u_probabilities, "_ALIKE_PAIRS", 2000)
    first = phrases(1000, 1, vocabulary=3000)
    reordered = [" ".join(text.split()[::-1][: 2 + at % 2]) for at, text in enumerate(first[:200])]
    records = encode((NAME, first, reordered + phrases(800, 2, vocabulary=3000)))
    comparer, (levels,) = comparer_for(records, records.fields[0]), measure_fields(records, 0, silent)
    pairs = np.bincount(comparer.levels(*np.divmod(np.arange(10**6), 1000)), minlength=len(levels.u))
    close = slice(-11, -1)
    assert 150 < pairs[close].sum() < 400
    assert np.array(levels.u)[close] * 10**6 == pytest.approx(pairs[close], rel=0.2, abs=3)


@pytest.mark.parametrize("deduplicating", [False, True])
def test_the_pass_pairs_equal_values_and_each_values_nearest(monkeypatch, deduplicating):
    monkeypatch.setattr(neighbours, "_SHORTLIST", 100)
    monkeypatch.setattr(neighbours, "_FOUND_AT_ONCE", 5000)
    first = [*phrases(80, 1), "", *phrases(10, 1)]
    records = encode((NAME, first) if deduplicating else (NAME, first, ["", *phrases(70, 2), *first[:5]]))
    (name,), size = records.fields, len(records.fields[0].values)
    cosine = vectors_of(name).cosine(*np.divmod(np.arange(size**2), size)).reshape(size, size)

    def near(x, codes):
        return sorted((y for y in set(codes) - {x, -1} if cosine[x, y]), key=lambda y: (-cosine[x, y], y))[:3]

    expected = [
        (a, b)
        for a, x in enumerate(name.a)
        for b, y in enumerate(name.b)
        if min(x, y) >= 0
        and (a < b or not deduplicating)
        and (x == y or y in near(x, name.b) or x in near(y, name.a))
    ]
    passes = [Pass((Key("name", "prefix", 2),)), nearest(3)]
    a, b, found_by = candidate_pairs(records, passes).pairs(range(records.size_a))
    assert list(zip(a[found_by > 1], b[found_by > 1], strict=True)) == expected
    assert count_passes(records, passes)[1].pairs == len(expected)
    assert count_passes(records, passes[::-1])[1].new_pairs == (found_by == 1).sum()


def test_a_small_budget_still_finds_reworded_texts(monkeypatch):
    monkeypatch.setattr(neighbours, "_READ_IN_ALL", 0)
    monkeypatch.setattr(neighbours, "_LEAST_READ", 20)
    first = phrases(2000, 1, vocabulary=500)
    records = encode((NAME, first, [" ".join(text[:-1].split()[::-1]) for text in first]))
    rows = np.arange(2000)
    assert candidate_pairs(records, [nearest(3)]).passes[0].holds(rows, rows).mean() > 0.98


def test_the_order_of_the_rows_breaks_no_tie():
    texts = [f"ACME {letter * 3}" for letter in "BCDEFGHJKLMNPQRSTVWX"]

    def found(values):
        encoded = encode((NAME, values)).fields[0]
        encoded = type(encoded)(NAME, pa.array(values), *[np.arange(len(values), dtype=np.int32)] * 2)
        a, b = neighbours.nearest_blocks(encoded, 2, True, silent).draw(1000, np.random.default_rng(0))
        return {frozenset((values[x], values[y])) for x, y in zip(a, b, strict=True)}

    assert found(texts) == found(texts[::-1]) != set()


@pytest.mark.parametrize(
    ("one", "message"),
    [(nearest(0), "from 1 to 99"), (Pass((*nearest(3).keys, Key("name"))), "no other key")],
)
def test_a_pass_that_cannot_be_is_refused(one, message):
    with pytest.raises(PairdeskError, match=message):
        compare(encode((NAME, ["A", "B"])), [one])
