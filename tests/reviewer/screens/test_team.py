from PySide6.QtWidgets import QFileDialog

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.team import queued_pairs
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.store.team import answers_path
from reviewer.widgets import dialogs
from tests.office import answer, desk_of, links_of


def test_a_batch_goes_out_as_a_file_and_answers_and_labels_come_back(seat, office, monkeypatch, tmp_path):
    analyst = seat(office, "lead", clerk=False)
    team, path, table = analyst.go_to("team"), tmp_path / "away.pairbatch", tmp_path / "labels.csv"
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: path)
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: table)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(answers_path(path))], ""))
    analyst.click(team.batches.cut)
    team.batches.batches.selectRow(0)
    analyst.click(team.batches.write)
    assert "name first" in team.batches.notice.text()
    analyst.type("away")
    analyst.click(team.batches.write)
    pairs = answer(desk_of(path, "away"), 3)

    arrivals = analyst.open_tab(team.tabs, team.arrivals)
    for said in ("3 new labels; 0 had", "0 new labels; 3 had"):
        analyst.click(arrivals.merge)
        assert said in arrivals.notice.text()
    assert team.batches.batches.texts()[0][:5] == ["1", "100", "97", "Under way", "away"]
    for label, said in (("perhaps", "Line 2"), ("nonmatch", "Awaiting adjudication")):
        table.write_text(f"id_a,id_b,label\n{pairs[0][0]},{pairs[0][1]},{label}\n")
        analyst.click(arrivals.bring_in)
        assert said in arrivals.notice.text()
    assert team.stats["cases"].figure.text() == "1"


def test_a_band_is_sampled_and_accepted(seat, office):
    analyst = seat(office, "lead", clerk=False)
    team = analyst.go_to("team")
    bands, before = analyst.open_tab(team.tabs, team.bands), open_analysis(office).cutoffs
    analyst.click(bands.draw)
    assert not bands.decide.isEnabled()
    record_labels(office, "clerk", [(*pair, "match") for pair in bands.tests.rows[0].sample.pairs])
    analyst.poll()
    analyst.click(bands.decide)
    assert bands.tests.texts()[0][-1] == "✓ Accepted by lead"
    assert open_analysis(office).cutoffs.upper == bands.tests.rows[0].sample.low < before.upper


def test_a_mask_reaches_a_clerk_and_their_reveal_reaches_the_analyst(seat, office):
    analyst, clerk = seat(office, "lead", clerk=False), seat(office, "clerk")
    team = analyst.go_to("team")
    settings = analyst.open_tab(team.tabs, team.settings)
    line, choice = next(iter(settings.choices.items()))
    choice.setFocus()
    analyst.press("Down")
    analyst.click(settings.apply)
    clerk.poll()
    clerk.press("V")
    analyst.poll()
    assert [row[1::2] for row in settings.reveals.texts()] == [["clerk", line.name]]


def test_a_ruling_is_undone_and_given_again_beside_the_rivals(seat, office):
    pair = queued_pairs(open_analysis(office))[-1]
    record_labels(office, "clerk", [(*pair, "refer")])
    analyst = seat(office, "lead", clerk=False)
    team = analyst.go_to("team")
    analyst.open_tab(team.tabs, team.adjudication)
    analyst.press("N")
    assert not team.overview.cases
    analyst.press("Z")
    analyst.click(team.adjudication.in_review)
    assert analyst.pair == pair and "will be a ruling" in analyst.review.bench.occasion.text()
    analyst.press("M")
    assert pair in links_of(office) and not analyst.go_to("team").overview.cases


def test_batches_that_a_moved_cutoff_outdates_are_flagged_and_dissolved(seat, office, monkeypatch):
    monkeypatch.setattr(dialogs, "confirm", lambda *_: True)
    analyst = seat(office, "lead", clerk=False)
    team = analyst.go_to("team")
    analyst.click(team.batches.cut)
    assert not team.batches.outdated.isVisible()
    wide = open_analysis(office)
    before = len(queued_pairs(wide))
    narrow = set_cutoffs(wide, Cutoffs(lower=wide.cutoffs.upper - 1, upper=wide.cutoffs.upper))
    left = len(queued_pairs(narrow))
    analyst.poll()
    assert f"hold {before - left:,} unread pairs" in team.batches.outdated.text()
    analyst.click(team.batches.outdated.button)
    assert team.overview.waiting == left and not team.batches.outdated.isVisible()


def test_lost_settings_are_offered_again_with_everything_hidden(seat, office):
    (office / "team" / "settings.json").unlink()
    analyst = seat(office, "lead", clerk=False)
    team = analyst.go_to("team")
    settings = analyst.open_tab(team.tabs, team.settings)
    assert "lost" in settings.notice.text() and {one.value() for one in settings.choices.values()} == {
        "hidden"
    }
    line, choice = next(iter(settings.choices.items()))
    choice.setFocus()
    analyst.press("Home")
    analyst.click(settings.apply)
    assert [one.name for one in desk_of(office).view().card.lines] == [line.name]
