import dataclasses
import subprocess
import sys
from itertools import count

import numpy as np
import pytest
from msgspec.structs import replace

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.clerical import reviewing
from engine.pipeline.clerical.supervision import clerk_work, withdraw
from engine.pipeline.clerical.team import (
    adjudication_cases,
    assign_batches,
    change_settings,
    cut_batches,
    rule,
    team_overview,
)
from engine.pipeline.linking.import_pairs import link_scored
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.project.queue import publish_queue, renew_queue
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.explain import explain_record, record_at
from engine.review import worklist
from engine.review.batches import BatchPlan
from engine.review.cards import MASK
from engine.review.layout import ReviewSettings
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_files
from tests.office import QUEUED, answer, desk_of, links_of, shown


def test_labels_bind_and_the_work_resumes_where_it_stopped(office):
    desk = desk_of(office)
    matches, nonmatches = answer(desk, 3), answer(desk, 2, "nonmatch")
    again = desk_of(office, "CLERK")
    assert shown(again) == shown(desk)
    assert again.view().standing.done == 5
    assert [given.pair for given in again.history()] == [given.pair for given in desk.history()]
    assert set(matches) <= links_of(office)
    assert not set(nonmatches) & links_of(office)


def test_undo_goes_back_without_limit_even_after_closing(office):
    pairs = answer(desk_of(office), 40)
    desk, undone = desk_of(office), []
    while desk.undo():
        undone.append(shown(desk))
    assert undone == pairs[::-1]
    assert desk.view().standing.done == 0
    assert read_ledger(office, False).statuses("one-to-one") == {}
    assert answer(desk, 40) == pairs


def test_a_correction_replaces_the_verdict_and_returns_to_the_queue(office):
    desk = desk_of(office)
    first, _ = answer(desk, 2)
    waiting = shown(desk)
    desk.step_back()
    desk.step_back()
    assert (shown(desk), desk.view().occasion) == (first, "second look")
    desk.decide("nonmatch")
    assert (shown(desk), desk.view().standing.done) == (waiting, 2)
    assert read_ledger(office, False).status(first) == "nonmatch"


def test_a_queue_longer_than_one_stretch_is_read_once_through_with_skipped_pairs(office, monkeypatch):
    monkeypatch.setattr(worklist, "_AT_A_TIME", 25)
    desk = desk_of(office)
    queued, skipped = desk.view().standing.left, shown(desk)
    desk.skip()
    pairs = answer(desk, 10_000, "unsure")
    assert len(set(pairs)) == len(pairs) == queued >= QUEUED
    assert pairs.index(skipped) > 0
    assert desk.view().standing.left == 0


def test_choosing_a_rival_answers_both_pairs_and_one_undo_takes_both_back(rivalry):
    desk = desk_of(rivalry)
    while not desk.view().rivals:
        desk.skip()
    asked, (rival, _) = shown(desk), desk.view().rivals[0]
    desk.try_record(rival.side, rival.row, "rival")
    chosen = shown(desk)
    assert chosen[rival.side] == rival.id and chosen[1 - rival.side] == asked[1 - rival.side]
    desk.decide("match")
    assert read_ledger(rivalry, False).statuses("one-to-one") == {asked: "nonmatch", chosen: "match"}
    desk.undo()
    assert (shown(desk), read_ledger(rivalry, False).statuses("one-to-one")) == (asked, {})


def test_a_match_that_blocking_missed_is_found_and_linked_once_ruled_on(office):
    desk, analysis = desk_of(office), open_analysis(office)
    id_a = shown(desk)[0]
    row_a = analysis.a.ids.to_pylist().index(id_a)
    candidates = set(analysis.comparisons.b[analysis.comparisons.a == row_a].tolist())
    id_b = analysis.b.ids[min(set(range(len(analysis.b))) - candidates)].as_py()
    (hit,) = desk.search(1, id_b.lower()).hits
    desk.try_record(hit.side, hit.row, "search")
    desk.decide("match")
    assert (id_a, id_b) not in links_of(office)
    rule(analysis, "lead", (id_a, id_b), "match")
    assert (id_a, id_b) in links_of(office)


def test_a_second_match_for_a_record_is_pointed_out(office):
    desk = desk_of(office)
    pair = shown(desk)
    other = (pair[0], next(id for id in ("B0000001", "B0000002") if id != pair[1]))
    answer(desk, 1)
    desk.look_at([other])
    desk.decide("match")
    assert f"{pair[0]} is matched with {pair[1]} too" in desk.view().last.remark
    desk.undo()
    assert desk.view().last is None


def test_an_analysts_displacing_match_waits_beside_the_link_and_find_names_the_label(office):
    desk, links = desk_of(office, "lead", analyst=True), links_of(office)
    analysis, own, strong = open_analysis(office), shown(desk)[0], max(links)
    rows = int(analysis.a.rows_of(strong[:1])[0]), int(analysis.b.rows_of(strong[1:])[0])
    desk.try_record(1, rows[1], "search")
    desk.decide("match")
    assert links_of(office) == links and "Adjudication" in desk.view().last.remark
    cases = {case.pair: case for case in adjudication_cases(open_analysis(office))}
    assert rows in cases[own, strong[1]].displaces
    rule(analysis, "lead", (own, strong[1]), "match")
    analysis = open_analysis(office)
    assert "match label" in explain_record(analysis, record_at(analysis, 0, rows[0])).fate


def test_a_housemate_who_is_plainly_someone_else_is_no_rival(office):
    desk, housemates, rivals = desk_of(office), 0, 0
    for _ in range(20):
        housemates, rivals = housemates + len(desk.view().households.rows), rivals + len(desk.view().rivals)
        desk.skip()
    assert rivals < 5 and housemates > 20


def test_both_warns_of_no_conflict(rivalry):
    desk = desk_of(rivalry)
    while not desk.view().rivals:
        desk.skip()
    rival = desk.view().rivals[0][0]
    desk.try_record(rival.side, rival.row, "rival")
    desk.decide_both()
    assert not desk.view().last.remark and not adjudication_cases(open_analysis(rivalry))


def test_history_keeps_the_order_of_a_key_press_though_the_clock_ticks_within_it(office, monkeypatch):
    desk, ticks = desk_of(office), count()
    signed = reviewing.signed
    monkeypatch.setattr(
        reviewing, "signed", lambda name: signed(name) | {"time": f"2999-01-01T00:00:00.{next(ticks):03}Z"}
    )
    desk.try_record(1, 300, "search")
    found = shown(desk)
    desk.decide("match")
    assert desk.history()[0].pair == desk_of(office).history()[0].pair == found


@pytest.mark.parametrize("batched", [False, True])
def test_withdrawn_work_goes_to_someone_else(office, batched):
    if batched:
        cut_batches(open_analysis(office), "lead", BatchPlan(5, 0))
    desk = desk_of(office, "first")
    pairs, analysis = answer(desk, 3), open_analysis(office)
    withdraw(analysis, "lead", clerk_work(analysis, "first").verdicts)
    desk.catch_up()
    assert set(answer(desk, 1000, "unsure")).isdisjoint(pairs) and shown(desk_of(office, "first")) is None
    assert set(pairs) <= set(answer(desk_of(office, "second"), 10))


def test_a_clerk_learns_of_a_batch_taken_back_while_the_window_was_closed(office):
    cut_batches(open_analysis(office), "lead", BatchPlan(5, 0))
    answer(desk_of(office), 2)
    assign_batches(open_analysis(office), "lead", [1], None)
    desk = desk_of(office)
    assert desk.view().news == "Batch 1 is no longer yours."
    answer(desk, 1)
    assert not desk_of(office).view().news


def test_a_clerk_is_blind_and_an_analyst_is_not(office):
    first = desk_of(office, "one")
    first.note("Twins")
    pairs = answer(first, 1)
    clerk, analyst = desk_of(office, "two"), desk_of(office, "lead", analyst=True)
    for desk in (clerk, analyst):
        desk.look_at(pairs)
    blind, sighted = clerk.view(), analyst.view()
    assert (blind.score, blind.verdicts, blind.notes, blind.is_ruling) == (None, [], [], False)
    assert (sighted.verdicts[0].reviewer, sighted.notes[0].text, sighted.is_ruling) == ("one", "Twins", True)
    change_settings(office, ReviewSettings(), ReviewSettings(show_score=True))
    clerk.catch_up()
    assert clerk.view().score is not None
    with pytest.raises(PairdeskError, match="Someone else"):
        change_settings(office, ReviewSettings(), ReviewSettings(allow_reveal=False))


def test_a_masked_value_shows_nowhere_until_a_logged_reveal(office):
    desk = desk_of(office)
    pair = shown(desk)
    surname = next(line.values[0].text for line in desk.view().card.lines if line.name == "last_name")
    settings = ReviewSettings(masked=((0, "last_name"),), hidden=((0, "street_name"),))
    change_settings(office, ReviewSettings(), settings)
    desk.catch_up()
    assert f"'{surname}'" not in repr(desk.view()) and f" {surname} " not in repr(desk.view())
    assert "street_name" not in repr(desk.view().card) and MASK in repr(desk.view().card)
    assert pair[0] not in [hit.id for hit in desk.search(0, surname).hits]
    desk.reveal()
    assert surname in repr(desk.view().card)
    (reveal,) = team_overview(open_analysis(office)).reveals
    assert (reveal.reviewer, (reveal.id_a, reveal.id_b), reveal.fields) == ("clerk", pair, ("last_name",))
    desk.skip()
    assert desk.view().card.masked
    change_settings(office, settings, replace(settings, allow_reveal=False))
    desk.catch_up()
    with pytest.raises(PairdeskError, match="not allowed"):
        desk.reveal()


def test_new_cutoffs_reach_an_open_desk_without_moving_its_pair(office):
    desk, analysis = desk_of(office), open_analysis(office)
    pair = shown(desk)
    set_cutoffs(analysis, Cutoffs(analysis.cutoffs.lower, analysis.cutoffs.lower))
    desk.catch_up()
    assert (shown(desk), desk.view().standing.left) == (pair, 0)
    with pytest.raises(PairdeskError, match="Someone else"):
        set_cutoffs(analysis, Cutoffs(0, 1))


def test_the_queue_gains_the_pairs_that_are_in_doubt_again(office):
    desk = desk_of(office)
    queued = desk.view().standing.left
    answer(desk, 1, "nonmatch")
    publish_queue(open_analysis(office))
    desk.undo()
    assert desk_of(office).view().standing.left == queued - 1
    renew_queue(open_analysis(office))
    assert desk_of(office).view().standing.left == queued


def test_an_open_desk_and_its_batch_survive_a_new_linkage_of_re_sorted_files(office):
    analysis = open_analysis(office)
    (batch, *_) = cut_batches(analysis, "lead", BatchPlan(10, 0))
    desk = desk_of(office)
    answer(desk, 2)
    card, backwards = desk.view().card, np.arange(len(analysis.a))[::-1]
    a = dataclasses.replace(
        analysis.a,
        ids=analysis.a.ids.take(backwards),
        columns=analysis.a.columns.take(backwards),
        fingerprint="new",
    )
    link_files(a, analysis.b, analysis.spec, office)
    desk.catch_up()
    assert desk.view().card == card
    assert answer(desk, 8) == list(batch.pairs[2:])
    assert set(batch.pairs) <= links_of(office)


def test_pairs_that_another_tool_scored_are_reviewed_without_fields(office, tmp_path):
    analysis, rows = open_analysis(office), (np.array([0, 0]), np.array([0, 1]))
    spec = Spec(SPEC_VERSION, cardinality="many-to-many")
    link_scored(analysis.a, analysis.b, spec, tmp_path / "scored", rows, np.array([0.0, -1.0]))
    desk = desk_of(tmp_path / "scored")
    assert [line.name for line in desk.view().card.lines] == analysis.a.columns.column_names
    assert [rival.id for rival, _ in desk.view().rivals] == ["B0000002"]
    assert set(answer(desk, 9)) == links_of(tmp_path / "scored") != set()


def test_a_missing_queue_is_made_again(office):
    pair = shown(desk_of(office))
    (office / "team" / "queue.npz").unlink()
    assert shown(desk_of(office)) == pair


def test_a_clerk_waits_for_none_of_the_model_s_libraries():
    code = "import sys, reviewer.app, reviewer.screens.review; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "numba", "matplotlib"} & set(loaded)
