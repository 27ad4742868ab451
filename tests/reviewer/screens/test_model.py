import html
import math
import re

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QHeaderView,
    QToolTip,
)

from engine.decide.linkage import Cutoffs
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.project.analysis import open_analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.listing import list_pairs
from engine.review.ids import pair_ids
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from reviewer.screens.model import ModelScreen
from tests.gui import LEFT, at_weight
from tests.linked import link_files
from tests.simulated_clerk import label_a_sample


@pytest.fixture
def open_model(workspace, show, settle):
    def start(folder):
        workspace.set_analysis(open_analysis(folder))
        screen = show(ModelScreen(workspace))
        settle(workspace)
        return screen

    return start


@pytest.fixture
def page(open_model, project):
    return open_model(project).weights


@pytest.fixture
def labelled(analysis, truth):
    label_a_sample(analysis, truth, 200)
    return analysis.project.folder


def type_into(qtbot, box, text):
    box.setFocus()
    box.selectAll()
    qtbot.keyClicks(box, text)
    qtbot.keyClick(box, Qt.Key.Key_Return)


def open_panel(qtbot, page, name):
    """Turn the Model screen to one of its panels, and give it."""
    screen = page.window()
    panel = getattr(screen, name, None) or getattr(screen.methods, name)
    is_deep = screen.methods.isAncestorOf(panel)
    qtbot.mouseClick(screen.pages.tabBar(), LEFT, pos=screen.pages.tabBar().tabRect(1 + is_deep).center())
    if is_deep:
        titles = screen.methods.titles
        spot = titles.visualItemRect(titles.item(screen.methods.pages.index(panel))).center()
        qtbot.mouseClick(titles.viewport(), LEFT, pos=spot)
    assert panel.isVisible()
    return panel


def refit_at(qtbot, control, text):
    type_into(qtbot, control.value, text)
    qtbot.mouseClick(control.refit, LEFT)


def saved(project):
    return open_analysis(project).cutoffs


def test_figures_follow_a_drag_which_is_saved_on_release(page, analysis, project, qtbot, settle):
    view, before = page.histogram, analysis.cutoffs
    qtbot.mousePress(view, LEFT, pos=at_weight(view, before.upper))
    qtbot.mouseMove(view, at_weight(view, before.upper + 8))
    dragged = view.cutoffs
    linkage = analysis.ranking.linkage(dragged)
    assert (dragged.lower, dragged.upper) == (before.lower, pytest.approx(before.upper + 8, abs=0.2))
    assert page.outcome.links.figure.text() == f"{len(linkage.links):,}"
    assert page.outcome.to_review.figure.text() == f"{len(linkage.undecided):,}"
    assert len(linkage.links) < len(analysis.ranking.linkage(before).links)
    assert saved(project) == before
    qtbot.mouseRelease(view, LEFT, pos=at_weight(view, before.upper + 8))
    settle(page.workspace)
    assert saved(project) == dragged


def test_cutoffs_that_meet_can_be_pulled_apart(page, qtbot, settle):
    view = page.histogram
    page.cutoffs.set(Cutoffs(5, 5))
    qtbot.mousePress(view, LEFT, pos=at_weight(view, 5) - QPoint(3, 0))
    qtbot.mouseMove(view, at_weight(view, 0) - QPoint(3, 0))
    assert (view.cutoffs.lower, view.cutoffs.upper) == (pytest.approx(0, abs=0.2), 5)
    qtbot.keyClick(view, Qt.Key.Key_Escape)
    settle(page.workspace)
    assert page.workspace.analysis.cutoffs == Cutoffs(5, 5)


def test_keys_and_typed_values_move_the_cutoffs_and_undo_moves_them_back(page, project, qtbot, settle):
    type_into(qtbot, page.numbers.lower_box, "20")
    assert page.histogram.cutoffs == Cutoffs(20, 20)
    qtbot.keyClick(page.histogram, "L")
    qtbot.keyClick(page.histogram, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    qtbot.keyClick(page.histogram, "U")
    qtbot.keyClick(page.histogram, Qt.Key.Key_Right)
    settle(page.workspace)
    assert saved(project) == Cutoffs(19, 20.1)
    page.histogram.setFocus()
    qtbot.keyClick(page.histogram, "Z", Qt.KeyboardModifier.ControlModifier)
    settle(page.workspace)
    assert saved(project) == Cutoffs(19, 20)


def test_target_rates_give_the_narrowest_cutoffs_that_meet_them(page, analysis, project, qtbot, settle):
    qtbot.mouseClick(page.numbers.more, LEFT)
    type_into(qtbot, page.numbers.false_target, "0.01")
    type_into(qtbot, page.numbers.missed_target, "0.1")
    qtbot.mouseClick(page.numbers.aim, LEFT)
    settle(page.workspace)
    cutoffs, tally = saved(project), analysis.ranking.tally
    assert tally(cutoffs).false_match_rate <= 0.0001 and tally(cutoffs).missed_match_rate <= 0.001
    assert tally(Cutoffs(cutoffs.lower, cutoffs.upper - 0.02)).false_match_rate > 0.0001


def test_another_analysts_cutoffs_are_not_overwritten(page, analysis, project, qtbot, settle):
    set_cutoffs(analysis, Cutoffs(1, 2))
    type_into(qtbot, page.numbers.upper_box, "30")
    settle(page.workspace)
    assert "Someone else" in page.problem.text()
    assert saved(project) == Cutoffs(1, 2)


def test_a_clicked_bar_lists_its_pairs_with_their_records_and_terms(page, analysis, qtbot, settle):
    bar = int(np.argmax(analysis.histogram.matches))
    low, high = analysis.histogram.edges[bar : bar + 2]
    qtbot.mouseClick(page.histogram, LEFT, pos=at_weight(page.histogram, (low + high) / 2))
    settle(page.workspace)
    listed = page.pairs.table.rows
    assert len(listed) == min(analysis.histogram.pairs[bar], 200)
    assert all(low <= one.weight < high and one.fate == "Link" for one in listed)
    qtbot.keyClick(page.pairs.table, Qt.Key.Key_Down)
    assert page.pairs.records.card.ids == listed[1].ids
    assert sum(term.weight for term in page.pairs.waterfall.terms) == pytest.approx(
        listed[1].weight, abs=1e-3
    )


def test_each_step_of_the_waterfall_says_what_it_means(page, analysis):
    waterfall = page.pairs.waterfall
    page.pairs._show_list(list_pairs(analysis, np.array([analysis.scores.weight.argmax()])))
    assert {term.name for term in waterfall.terms} > set(analysis.scores.terms) > set()
    shown = [step for step in waterfall.terms if abs(step.weight) >= 0.05]
    assert len(shown) < len(waterfall.terms)
    assert waterfall.total.bars[0].weight == pytest.approx(page.pairs.table.rows[0].weight, abs=1e-3)
    for step, box in zip(shown, waterfall.steps.boxes(), strict=True):
        where = box.center(), waterfall.steps.mapToGlobal(box.center())
        QApplication.sendEvent(waterfall.steps, QHelpEvent(QEvent.Type.ToolTip, *where))
        meaning = step.meaning if step.detail else analysis.family.term(step.name).meaning
        assert meaning
        assert html.escape(meaning) in QToolTip.text()
    QToolTip.hideText()


def test_the_table_of_fields_has_m_u_and_their_log_ratio(page, analysis, qtbot):
    first, fitted = open_panel(qtbot, page, "fields").table.texts()[0], analysis.fit.fields[0]
    assert first[0] == fitted.name
    assert float(first[-1]) == pytest.approx(math.log(float(first[2]) / float(first[-2])), abs=0.1)


def test_lambda_refits_says_what_moved_and_history_goes_back(open_model, labelled, qtbot, settle):
    page = open_model(labelled).weights
    workspace, control = page.workspace, page.label_weight
    first = workspace.analysis.state.fit
    assert "200 labels" in control.share.text()
    refit_at(qtbot, control, "0.5")
    settle(workspace)
    assert (workspace.analysis.fit.label_weight, workspace.analysis.fit.label_count) == (0.5, 200)
    assert control.changes.isVisible() and control.changes.text().startswith("Links: ")
    type_into(qtbot, control.value, "0.95")
    settle(workspace)
    assert workspace.analysis.fit.label_weight == 0.5 and control.refit.property("look") == "primary"
    qtbot.mouseClick(control.refit, LEFT)
    settle(workspace)
    assert open_analysis(labelled).fit.label_weight == 0.95
    assert not control.auto.isChecked()

    table = open_panel(qtbot, page, "history").table
    settle(workspace)
    assert [cells[2] for cells in table.texts()][:2] == ["0.95", "0.5"]
    qtbot.mouseClick(table.indexWidget(table.model().index(2, 5)), LEFT)
    settle(workspace)
    assert (workspace.analysis.state.fit, len(workspace.analysis.labels)) == (first, 200)
    page.window().pages.setCurrentIndex(0)
    assert control.auto.isChecked() and not control.changes.isVisible()


def test_the_panel_says_what_the_last_labels_bought(open_model, labelled, qtbot, settle):
    page = open_model(labelled).weights
    control, before = page.label_weight, page.workspace.analysis
    assert not control.gains.isVisible()
    refit_at(qtbot, control, "1")
    settle(page.workspace)
    after = page.workspace.analysis
    crossed = ((before.scores.probability > 0.5) != (after.scores.probability > 0.5)) & after.ranking.is_open
    qtbot.waitUntil(control.gains.isVisible)
    assert f"The last 200 labels changed the guess on {crossed.sum():,} other pair" in control.gains.text()


def test_the_waterfall_names_the_evidence_that_the_trees_used(
    open_model, labelled, qtbot, settle, monkeypatch
):
    monkeypatch.setattr("engine.model.calibration.boosting._LEAST_GAIN", -np.inf)  # none would gain
    page = open_model(labelled).weights
    refit_at(qtbot, page.label_weight, "1")
    settle(page.workspace)
    analysis, browser = page.workspace.analysis, page.pairs
    pair = int(abs(analysis.scores.terms["learned"]).argmax())
    browser._show_list(list_pairs(analysis, np.array([pair])))
    settle(page.workspace)
    assert any(step.name.endswith(", learned") for step in browser.waterfall.terms)
    assert sum(step.weight for step in browser.waterfall.terms) == pytest.approx(
        analysis.scores.weight[pair], abs=1e-3
    )


def test_automatic_lambda_plots_the_held_out_loss(open_model, labelled, qtbot, settle):
    page = open_model(labelled).weights
    qtbot.mouseClick(page.label_weight.refit, LEFT)
    held_out = open_panel(qtbot, page, "held_out")
    settle(page.workspace)
    losses = [one.loss for one in page.workspace.analysis.fit.held_out]
    assert len(losses) > 2
    assert list(held_out.panel.plot.figure.axes[0].lines[0].get_ydata()) == losses


def test_the_samples_estimates_stand_beside_the_models(open_model, labelled, qtbot, settle):
    page = open_model(labelled).weights
    panel = open_panel(qtbot, page, "error_rates")
    settle(page.workspace)
    assert re.match(
        "False: the model's own estimate; known nonmatches point to .*; a sample of",
        page.outcome.known.text(),
    )
    assert " to " in panel.table.texts()[0][4]
    asked = []
    for margin in ("3", "1"):
        type_into(qtbot, panel.margin, margin)
        settle(page.workspace)
        asked.append(int("0" + "".join(filter(str.isdigit, panel.needed.text()))))
    assert asked[0] < asked[1]
    with qtbot.waitSignal(page.workspace.screen_requested) as request:
        qtbot.mouseClick(panel.label_more, LEFT)
    assert (request.args[0], len(request.args[1])) == ("review", asked[1])


def test_an_unfinished_sample_shows_its_progress_in_place_of_a_figure(open_model, analysis, qtbot, settle):
    drawn = [draw for draw in draw_sample(analysis, 30) if draw.reason == "random"]
    record_labels(analysis.project.folder, "simulated", [(one.id_a, one.id_b, "match") for one in drawn[:7]])
    page = open_model(analysis.project.folder).weights
    panel = open_panel(qtbot, page, "error_rates")
    settle(page.workspace)
    assert [cells[3] for cells in panel.table.texts()] == ["7 of 15 answered"] * 2
    assert panel.verdict.property("look") != "success"
    for control, count in ((panel.label_more, 8), (panel.check_records, 100)):
        with qtbot.waitSignal(page.workspace.screen_requested, timeout=60_000) as request:
            qtbot.mouseClick(control, LEFT)
        assert len(request.args[1]) == pytest.approx(count, rel=0.05)


def test_a_sample_that_contradicts_the_model_is_pointed_out(open_model, analysis, qtbot, settle):
    verdicts = [(draw.id_a, draw.id_b, "nonmatch") for draw in draw_sample(analysis, 200)]
    record_labels(analysis.project.folder, "simulated", verdicts)
    page = open_model(analysis.project.folder).weights
    panel = open_panel(qtbot, page, "error_rates")
    settle(page.workspace)
    assert "false matches, but the random sample" in panel.verdict.text()
    assert "its sample suggests more" in page.outcome.known.text()


@pytest.mark.parametrize("ruling", ["match", "nonmatch"])
def test_a_label_is_doubted_until_the_analyst_rules_on_it(open_model, analysis, qtbot, settle, ruling):
    surest, comparisons = [int(np.argmax(analysis.scores.weight))], analysis.comparisons
    ids = pair_ids(analysis.a, analysis.b, comparisons.a[surest], comparisons.b[surest])
    record_labels(analysis.project.folder, "simulated", [(*ids[0], "nonmatch")])
    page = open_model(analysis.project.folder).weights
    assert page.window().pages.tabText(1) == "Error rates (1 doubted label)"
    doubted = open_panel(qtbot, page, "doubted")
    settle(page.workspace)
    with qtbot.waitSignal(page.workspace.screen_requested) as request:
        qtbot.mouseClick(doubted.second_look, LEFT)
    assert request.args == ["review", ids]

    qtbot.mouseClick(doubted.match, LEFT)
    assert "your name" in doubted.problem.text()
    page.workspace.settings.setValue("reviewer/name", "analyst")
    qtbot.mouseClick(getattr(doubted, ruling), LEFT)
    settle(page.workspace)
    assert open_analysis(analysis.project.folder).labels.is_match.tolist() == [ruling == "match"]
    assert not doubted.table.rows


def test_labels_that_contradict_each_other_go_to_review_together(
    open_model, sample_files, qtbot, settle, tmp_path
):
    spec = Spec(SPEC_VERSION, a=Source(id_column="id"))
    analysis = link_files(sample_files / "a.csv", None, spec, tmp_path / "duplicates")
    ((one, two), (three, four)) = pair_ids(analysis.a, analysis.a, np.array([0, 2]), np.array([1, 3]))
    verdicts = [(one, two, "match"), (two, three, "match"), (one, three, "nonmatch"), (one, four, "nonmatch")]
    record_labels(analysis.project.folder, "simulated", verdicts)
    page = open_model(analysis.project.folder).weights
    assert page.window().pages.tabText(1).endswith("⚠")
    doubted = open_panel(qtbot, page, "doubted")
    settle(page.workspace)
    with qtbot.waitSignal(page.workspace.screen_requested) as request:
        qtbot.mouseClick(doubted.contradictory.button, LEFT)
    assert request.args == ["review", [(one, three), (one, two), (two, three)]]


def test_files_with_nobody_in_common_get_advice(open_model, tmp_path):
    (tmp_path / "a.csv").write_text("first,last\nAnna,Berg\nCarl,Dunn\nEmil,Frost\n")
    (tmp_path / "b.csv").write_text("first,last\nZoy,Wu\nViku,Xi\n")
    link_files(tmp_path / "a.csv", tmp_path / "b.csv", Spec(SPEC_VERSION), tmp_path / "none")
    screen = open_model(tmp_path / "none")
    assert screen.weights.outcome.links.figure.text() == "0"
    assert "finds no matches" in screen.warnings.text()


def test_a_dragged_divider_stays_for_the_next_time(open_model, project, qtbot):
    first = open_model(project).weights.splitter
    before, handle = first.sizes(), first.handle(1)
    qtbot.mousePress(handle, LEFT, pos=QPoint(50, 2))
    qtbot.mouseMove(handle, QPoint(50, 62))
    qtbot.mouseRelease(handle, LEFT, pos=QPoint(50, 2))
    assert open_model(project).weights.splitter.sizes() == first.sizes() != before


def test_every_control_has_a_name_for_a_screen_reader(page):
    kinds = QAbstractButton, QAbstractSpinBox, QComboBox, QAbstractItemView
    controls = [one for kind in kinds for one in page.findChildren(kind) if one.isVisible()]
    named = [
        one for one in controls if one.accessibleName() or (isinstance(one, QAbstractButton) and one.text())
    ]
    assert len(named) > 10
    assert [one for one in controls if one not in named and not isinstance(one, QHeaderView)] == []


def test_a_changed_verdict_asks_for_a_refit(open_model, analysis, qtbot, settle):
    folder, pairs = analysis.project.folder, analysis.comparisons
    (pair,) = pair_ids(analysis.a, analysis.b, pairs.a[:1], pairs.b[:1])
    control = open_model(folder).weights.label_weight
    workspace = control.workspace
    for verdict in ("match", "nonmatch"):
        record_labels(folder, "clerk", [(*pair, verdict)])
        workspace.set_analysis(with_latest_labels(workspace.analysis))
        assert control.refit.property("look") == "primary" and "efit to use" in control.share.text()
        qtbot.mouseClick(control.refit, LEFT)
        settle(workspace)
        assert control.refit.property("look") == "plain"
