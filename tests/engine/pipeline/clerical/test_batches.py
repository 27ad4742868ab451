import csv
from collections import Counter

import pytest

from engine.errors import PairdeskError
from engine.pipeline.clerical.bands import Band, band_pairs, decide_band, sample_band, withdraw_sample
from engine.pipeline.clerical.team import (
    adjudication_cases,
    assign_batches,
    cut_batches,
    dissolve_batches,
    queued_pairs,
    rule,
    team_overview,
    undo_events,
)
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.audit import export_audit
from engine.review.batches import BatchPlan
from tests.office import answer, desk_of, links_of, shown


def cut(office, *plan):
    return cut_batches(open_analysis(office), "lead", BatchPlan(*plan))


def overview(office):
    return team_overview(open_analysis(office))


def test_clerks_who_start_together_read_each_pair_once_and_the_chosen_share_twice(office):
    queue = queued_pairs(open_analysis(office))
    desks = [desk_of(office, f"clerk {at}") for at in range(3)]
    cut(office, 10, 0.2)
    read = []
    for desk in desks:
        desk.catch_up()
        desk.skip()  # from the pair that each had on the screen before the cut
    while any(map(shown, desks)):
        for at, desk in enumerate(desks):
            read += [(pair, at) for pair in answer(desk, at + 1)]
            desk.catch_up()
    readers = Counter(pair for pair, _ in set(read))
    assert len(set(read)) == len(read)
    assert set(readers) == set(queue)
    assert Counter(readers.values())[2] == round(0.2 * len(queue)) == len(read) - len(queue)
    assert overview(office).waiting == 0


def test_of_two_claims_on_one_batch_one_stands_and_the_other_clerk_moves_on(office):
    cut(office, 10, 0)
    first = desk_of(office, "one")
    (claim,) = (office / "labels").glob("*-one-*")
    claim.rename(office / "late")  # as when the share is slow to show it
    second = desk_of(office, "two")
    assert shown(first) == shown(second)
    (office / "late").rename(claim)
    for desk in (first, second):
        desk.catch_up()
        desk.skip()
    assert sorted(desk.view().standing.batch == 1 for desk in (first, second)) == [False, True]


def test_a_batch_is_assigned_taken_back_and_finished_by_another(office):
    batches = cut(office, 10, 0.5)
    assign_batches(open_analysis(office), "lead", [3], "one")
    with pytest.raises(PairdeskError, match="two different"):
        assign_batches(open_analysis(office), "lead", [4], "ONE")
    with pytest.raises(PairdeskError, match="two different"):
        assign_batches(open_analysis(office), "lead", [5, 6], "two")
    desk = desk_of(office, "one")
    assert answer(desk, 4) == list(batches[2].pairs[:4])
    assert (desk.view().standing.batch, desk.view().standing.left, desk.view().standing.size) == (3, 6, 10)
    assign_batches(open_analysis(office), "lead", [3], None)
    desk.catch_up()
    desk.skip()
    assert desk.view().standing.batch == 1
    assign_batches(open_analysis(office), "lead", [3], "two")
    assert answer(desk_of(office, "two"), 6) == list(batches[2].pairs[4:])


def test_an_undo_opens_a_finished_batch_again(office):
    cut(office, 5, 0)
    pairs = answer(desk_of(office), 5)
    desk = desk_of(office)
    desk.undo()
    assert (shown(desk), desk.view().standing.batch) == (pairs[-1], 1)
    desk.decide("nonmatch")
    assert (overview(office).batches[0].waiting, desk.view().standing.batch) == (0, 2)


def test_a_dissolved_batch_returns_its_unread_pairs_to_the_queue(office):
    cut(office, 10, 0.5)
    answer(desk_of(office), 4)
    dissolve_batches(open_analysis(office), "lead", [1])
    assert (overview(office).batches[0].number, overview(office).unbatched) == (3, 6)


def test_known_pairs_look_like_others_and_measure_a_clerk_without_changing(office):
    with pytest.raises(PairdeskError, match="No pair has a known answer"):
        cut(office, 10, 0, 0.4)
    known = queued_pairs(open_analysis(office))[:4]
    record_labels(office, "lead", [(*pair, "nonmatch") for pair in known[:1]], known=True)
    record_labels(office, "lead", [(*pair, "match") for pair in known[1:]], known=True)
    cut(office, 10, 0, 0.4)
    desk = desk_of(office)
    for _ in range(14):
        assert (desk.view().occasion, desk.view().verdicts) == ("review", [])
        desk.decide("match")
    report = overview(office).clerks[0]
    assert (report.name, report.known, report.known_right) == ("clerk", 4, 3)
    assert known[0] not in links_of(office) and not overview(office).cases


def test_unresolved_pairs_neither_bind_nor_train_until_ruled_on(office):
    disputed, referred, unsure, claimed, settled = queued_pairs(open_analysis(office))[:5]
    rival = (claimed[0], unsure[1])
    verdicts = {disputed: "match", referred: "refer", unsure: "unsure", claimed: "match", settled: "match"}
    record_labels(office, "one", [(*pair, verdict) for pair, verdict in verdicts.items()])
    record_labels(office, "two", [(*disputed, "nonmatch"), (*rival, "match")])
    analysis = open_analysis(office)
    reasons = {disputed: "disagreement", referred: "referred", unsure: "unsure", claimed: "conflict"}
    assert {case.pair: case.status for case in adjudication_cases(analysis)} == reasons | {rival: "conflict"}
    assert len(analysis.labels) == 1
    assert links_of(office) & {*verdicts, rival} == {settled}

    rulings = {disputed: "match", referred: "nonmatch", unsure: "unsure", claimed: "match"}
    ids = [rule(analysis, "lead", pair, verdict) for pair, verdict in rulings.items()]
    assert not adjudication_cases(analysis)
    assert links_of(office) & {*verdicts, rival} == {disputed, claimed, settled}
    undo_events(analysis, "lead", ids[-1])
    assert {case.pair for case in adjudication_cases(analysis)} == {claimed, rival}


def whole_region(analysis):
    return Band(analysis.cutoffs.lower, analysis.cutoffs.upper, "match", tolerance=0.2, allowed_errors=1)


@pytest.mark.parametrize("batched", [False, True])
def test_an_accepted_band_is_linked_unread_and_the_audit_says_so(office, batched):
    if batched:
        cut(office, 50, 0.1)
    analysis = open_analysis(office)
    size, before = len(band_pairs(analysis, whole_region(analysis))), links_of(office)
    sample = sample_band(analysis, "lead", whole_region(analysis))
    with pytest.raises(PairdeskError, match="still to be read"):
        decide_band(analysis, "lead", sample.id)
    desk, read = desk_of(office), []
    while overview(office).bands[0].outcome == "waiting":
        read += answer(desk, len(sample.pairs))
    assert len(read) <= (1 if batched else 2) * len(sample.pairs) < size / 2
    analysis = decide_band(open_analysis(office), "lead", sample.id)
    desk.catch_up()
    assert overview(office).waiting <= 0.1 * len(read) + 3  # at most the second readings of what was read
    assert len(links_of(office) - before) == size
    export_audit(analysis, office / "audit")
    with (office / "audit" / "audit_links.csv").open() as file:
        deciders = Counter(row["decided_by"] for row in csv.DictReader(file))
    assert deciders == {"model": len(before), "label": len(read), "accepted band": size - len(read)}


def test_a_band_with_too_many_errors_is_rejected_and_moves_no_cutoff(office):
    analysis = open_analysis(office)
    sample = sample_band(analysis, "lead", whole_region(analysis))
    record_labels(office, "clerk", [(*pair, "nonmatch") for pair in sample.pairs[:2]])
    assert decide_band(analysis, "lead", sample.id).cutoffs == analysis.cutoffs
    assert not overview(office).bands[0].decision.accepted


def test_a_withdrawn_sample_takes_its_batch_along(office):
    batches = cut(office, 50, 0)
    analysis = open_analysis(office)
    withdraw_sample(analysis, "lead", sample_band(analysis, "lead", whole_region(analysis)).id)
    assert (overview(office).bands, len(overview(office).batches)) == ([], len(batches))


def test_the_audit_keeps_every_verdict_that_was_superseded_or_undone(office):
    desk = desk_of(office, "one")
    desk.note("=1+1")
    (pair,) = answer(desk, 1, "unsure")
    desk.undo()
    desk.decide("nonmatch")
    desk.step_back()
    desk.decide("match")
    record_labels(office, "two", [(*pair, "nonmatch")])
    analysis = open_analysis(office)
    rule(analysis, "lead", pair, "match")
    export_audit(analysis, office / "audit")
    links, events = (
        list(csv.DictReader((office / "audit" / f"audit_{name}.csv").read_text("utf-8-sig").splitlines()))
        for name in ("links", "events")
    )
    assert {(row["id_a"], row["id_b"]) for row in links} == links_of(office)
    (row,) = (row for row in links if row["decided_by"] != "model")
    assert (row["id_a"], row["decided_by"], row["reviewers"]) == (pair[0], "ruling", "lead")
    assert row["fit"] == analysis.state.fit and row["superseded"].count(" by ") == 4
    assert {(row["reviewer"], row["value"], row["standing"]) for row in events} == {
        ("one", "'=1+1", "standing"),
        ("one", "unsure", "undone"),
        ("one", "nonmatch", "superseded"),
        ("one", "match", "upheld"),
        ("two", "nonmatch", "overruled"),
        ("lead", "match", "standing"),
    }
