"""An analyst and two clerks, each in a window of their own, from batches to the audit trail."""

import csv

from engine.pipeline.project.check import check_project
from reviewer.widgets import dialogs
from tests.office import links_of


def test_a_disagreement_is_adjudicated_and_the_audit_tells_the_story(seat, office, monkeypatch, tmp_path):
    analyst = seat(office, "lead", clerk=False)
    team = analyst.go_to("team")
    for box, typed in ((team.batches.size_box, "4"), (team.batches.double, "100")):
        box.setFocus()
        analyst.press("Ctrl+A")
        analyst.type(typed)
        analyst.press("Return")
    analyst.click(team.batches.cut)

    one, two = seat(office, "one"), seat(office, "two")
    assert (one.review.view.standing.batch, two.review.view.standing.batch) == (1, 2)
    said = {}
    for key in "MMMN":
        said[one.pair] = key
        one.press(key)
    disputed, accepted, _, rejected = said
    two.poll()
    for _ in said:
        assert not two.review.view.verdicts
        two.press(*(("Alt+1", "N") if two.pair == disputed else said[two.pair]))

    analyst.poll()
    assert len(analyst.window.workspace.analysis.labels) == 3 and disputed not in links_of(office)
    # They agree on 3 of 4 where chance gives 1/2; pooled, chance gives 34/64.
    assert [(row[0], row[6], row[7]) for row in team.batches.clerks.texts()] == [
        ("one", "3 of 4", "0.50"),
        ("two", "3 of 4", "0.50"),
    ]
    assert team.stats["kappa"].figure.text() == "0.47"
    cases = analyst.open_tab(team.tabs, team.adjudication)
    assert cases.pair.card.ids == disputed and "Note by two: Twins" in cases.account.text()
    analyst.press("M")
    assert team.stats["cases"].figure.text() == "0"

    monkeypatch.setattr(dialogs, "choose_folder", lambda *_: tmp_path)
    analyst.click(team.audit)
    with (tmp_path / "audit_links.csv").open(encoding="utf-8-sig") as file:
        audit = {(row["id_a"], row["id_b"]): row for row in csv.DictReader(file)}
    assert set(audit) == links_of(office) and rejected not in audit
    ruled, agreed = audit[disputed], audit[accepted]
    assert (ruled["decided_by"], ruled["reviewers"]) == ("ruling", "lead")
    assert "nonmatch by two" in ruled["superseded"] and "(overruled)" in ruled["superseded"]
    assert (agreed["decided_by"], agreed["reviewers"]) == ("label", "one; two")
    assert {row["fit"] for row in audit.values()} == {analyst.window.workspace.analysis.state.fit}
    assert check_project(office).problems == []
