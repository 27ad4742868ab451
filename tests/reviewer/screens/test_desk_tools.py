"""What guards a clerk's verdicts, whole households, and a supervisor's tools, with keys and the mouse."""

from msgspec.structs import replace

from engine.pipeline.clerical.team import (
    BatchPlan,
    adjudication_cases,
    assign_batches,
    change_settings,
    cut_batches,
    rule,
)
from engine.pipeline.project.analysis import ledger_of, open_analysis
from engine.review.events import Label
from engine.review.layout import ReviewSettings
from reviewer.widgets import dialogs
from tests.engine.exported import rows, run
from tests.office import answer, desk_of, links_of


def labels(folder):
    return ledger_of(open_analysis(folder)).live(Label)


def test_typing_after_a_search_gives_no_verdict_and_a_displacing_match_asks_and_is_held(seat, office):
    clerk, links = seat(office, "clerk"), links_of(office)
    own, (strong_a, strong_b) = clerk.pair[0], max(links)
    clerk.press("F")
    clerk.type(strong_b)
    clerk.press("Return")
    clerk.type(" mann")
    clerk.settle()
    assert not labels(office) and clerk.pair == (own, strong_b)
    assert clerk.review.bench.search.hits.texts()[0][2] == strong_a
    clerk.press("Tab", "M", "M")
    assert (
        not labels(office)
        and f"strong link of {strong_b} with {strong_a}" in clerk.review.bench.question.text()
    )
    clerk.press("Return")
    assert links_of(office) == links
    assert (own, strong_b) in [case.pair for case in adjudication_cases(open_analysis(office))]


def test_two_households_are_decided_together_and_undone_together(seat, office):
    clerk = seat(office, "clerk")
    view = clerk.review.households
    clerk.press("W")
    while len(view.paired) < 3:
        clerk.press("Esc", "S", "W")
    pair = clerk.pair
    clerk.press("Return")
    assert "pair under review" in view.notice.text() and not labels(office)  # nothing is filled in
    clerk.press("N", "2", "Return")
    if view.isVisible():
        clerk.press("Return")
    given = {(label.id_a, label.id_b): label.verdict for label in labels(office)}
    assert given[pair] == "nonmatch" and list(given.values()).count("match") == 1
    assert clerk.pair != pair
    clerk.press("Z")
    assert not labels(office)


def test_both_puts_two_records_under_one_number_and_keeps_the_links_one_to_one(seat, rivalry, tmp_path):
    clerk = seat(rivalry, "analyst", clerk=False)
    clerk.go_to("review")
    while not any(rival.side for rival, _ in clerk.review.view.rivals):
        clerk.press("S")
    pair = clerk.pair
    clerk.press(str(1 + [rival.side for rival, _ in clerk.review.view.rivals].index(1)))
    other = clerk.pair[1]
    clerk.press("B")
    if clerk.review.bench.question.isVisible():
        clerk.press("Return")
    for case in adjudication_cases(open_analysis(rivalry)):
        rule(open_analysis(rivalry), "analyst", case.pair, "match")
    run("export", rivalry, "--out", tmp_path / "out")
    number = {row["id"]: row["entity"] for row in rows(tmp_path / "out" / "clusters.csv")}
    assert number[pair[0]] == number[pair[1]] == number[other]
    assert (
        sum(id == pair[0] for id, _ in links_of(rivalry))
        == 1
        == len(rows(tmp_path / "out" / "duplicates.csv"))
    )


def test_unlinked_records_come_one_by_one_and_never_twice(seat, office):
    clerk, linked = seat(office, "clerk"), {id for pair in links_of(office) for id in pair}
    clerk.press("L")
    first, left = clerk.pair[0], clerk.review.view.unlinked[1]
    assert first not in linked and "unlinked" in clerk.review.standing.text()
    clerk.press("N", "L", "L")
    assert clerk.pair[0] != first and clerk.review.view.unlinked[1] == left - 1


def test_a_supervisor_sees_withdraws_and_puts_back_a_clerks_work(seat, office, monkeypatch, tmp_path):
    answer(desk_of(office, "first"), 6)
    supervisor = seat(office, "supervisor", clerk=False)
    team = supervisor.go_to("team")
    team.batches.clerks.setFocus()
    team.batches.clerks.selectRow(0)
    supervisor.press("Return")
    panel = team.clerk
    assert panel.isVisible() and len(panel.verdicts.rows) == 6
    supervisor.click(panel.reread)
    assert desk_of(office, "first").view().standing.batch is None
    assert desk_of(office, "second").view().standing.size == 6
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    supervisor.click(panel.withdraw)
    assert not labels(office) and {row[-1][-9:] for row in panel.verdicts.texts()} == {"Withdrawn"}
    supervisor.click(panel.withdrawn.button)
    assert len(labels(office)) == 6
    run("audit", office, "--out", tmp_path / "audit")
    last = rows(tmp_path / "audit" / "audit_events.csv")[-1]
    assert (last["event"], last["standing"], last["reviewer"]) == ("withdrawal", "reversed", "supervisor")


def test_known_answers_are_made_in_the_window(seat, office):
    supervisor = seat(office, "supervisor", clerk=False)
    supervisor.click(supervisor.go_to("team").batches.make_known)
    supervisor.press("N", "N")
    assert supervisor.go_to("team").overview.known_answers == 2


def test_a_clerk_keeps_to_the_roster_reads_the_instructions_and_hears_of_their_batch(seat, office):
    settings = replace(ReviewSettings(), roster=("Clerk One",), instructions="Refer all twins.")
    change_settings(office, ReviewSettings(), settings)
    cut_batches(open_analysis(office), "supervisor", BatchPlan(2, 0))
    clerk = seat(office, "clerk", named=False)
    clerk.type("Clerk")
    clerk.press("Return")
    assert "not on the roster" in clerk.review.prompt.notice.text()
    clerk.type(" one")
    clerk.press("Return", "U", "U")
    assert "last pair of batch 1" in clerk.review.news.text()
    assert {label.reviewer for label in labels(office)} == {"Clerk One"}
    assign_batches(open_analysis(office), "supervisor", [2], None)
    clerk.poll()
    assert "Batch 2 is no longer yours" in clerk.review.news.text()
    clerk.press("F1")
    assert "Refer all twins." in clerk.window.guide.page.toPlainText()
