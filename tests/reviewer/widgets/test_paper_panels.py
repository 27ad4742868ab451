import pytest
from PySide6.QtCore import Qt

from engine.decide.linkage import Cutoffs
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.saving import set_cutoffs
from engine.spec.model import Bound, Interaction, ModelSpec
from reviewer.widgets import dialogs
from reviewer.widgets.paper.comparison import ComparisonPanel
from reviewer.widgets.paper.options import ModelOptionsPanel
from reviewer.widgets.paper.regions import RegionsPanel
from reviewer.widgets.paper.residuals import ResidualsPanel

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def panel(workspace, analysis, show, settle):
    def build(kind, model=None):
        workspace.set_analysis(refit(analysis, model) if model else analysis)
        made = show(kind(workspace))
        settle(workspace)
        return made

    return build


@pytest.fixture
def click(qtbot, workspace, settle):
    def press(button):
        qtbot.mouseClick(button, LEFT)
        settle(workspace)

    return press


def tick(qtbot, picker, *names):
    picker.choices.popup(picker.pos())
    for action in picker.choices.actions():
        if action.data() in names:
            qtbot.mouseClick(picker.choices, LEFT, pos=picker.choices.actionGeometry(action).center())
    assert picker.choices.isVisible()
    qtbot.keyClick(picker.choices, Qt.Key.Key_Escape)


def type_in(qtbot, number, text):
    number.selectAll()
    qtbot.keyClicks(number, text)
    qtbot.keyClick(number, Qt.Key.Key_Return)


def test_every_setting_reaches_the_project(qtbot, panel, click, project):
    options = panel(ModelOptionsPanel)
    assert options.rivals.isVisible() and not options.alpha.isVisible()
    for _ in range(2):
        qtbot.keyClick(options.model, Qt.Key.Key_Down)
    assert options.alpha.isVisible() and options.interactions.isVisible() and not options.rivals.isVisible()
    qtbot.keyClicks(options.base, "5")
    qtbot.keyClicks(options.region, "sex")
    for box in (options.own_delta, options.enrich, options.from_labels):
        qtbot.keyClick(box, Qt.Key.Key_Space)
    typed = {
        options.iterations: "20",
        options.alpha: "1.001",
        options.delta: "0.000001",
        options.bounds.low: "0.5",
    }
    for number, text in typed.items():
        type_in(qtbot, number, text)
    tick(qtbot, options.categories, "last_name")
    click(options.interactions.add)
    assert "at least two" in options.interactions.problem.text()
    tick(qtbot, options.interactions.fields, "first_name", "age")
    click(options.interactions.add)
    qtbot.keyClicks(options.bounds.field, "age")
    click(options.bounds.add)
    click(options.apply)
    assert open_analysis(project).spec.model == ModelSpec(
        "i1", iterations=20, base=5, delta=1e-6, alpha=1.001, start_from_labels=False, enrich_above=-5,
        interactions=(Interaction("match", ("first_name", "age")),), bounds=(Bound("match", "age", 0.5),),
        frequency_categories=("last_name",), region="sex",
    )  # fmt: skip
    assert "Links:" in options.notice.text() and not options.revert.isEnabled()


def test_edits_outlast_other_changes_and_a_refused_fit(qtbot, panel, click, workspace):
    options = panel(ModelOptionsPanel, ModelSpec("i0"))
    qtbot.keyClick(options.enrich, Qt.Key.Key_Space)
    type_in(qtbot, options.enrich_above, "900")
    workspace.set_analysis(set_cutoffs(workspace.analysis, Cutoffs(0, 5)))
    click(options.apply)
    assert "enriched set is empty" in options.notice.text() and options.value().enrich_above == 900
    click(options.revert)
    assert options.value() == workspace.analysis.spec.model == ModelSpec("i0")


def test_models_are_compared_and_the_figure_saved(qtbot, panel, click, sample_files, tmp_path, monkeypatch):
    comparison = panel(ComparisonPanel)
    for name in ("i0", "g1"):
        qtbot.keyClick(comparison.models[name], Qt.Key.Key_Space)
    click(comparison.start)
    assert "give a truth file" in comparison.basis.text() and not comparison.save.isVisible()

    monkeypatch.setattr(dialogs, "choose_file", lambda *_: sample_files / "truth.csv")
    monkeypatch.setattr(dialogs, "choose_destination", lambda *_: tmp_path / "fits.pdf")
    qtbot.keyClick(comparison.judge, Qt.Key.Key_End)
    click(comparison.start)
    assert [row[0] for row in comparison.table.texts()] == ["Current", "Independent, with blanks (i1)"]
    assert all("%" in row[2] for row in comparison.table.texts())
    click(comparison.save)
    assert (tmp_path / "fits.pdf").read_bytes().startswith(b"%PDF")


def test_a_clicked_region_is_drawn(qtbot, panel, settle, workspace):
    regions = panel(RegionsPanel)
    qtbot.keyClicks(regions.by, "block")
    settle(workspace)
    assert len(regions.plot.figure.axes) == 6
    cell = regions.table.visualRect(regions.table.model().index(8, 0))
    qtbot.mouseClick(regions.table.viewport(), LEFT, pos=cell.center())
    settle(workspace)
    assert regions.plot.figure.axes[0].get_title() == regions.table.texts()[8][0]


def test_a_dependence_is_added_to_the_model_with_one_click(qtbot, panel, click, workspace):
    residuals = panel(ResidualsPanel, ModelSpec("i1", classes=2, iterations=30))
    qtbot.keyClick(residuals.table, Qt.Key.Key_Down)
    worst = residuals.table.current()
    click(residuals.add)
    assert [term.fields for term in workspace.analysis.spec.model.interactions] == [worst.fields]
    assert (worst.among, worst.fields) not in [(one.among, one.fields) for one in residuals.table.rows]
