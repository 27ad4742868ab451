import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.review.events import Label, Undo, signed
from engine.review.ledger import Ledger

PAIR = ("a1", "b1")


def label(reviewer, verdict, pair=PAIR, **more):
    return Label(**signed(reviewer), id_a=pair[0], id_b=pair[1], verdict=verdict, **more)


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [
        (["match"], "match"),
        (["nonmatch", "nonmatch"], "nonmatch"),
        (["match", "nonmatch"], "disagreement"),
        (["match", "unsure"], "unsure"),
        (["nonmatch", "refer"], "referred"),
    ],
)
def test_verdicts_settle_only_when_they_agree(verdicts, status):
    labels = [label(f"clerk {number}", verdict) for number, verdict in enumerate(verdicts)]
    assert Ledger(False, labels).status(PAIR) == status


def test_a_correction_wins_whatever_the_clocks_say_until_it_is_undone():
    first = Label("1", "clerk", "2030-01-01T00:00:00Z", *PAIR, "match")
    second = Label("2", "clerk", "1999-01-01T00:00:00Z", *PAIR, "nonmatch", supersedes=("1",))
    ledger = Ledger(False, [first, second])
    assert ledger.status(PAIR) == "nonmatch"
    ledger.add([Undo(**signed("clerk"), undoes=("2",))])
    assert ledger.status(PAIR) == "match"


def test_a_ruling_outranks_verdicts_but_not_another_ruling():
    ledger = Ledger(
        False, [label("one", "match"), label("lead", "nonmatch", ruling=True), label("two", "match")]
    )
    assert ledger.status(PAIR) == "nonmatch"
    ledger.add([label("other lead", "match", ruling=True)])
    assert ledger.status(PAIR) == "disagreement"
    ledger.add([label("lead", "unsure", ruling=True, supersedes=ledger.to_supersede("lead", PAIR, True))])
    assert ledger.status(PAIR) == "undecidable"


@pytest.mark.parametrize(
    ("cardinality", "conflicts"), [("one-to-one", "1234"), ("many-to-one", "12"), ("many-to-many", "")]
)
def test_matches_that_claim_a_record_twice_conflict(cardinality, conflicts):
    pairs = {"1": ("a", "x"), "2": ("a", "y"), "3": ("b", "z"), "4": ("c", "z"), "5": ("d", "w")}
    statuses = Ledger(False, [label("clerk", "match", pair) for pair in pairs.values()]).statuses(cardinality)
    assert "".join(name for name, pair in pairs.items() if statuses[pair] == "conflict") == conflicts


def test_the_order_of_ids_matters_only_between_two_files():
    labels = [label("one", "match", ("1", "2")), label("two", "nonmatch", ("2", "1"))]
    assert Ledger(True, labels).statuses("one-to-one") == {("1", "2"): "disagreement"}
    assert Ledger(False, labels).statuses("one-to-one") == {("1", "2"): "match", ("2", "1"): "nonmatch"}


@st.composite
def histories(draw):
    ledger = Ledger(False)
    for _ in range(draw(st.integers(1, 25))):
        reviewer = draw(st.sampled_from(["one", "two", "three"]))
        if ledger.events and draw(st.integers(0, 4)) == 0:
            undone = list(ledger.events)[draw(st.integers(0, len(ledger.events) - 1))]
            ledger.add([Undo(**signed(reviewer), undoes=(undone,))])
            continue
        pair = draw(st.sampled_from(["a1", "a2"])), draw(st.sampled_from(["b1", "b2"]))
        ruling, saw_the_others = draw(st.integers(0, 4)) == 0, draw(st.booleans())
        supersedes = ledger.to_supersede(reviewer, pair, ruling) if saw_the_others else ()
        verdict = draw(st.sampled_from(["match", "nonmatch", "unsure", "refer"]))
        ledger.add([label(reviewer, verdict, pair, ruling=ruling, supersedes=supersedes)])
    return ledger


@given(histories(), st.randoms(use_true_random=False))
def test_merging_is_independent_of_order_and_repetition(ledger, random):
    events = [*ledger.events.values()] * 2
    random.shuffle(events)
    merged = Ledger(False, events)
    assert merged.statuses("one-to-one") == ledger.statuses("one-to-one")
    assert all(set(merged.standing(pair)) == set(ledger.standing(pair)) for pair in ledger.pairs())
