from dataclasses import replace

import numpy as np
import pytest

from engine.blocking import selection
from engine.blocking.passes import count_passes
from engine.compare.candidates import compare
from engine.errors import PairdeskError
from engine.pipeline.linking import passes as proposing
from engine.pipeline.linking.passes import EVERY_PAIR, assess_passes, propose_passes
from engine.spec.blocking import Key, Pass
from tests.engine.compare.encoding import encode, field

SIZE, BUDGET = 1500, 30_000


def noisy_copies(deduplicating=False):
    """Row k of the first file matches row k of the second. Each field is replaced in a tenth of them."""
    rng = np.random.default_rng(0)
    columns = []
    for name, distinct in zip("pqrstu", (600, 500, 300, 40, 20, 2), strict=True):
        a, other = rng.integers(distinct, size=(2, SIZE)).astype(str)
        b = np.where(rng.random(SIZE) < 0.1, other, a)
        columns.append((field(name), [*a, *b]) if deduplicating else (field(name), list(a), list(b)))
    return encode(*columns)


@pytest.mark.parametrize("deduplicating", [False, True])
def test_proposed_passes_keep_the_matches_within_the_budget(deduplicating):
    records = noisy_copies(deduplicating)
    passes = propose_passes(records, budget=BUDGET)
    assert sum(count.pairs for count in count_passes(records, passes)) <= BUDGET
    found = compare(records, passes)
    assert np.mean(found.find(np.arange(SIZE), np.arange(SIZE) + SIZE * deduplicating) >= 0) > 0.995


def test_the_order_of_fields_changes_nothing():
    records = noisy_copies()
    reordered = replace(records, fields=records.fields[::-1])
    assert propose_passes(records, budget=BUDGET) == propose_passes(reordered, budget=BUDGET)


@pytest.mark.parametrize("deduplicating", [False, True])
def test_added_matches_are_estimated_without_the_truth(deduplicating):
    passes = [Pass((Key("p"),)), Pass((Key("q"),)), Pass((Key("p"), Key("q")))]
    report = assess_passes(noisy_copies(deduplicating), passes)
    assert [one.added_matches / SIZE for one in report.passes] == pytest.approx([0.9, 0.09, 0], abs=0.03)


def test_the_default_budget_stretches_where_records_have_many_matches(monkeypatch):
    rng = np.random.default_rng(1)
    person = np.repeat(np.arange(200), 10)
    columns = []
    for name, distinct in zip("pqrstu", (500, 300, 100, 40, 20, 10), strict=True):
        values = rng.integers(distinct, size=200).astype(str)[person]
        columns.append((field(name), list(np.where(rng.random(len(person)) < 0.3, "", values))))
    records = encode(*columns)
    monkeypatch.setattr(proposing, "default_budget", lambda *sizes: 10_000)

    def matches_kept(budget):
        found = compare(records, propose_passes(records, budget=budget), keep_all=True)
        return np.sum(person[found.a] == person[found.b])

    assert matches_kept(None) > 1.2 * matches_kept(10_000)


@pytest.mark.parametrize("group_failure", [0, selection._GROUP_FAILURE])
def test_the_passes_survive_a_move_although_the_pilot_sees_none(group_failure, monkeypatch):
    monkeypatch.setattr(selection, "_GROUP_FAILURE", group_failure)
    rng, columns = np.random.default_rng(2), []
    for kind in ("house-number", "street", "place", "postcode", "given-name", "surname", "year"):
        values = rng.integers(20 if kind in ("given-name", "surname", "year") else 5000, size=SIZE).astype(
            str
        )
        columns.append((field(kind, kind=kind), list(values), list(values)))
    passes = propose_passes(encode(*columns), budget=BUDGET)
    assert any({key.field for key in one.keys} <= {"given-name", "surname", "year"} for one in passes)


def test_small_files_are_compared_whole():
    assert propose_passes(noisy_copies()) == (EVERY_PAIR,)


def test_fields_that_cannot_block_are_refused():
    with pytest.raises(PairdeskError, match="Add a field that tells records apart"):
        propose_passes(encode((field("sex"), ["F", "M"] * 50, ["F", "M"] * 50)), budget=100)


@pytest.mark.parametrize("a", [[""] * 50, list(map(str, range(100, 150)))])
def test_files_with_nothing_in_common_give_no_candidates(a):
    records = encode((field("x", "jaro"), a, [""] * 50))
    assert len(compare(records, propose_passes(records, budget=100))) == 0
