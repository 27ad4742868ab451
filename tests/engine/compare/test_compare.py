import itertools
from collections import Counter

import jellyfish
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.blocking import join
from engine.blocking import passes as blocking
from engine.blocking.keys import KeyCodes
from engine.blocking.passes import count_passes
from engine.compare import candidates as comparing
from engine.compare import memo, pruning, u_probabilities
from engine.compare.candidates import compare
from engine.errors import Cancelled, PairdeskError
from engine.records.clean.standardise import standardise
from engine.spec.blocking import Key, Pass
from engine.spec.fields import Recipe
from tests.engine.compare.encoding import encode, field
from tests.engine.records.examples import records as table

NAMES = ["", "SMITH", "SMYTH", "SMALL", "JONES", "JAMES", "S"]
DATES = ["", "1950-01-02", "1950-02-01", "1961-01-02", "0000-01-02", "1950-00-00"]
NAME, BORN = field("name", "surname", "surname"), field("born", "date", "date")
KEYS = {
    Key("name"): lambda name, born: name,
    Key("name", "prefix", 2): lambda name, born: name[:2],
    Key("name", "suffix", 2): lambda name, born: name[-2:],
    Key("name", "soundex"): lambda name, born: jellyfish.soundex(name),
    Key("born", "year"): lambda name, born: born[:4].replace("0000", ""),
    Key("born", "month-day"): lambda name, born: born[5:].replace("00-00", ""),
}
EVERY_PAIR = [Pass(())]

files = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(DATES)), max_size=12)
passes = st.lists(
    st.lists(st.sampled_from(list(KEYS)), max_size=2).map(tuple).map(Pass), min_size=1, max_size=4
)


def people(*sides):
    return encode(
        *((spec, *([row[at] for row in side] for side in sides)) for at, spec in enumerate((NAME, BORN)))
    )


def brute_force(sides, passes):
    found = {}
    for (a, one), (b, other) in itertools.product(enumerate(sides[0]), enumerate(sides[-1])):
        agrees = [all("" != KEYS[key](*one) == KEYS[key](*other) for key in p.keys) for p in passes]
        if any(agrees) and (len(sides) == 2 or a < b):
            found[a, b] = sum(bit << at for at, bit in enumerate(agrees))
    return found


def random_words(rng, size, letters="ABCDEFGHIKLMNOPRST", length=6):
    return ["".join(word) for word in rng.choice(list(letters), (size, length))]


@given(st.lists(files, min_size=1, max_size=2), passes)
def test_blocking_equals_brute_force(sides, passes):
    expected = brute_force(sides, passes)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(join, "CHUNK_PAIRS", 16)
        found = compare(people(*sides), passes)
    assert list(zip(zip(found.a, found.b, strict=True), found.found_by, strict=True)) == list(
        expected.items()
    )
    assert found.counts.tolist() == np.bincount(found.pattern, minlength=len(found.counts)).tolist()
    assert found.patterns.tolist() == sorted(found.patterns.tolist())
    for at, count in enumerate(count_passes(people(*sides), passes)):
        assert count.pairs == sum(bits >> at & 1 for bits in expected.values())
        for block in count.largest:
            within = block.records_a * (block.records_a - 1) // 2
            assert block.pairs == (block.records_a * block.records_b if len(sides) == 2 else within)
        assert count.new_pairs == sum(bits & -bits == 1 << at for bits in expected.values())


def test_keys_too_many_for_one_integer_still_join():
    values = [str(number) for number in range(3000)]
    records = encode(*((field(name), values, values[::-1]) for name in "abcdefg"))
    found = compare(records, [Pass(tuple(map(Key, "abcdefg")))])
    assert found.b.tolist() == list(range(2999, -1, -1))


@pytest.mark.parametrize("bits", [1, 10, 11, 12, 22, 23, 31])
def test_keys_that_differ_in_any_one_bit_stay_apart(bits):
    values = np.array([0, *(1 << bit for bit in range(bits))]) - 1  # the first is blank
    a, b = np.random.default_rng(bits).choice(np.append(values, values[-1] + 1), (2, 200))
    blocks = join.join([KeyCodes(a, b, int(values[-1]) + 2)], 200, 200, deduplicating=False)
    found = blocks.draw(200 * 200, np.random.default_rng(0))
    assert np.array_equal(found, np.nonzero((a[:, None] == b) & (b >= 0)))


def test_largest_blocks_name_their_values():
    records = encode((NAME, ["SMITH", "SMYTH", "JONES", "", ""], ["SMALL", "SMITH", "SMART", "JOY", ""]))
    (count,) = count_passes(records, [Pass((Key("name", "prefix", 2),))])
    assert count.largest == (blocking.Block(("SM",), 2, 3, 6), blocking.Block(("JO",), 1, 1, 1))


@pytest.mark.parametrize("sides", [1, 2])
def test_u_is_exact_for_small_files(sides):
    rng = np.random.default_rng(1)
    given_name = field("given", "given-name", swaps_with="name")
    records = encode(*((spec, *rng.choice(NAMES, (sides, 60)).tolist()) for spec in (given_name, NAME)))
    whole, blocked = compare(records, EVERY_PAIR), compare(records, [Pass((Key("name"), Key("given")))])
    for column, levels in enumerate(blocked.fields):
        pairs = np.bincount(whole.patterns[:, column], whole.counts, len(levels.u))
        pairs = np.maximum(pairs, 0.5)
        assert levels.u == pytest.approx(pairs / pairs.sum(), rel=1e-2)


def test_u_of_rare_levels_is_estimated_closely(monkeypatch):
    rng = np.random.default_rng(2)
    number = field("number", "edit-distance", cuts=(1,))
    records = encode((number, *(random_words(rng, 2500, "0123456789") for _ in "ab")))
    whole = compare(records, EVERY_PAIR)
    monkeypatch.setattr(u_probabilities, "_RANDOM_PAIRS", 5000)  # these alone would show the level 0.3 times
    estimated = compare(records, [Pass((Key("number"),))]).fields[0]
    assert whole.counts[1] / whole.all_pairs < 1e-4
    assert estimated.u[2] == pytest.approx(whole.counts[1] / whole.all_pairs, rel=0.1)


def test_shares_count_values_across_both_files():
    found = compare(encode((NAME, ["SMITH", "", "JONES"], ["SMITH", "SMITH"])), EVERY_PAIR)
    assert found.share_a.tolist() == [[0.75, 0, 0.25]]
    assert found.share_b.tolist() == [[0.75, 0.75]]


def test_hopeless_pairs_are_counted_but_not_retained():
    rng = np.random.default_rng(3)
    columns = [random_words(rng, 700) for _ in range(3)]
    records = encode(*((field(name, "jaro"), side, side) for name, side in zip("abc", columns, strict=True)))
    pruned, whole = compare(records, EVERY_PAIR), compare(records, EVERY_PAIR, keep_all=True)
    assert len(whole) == pruned.counts.sum() == 700 * 700
    assert Counter(pruned.a == pruned.b)[True] == 700
    assert len(pruned) < len(whole) / 20
    assert pruned.counts.tolist() == whole.counts.tolist()


def test_in_large_files_a_doubtful_pair_stays_only_on_a_rare_value(monkeypatch):
    names = ["RARE", *[f"COMMON {at % 20}" for at in range(799)]]
    records = encode((field("name"), names, names))
    before = compare(records, EVERY_PAIR)
    monkeypatch.setattr(pruning, "THINNED_ABOVE", 0)
    after = compare(records, EVERY_PAIR)
    assert len(before) == sum(count**2 for count in Counter(names).values())
    assert (after.a.tolist(), after.b.tolist()) == ([0], [0])
    assert after.counts.tolist() == before.counts.tolist()


@pytest.mark.parametrize("comparator", ["given-name", "edit-distance"])
def test_remembered_levels_equal_fresh_ones(comparator, monkeypatch):
    rng = np.random.default_rng(5)
    records = encode((field("x", comparator), *(["", *random_words(rng, 400, "ABN", 5)] for _ in "ab")))
    monkeypatch.setattr(join, "CHUNK_PAIRS", 5000)
    found = []
    for common in (0, 100):
        monkeypatch.setattr(memo, "_COMMON_VALUES", common)
        found.append(compare(records, EVERY_PAIR))
    assert np.array_equal(*(one.patterns[one.pattern] for one in found))


def test_a_huge_block_is_refused_with_advice_before_it_is_built():
    records = encode((NAME, ["NOBODY"] * 50_000, ["NOBODY"] * 50_000))
    assert count_passes(records, [Pass((Key("name"),))])[0].too_large
    with pytest.raises(PairdeskError, match=r'"name" gives 2,500,000,000 pairs.*placeholder') as refusal:
        compare(records, [Pass((Key("name"),))])
    assert "NOBODY" not in str(refusal.value)


def test_passes_that_would_retain_too_much_are_refused(monkeypatch):
    monkeypatch.setattr(comparing, "MAX_RETAINED", 1000)
    with pytest.raises(PairdeskError, match="About 2,500 pairs would have to be kept"):
        compare(encode((NAME, ["SMITH"] * 50, ["SMITH"] * 50)), [*EVERY_PAIR, Pass((Key("name"),))])


@pytest.mark.parametrize(
    ("key", "message"),
    [(Key("nom"), "not a field"), (Key("name", "year"), "not a date"), (Key("name", "prefix"), "no length")],
)
def test_a_mistaken_key_is_named(key, message):
    with pytest.raises(PairdeskError, match=message):
        compare(encode((NAME, ["SMITH"], ["SMITH"])), [Pass((key,))])


def test_comparing_can_be_cancelled():
    def cancel(stage, done):
        if stage == "Comparing pairs":
            raise Cancelled

    with pytest.raises(Cancelled):
        compare(encode((NAME, NAMES, NAMES)), EVERY_PAIR, progress=cancel)


@pytest.mark.parametrize(
    ("one", "other", "levels"),
    [
        ("ANN MAY", "MAY ANN", ("nickname or part of a double name", "swapped with first")),
        ("ANN M", "MAY ANN", ("nickname or part of a double name", "swapped with first")),
        ("ANN MAY", "MAY ", ("nickname or part of a double name", "blank")),
        ("MAY ", "ANN MAY", ("nickname or part of a double name", "blank")),
        ("ANN M", "MAY A", ("initial agrees", "swapped with first")),
        ("ANN M", "MAY ", ("different", "blank")),
        ("ANN JOY", "MAY ANN", ("different", "different")),  # a daughter with her mother's name
        ("ANN ", "MAY ", ("different", "blank")),
        (" ANN", "ANN ", ("blank", "blank")),
    ],
)
def test_a_first_and_a_middle_name_may_change_places(one, other, levels):
    first = msgspec.structs.replace(field("first", "given-name"), kind="given-name")
    middle = msgspec.structs.replace(field("middle", "given-name", swaps_with="first"), kind="given-name")
    sides = zip((first, middle), one.split(" "), other.split(" "), strict=True)
    found = compare(encode(*((spec, [a], [b]) for spec, a, b in sides)), EVERY_PAIR)
    assert tuple(f.levels[at] for f, at in zip(found.fields, found.patterns[0], strict=True)) == levels


def test_the_largest_blocks_of_a_field_with_lists_are_counted_by_value():
    a, b = (table(name=names) for names in (["Lee", "Lee", "Lee", "Ng;Wu"], ["Lee", "Lee", "Ng", "Cox"]))
    listed = msgspec.structs.replace(NAME, a=Recipe(("name",), separators=(";",)))
    (count,) = count_passes(standardise(a, b, [listed]), [Pass((Key("name"),))])
    assert count.largest[0] == blocking.Block(("LEE",), 3, 2, 6) and count.largest[1].pairs == 1
