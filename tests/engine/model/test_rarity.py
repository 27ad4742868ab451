"""The rarity of combinations of values."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from engine.compare.candidates import compare
from engine.compare.combinations import combined_fields, count_frequencies, count_holders, fitted_holders
from engine.compare.labels import NO_LABELS
from engine.compare.merging import retaining
from engine.model.anchored.background import file_sizes
from engine.model.anchored.fitting import prepare
from engine.model.anchored.scoring import holders_of, pairs_of
from engine.model.anchored.settings import SETTINGS
from engine.model.train import train
from engine.records.frequencies import as_fitted, of_rows
from engine.records.table import EncodedField, EncodedRecords
from engine.spec.blocking import Pass
from engine.spec.fields import Field, Recipe
from engine.spec.model import ModelSpec
from engine.store.without_rows import counts_without

KINDS = {"first": "given-name", "last": "surname", "born": "date", "origin": "category", "again": "category"}
KINDS |= {"street": "street", "number": "identifier"}


def records_of(columns):
    def encoded(name, codes):
        values, codes = pa.array(map(str, range(codes.max() + 1)), pa.string()), codes.astype(np.int32)
        role = "household" if name == "street" else "person"
        return EncodedField(
            Field(name, KINDS[name], "exact", Recipe((name,)), role=role), values, codes, codes
        )

    size = len(columns["first"])
    return EncodedRecords(tuple(encoded(*one) for one in columns.items()), size, size, True)


def people(size=600, copies=100, seed=0):
    """The last `copies` records repeat the first. Thirty people of one rare origin share a birth date."""
    rng = np.random.default_rng(seed)
    columns = {
        name: rng.integers(1, values, size)
        for name, values in (("first", 150), ("last", 300), ("born", 20_000), ("origin", 40))
    }
    columns["born"][200:230] = columns["origin"][200:230] = 0
    return {name: np.append(codes, codes[:copies]) for name, codes in columns.items()}


def scored(columns):
    pairs = compare(records_of(columns), [Pass(())], keep_all=True)
    return pairs, train(pairs, NO_LABELS, ModelSpec(), "one-to-one")[1]


def test_holders_equal_a_count_of_the_rows():
    rng = np.random.default_rng(0)
    first, origin = rng.integers(-1, 5, (2, 200))
    rows = list(zip(first, origin, strict=True))
    one, both = Counter(a for a, b in rows if b >= 0), Counter(rows)
    expected = [(one[a], both[a, b]) if min(a, b) >= 0 else (0, 0) for a, b in rows]
    found = count_holders(records_of({"first": first, "origin": origin}), 0, 1)
    assert np.array_equal(found.T, expected)


def test_a_saved_model_counts_holders_in_its_own_files_less_the_erased():
    first, origin = np.random.default_rng(0).integers(-1, 7, (2, 200))
    records = records_of({"first": first, "origin": origin})
    saved, few = count_frequencies(records, [(0, 1)]), of_rows(records, slice(40), None)
    holders = count_holders(records, 0, 1)[:, :40]
    assert {0, 2, 3} <= set(holders[1])
    found = fitted_holders(as_fitted(few, saved), 0, 1, slice(None))
    assert np.array_equal(found, holders * (holders >= 3))

    erased = count_frequencies(few, [(0, 1), (1, 0)], fewest=1)
    left = [counts_without(one, [own]) for one, own in zip(saved, erased, strict=True)]
    found = fitted_holders(as_fitted(few, left), 0, 1, slice(None))
    assert np.array_equal(found, (holders - count_holders(few, 0, 1)) * (holders >= 3))


def test_a_crowds_origin_adds_nothing_to_its_birth_date_but_copies_lose_nothing():
    pairs, scores = scored(people())
    assert combined_fields(pairs.fields) == [(2, 3)]
    in_crowd, copy = pairs.find(np.array([200, 0]), np.array([201, 600]))
    assert scores.terms["combination"][in_crowd] == pytest.approx(np.log(30 / 600), abs=0.3)
    assert scores.terms["combination"][copy] == 0
    assert np.array_equal(scores.probability > 0.5, pairs.b - pairs.a == 600)


def test_a_column_that_repeats_another_counts_once():
    columns = people()
    (pairs, once), (_, twice) = scored(columns), scored(columns | {"again": columns["origin"]})
    copies = pairs.b - pairs.a == 600
    assert np.abs(twice.weight - once.weight)[copies].max() < np.log(40) / 5


def test_a_persons_many_records_do_not_make_their_values_common():
    columns = {name: np.append(codes, np.repeat(codes[500], 40)) for name, codes in people().items()}
    pairs, scores = scored(columns)
    assert scores.probability[(pairs.a == 500) & (pairs.b >= 700)].min() > 0.999
    assert scores.terms["frequency"][pairs.find(np.array([500]), np.array([700]))] > -1


def with_copies(columns, copies, slips, rng):
    """The first records again, with a share of their names and birth dates replaced."""

    def copied(name, codes):
        wrong = (rng.random(copies) < slips) & (name in ("first", "last", "born"))
        return np.append(codes, np.where(wrong, rng.choice(codes, copies), codes[:copies]))

    return {name: copied(name, codes) for name, codes in columns.items()}


def test_strangers_who_share_a_birth_date_and_an_origin_two_by_two_are_not_even_for_review():
    rng, columns = np.random.default_rng(1), people(1000, 0)
    for name in ("born", "origin"):
        columns[name][601::2] = columns[name][600::2]
    pairs, scores = scored(with_copies(columns, 300, 0.1, rng))
    strangers = pairs.find(np.arange(600, 1000, 2), np.arange(601, 1000, 2))
    assert np.median(scores.probability[strangers]) < 0.1
    assert np.mean(scores.probability[pairs.find(np.arange(200), np.arange(1000, 1200))] > 0.9) > 0.7


def test_a_wife_who_gave_her_husbands_number_goes_to_review():
    rng, columns = np.random.default_rng(1), people(1000, 0)
    columns |= {"street": np.arange(1000) // 2, "number": np.arange(1000)}
    for name, first in (("last", 0), ("origin", 0), ("number", 990)):
        columns[name][first + 1 :: 2] = columns[name][first::2]
    pairs, scores = scored(with_copies(columns, 400, 0.05, rng))
    spouses = scores.probability[pairs.find(np.arange(990, 1000, 2), np.arange(991, 1000, 2))]
    assert ((spouses > 0.1) & (spouses < 0.9)).all()


def test_a_few_pairs_among_many_records_are_weighed_as_among_all_the_pairs():
    pairs = compare(records_of(people()), [Pass(())], keep_all=True)
    problem, commonness, whole = prepare(pairs, ModelSpec(), "one-to-one", file_sizes(pairs), SETTINGS)
    some = np.sort(pairs.find(np.array([0, 5, 200, 201]), np.array([600, 605, 201, 229])))
    holders = holders_of(problem, problem.background.copy_probability(problem.levels))
    few = pairs_of(replace(problem, comparisons=retaining(pairs, some)), commonness, holders)
    assert few.rarity.lifts.max() > 1
    assert np.array_equal(few.rarity.gains.toarray(), whole.rarity.gains[some].toarray())
