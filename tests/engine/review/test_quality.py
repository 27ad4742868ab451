import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from engine.review.acceptance import sampling_plan
from engine.review.agreement import clerk_reports, kappa
from engine.review.events import Assignment, Batch, Label, signed
from engine.review.ledger import Ledger
from engine.review.roster import Roster


def test_kappa_of_a_table_worked_by_hand():
    readings = [("y", "y")] * 20 + [("y", "n")] * 5 + [("n", "y")] * 10 + [("n", "n")] * 15
    assert kappa(readings) == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert kappa([("y", "y")] * 3) is kappa([]) is None


@given(st.integers(1, 50).map(lambda n: 100 * n), st.integers(2, 30), st.integers(1, 20), st.integers(0, 3))
def test_a_plan_is_the_smallest_sample_that_keeps_its_risk(size, percent, risk, allowed):
    plan, wrong = sampling_plan(size, percent / 100, risk / 100, allowed), size * percent // 100
    passing = hypergeom.cdf(plan.allowed_errors, size, wrong, [plan.sample_size, plan.sample_size - 1])
    assert plan.risk == pytest.approx(passing[0], abs=1e-9)
    assert passing[0] - 1e-9 <= risk / 100 < passing[1] + 1e-9


def test_pace_leaves_out_breaks_and_agreement_leaves_out_rulings():
    def label(name, record, verdict, **more):
        return Label(**signed(name), id_a=record, id_b=record, verdict=verdict, **more)

    labels = [
        label("one", "1", "match", seconds=4.0),
        label("One", "2", "match", seconds=3600.0),
        *(label("one", pair, "match", seconds=62.0) for pair in "345"),
        label("two", "1", "match"),
        label("two", "2", "nonmatch"),
        label("lead", "2", "match", ruling=True),
    ]
    lead, one, _ = clerk_reports(Roster(Ledger(False, labels)))
    assert (one.answers, one.seconds_per_pair, one.agreed, one.readings, lead.readings) == (5, 62, 1, 2, 0)


@given(st.permutations(range(4)))
def test_a_batch_has_the_same_holder_whatever_the_order_of_arrival(order):
    batch = Batch("b", "lead", "", 1, (("1", "1"),))
    assignments = [
        Assignment("1", "one", "", "b", "one"),
        Assignment("2", "two", "", "b", "two"),
        Assignment("3", "lead", "", "b", "", supersedes=("1",)),
        Assignment("4", "lead", "", "b", "three", supersedes=("1", "3")),
    ]
    roster = Roster(Ledger(False, [batch]))
    for at in order:
        roster.add([assignments[at]])
    assert roster.holder(batch) == "three"
