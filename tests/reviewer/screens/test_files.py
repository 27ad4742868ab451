"""The Files screen, used with the mouse and the keyboard."""

import csv

import pytest
import xlsxwriter
from PySide6.QtCore import QPoint, Qt

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.records.propose.profile import take_rows
from engine.spec.linkage import SPEC_VERSION, Spec, read_spec
from reviewer.screens.files import FilesScreen
from reviewer.widgets import dialogs
from tests.engine.records.examples import early_in_the_month, people, respelled, with_columns
from tests.linked import link_files
from tests.scenarios.files import in_three, make_files, write_files
from tests.scenarios.scenario import Scenario

FILES, FIELDS, BLOCKING, HOUSEHOLDS, OPTIONS = range(5)


class Analyst:
    def __init__(self, screen, qtbot, settle, monkeypatch):
        self.screen, self._qtbot, self._monkeypatch = screen, qtbot, monkeypatch
        self.wait = lambda: settle(screen.workspace)

    @property
    def fields(self):
        return {field.name: field for field in self.screen.draft.spec.fields}

    def click(self, widget, answer=None, at=None):
        """`answer` is what the analyst says to any dialog that this opens."""
        for dialog in ("choose_file", "choose_destination", "confirm"):
            self._monkeypatch.setattr(dialogs, dialog, lambda *_: answer)
        assert widget.isVisible()
        self._qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=at or widget.rect().center())
        self.wait()

    def add(self, *paths):
        for line, path in zip(self.screen.card.lines, paths, strict=False):
            self.click(line.choose, path)

    def open_tab(self, index, tabs=None):
        bar = (tabs or self.screen.tabs).tabBar()
        self.click(bar, at=bar.tabRect(index).center())

    def turn_to(self, section):
        """One of the sections under Details."""
        self.open_tab(1)
        titles = self.screen.details.titles
        self.click(titles.viewport(), at=titles.visualItemRect(titles.item(section)).center())

    def select(self, table, text):
        row = [cells[0] for cells in table.texts()].index(text)
        self.click(table.viewport(), at=table.visualRect(table.model().index(row, 0)).center())

    def choose(self, choice, caption):
        assert choice.isVisible()
        choice.showPopup()
        choice.view().setCurrentIndex(choice.model().index(choice.findText(caption), 0))
        self._qtbot.keyClick(choice.view(), Qt.Key.Key_Return)
        self.wait()

    def type(self, line, text):
        line.selectAll()
        self._qtbot.keyClicks(line, text)
        self._qtbot.keyClick(line, Qt.Key.Key_Return)
        self.wait()


@pytest.fixture
def analyst(workspace, show, qtbot, settle, monkeypatch):
    return Analyst(show(FilesScreen(workspace)), qtbot, settle, monkeypatch)


@pytest.fixture
def save(tmp_path):
    def write(table, name=None, id_column="id", **options):
        path = tmp_path / (name or table.name)
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file, **options)
            rows.writerow([id_column, *table.columns.column_names])
            rows.writerows([f"R{at}", *row.values()] for at, row in enumerate(table.columns.to_pylist()))
        return path

    return write


@pytest.fixture
def tables():
    return [take_rows(table, [*range(150), *range(1000, 1050)]) for table in people()]


@pytest.fixture
def paths(save, tables):
    return list(map(save, tables))


def test_two_files_and_one_click_give_the_command_lines_linkage(analyst, paths, tmp_path):
    screen = analyst.screen
    assert not screen.link.isEnabled()
    analyst.add(*paths)
    assert screen.panes[1].extent.text() == "200 records, 9 columns"
    analyst.click(screen.link)
    linked = screen.workspace.analysis
    expected = link_files(*paths, Spec(SPEC_VERSION), tmp_path / "by command")
    assert linked.project.folder == tmp_path / "a linkage"
    assert linked.spec == expected.spec
    assert linked.ranking.tally(linked.cutoffs) == expected.ranking.tally(expected.cutoffs)


def test_one_file_is_searched_for_duplicates(analyst, save, tables):
    analyst.add(save(take_rows(tables[0], [*range(200), *range(30)])))
    assert analyst.screen.link.text() == "Find duplicates"
    analyst.click(analyst.screen.link)
    assert analyst.screen.workspace.analysis.deduplicating


def test_a_misread_file_is_mended_by_a_choice(analyst, save, tables):
    pane = analyst.screen.panes[0]
    analyst.add(save(tables[0], delimiter="^"))
    assert "Only one column" in pane.notice.text()
    line = analyst.screen.card.lines[0]
    analyst.click(line.notice.button)
    analyst.choose(pane.choices["separator"], "Caret")
    assert pane.extent.text() == "200 records, 9 columns"
    analyst.open_tab(0)
    analyst.choose(line.id, "sex")
    assert "line" in line.notice.text()
    assert not analyst.screen.link.isEnabled()
    analyst.choose(line.id, "Automatic")
    assert analyst.screen.link.isEnabled()


def test_the_card_names_the_id_that_linking_takes(analyst, save, tables):
    analyst.add(save(tables[0], id_column="Case"))
    assert analyst.screen.card.lines[0].id.currentText() == "Case"
    analyst.click(analyst.screen.link)
    assert analyst.screen.workspace.analysis.a.source.id_column == "Case"


def test_a_fixed_width_file_is_cut_by_a_typed_layout(analyst, tmp_path):
    pane, path = analyst.screen.panes[0], tmp_path / "people.dat"
    path.write_text("ANN  LEE   1950\nBOB  SMITH 1961\n")
    analyst.add(path)
    analyst.turn_to(FILES)
    analyst.choose(pane.choices["format"], "Fixed width")
    pane.raw.columns.setPlainText("first 1-5\nlast")
    analyst.click(pane.raw.apply)
    assert "Line 2" in pane.raw.notice.text()
    pane.raw.columns.setPlainText("first 1-5\nlast 6-11\nborn 12 4")
    analyst.click(pane.raw.apply)
    assert pane.records.texts() == [["row-1", "ANN", "LEE", "1950"], ["row-2", "BOB", "SMITH", "1961"]]


def test_a_sheet_is_chosen_and_its_columns_are_profiled(analyst, tmp_path):
    pane = analyst.screen.panes[0]
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Large").write_column(0, 0, ["town", *"ABCDEFGHIJKL"])
        book.add_worksheet("Small").write_column(
            0, 0, ["<b>born", *["1900-01-01"] * 5, *[f"195{n}-02-13" for n in range(5)]]
        )
    analyst.add(tmp_path / "book.xlsx")
    analyst.turn_to(FILES)
    analyst.choose(pane.choices["sheet"], "Small")
    analyst.open_tab(1, pane.views)
    assert pane.profiles.texts()[0][:4] == ["<b>born", "0%", "6", "1900-01-01"]


def test_ambiguous_dates_are_asked_about_before_linking(analyst, save, tables):
    a, b = map(early_in_the_month, tables)
    screen = analyst.screen
    analyst.add(save(respelled(a, "%m/%d/%Y")), save(respelled(b, "%d.%m.%Y")))
    assert "day first or month first" in screen.question.text()
    assert not screen.link.isEnabled()
    analyst.click(screen.answers["mdy"])
    date = analyst.fields["birth_date"]
    assert (date.a.date_order, date.b.date_order) == ("mdy", "dmy")
    assert screen.link.isEnabled()


def test_a_field_is_renamed_derived_removed_and_brought_back(analyst, paths, tables):
    tab = analyst.screen.fields
    analyst.add(*paths)
    analyst.turn_to(FIELDS)
    analyst.select(tab.fields, "last_name")
    analyst.type(tab.editor.name, "sex")
    assert "already named" in tab.editor.notice.text()
    analyst.type(tab.editor.name, "surname")
    assert analyst.fields["first_name"].swaps_with == "surname"
    analyst.click(tab.editor.more)
    analyst.type(tab.editor.cuts, "0.7 2")
    assert "between 0 and 1" in tab.editor.notice.text()
    analyst.type(tab.editor.cuts, "0,7 0,9")
    assert analyst.fields["surname"].cuts == (0.7, 0.9)

    analyst.select(tab.fields, "birth_date")
    for recipe in tab.editor.recipes:
        analyst.choose(recipe.derive, "Year of a date")
    born = tables[0].columns["birth_date"][0].as_py()
    assert analyst.fields["birth_date"].kind == "year"
    assert tab.editor.recipes[0].examples.texts()[0] == [born, born[:4]]

    analyst.open_tab(0)
    lists = analyst.screen.card.lists
    analyst.select(lists.fields, "phone")
    analyst.click(lists.leave_out)
    assert "phone" not in analyst.fields
    analyst.select(lists.unused, "phone")
    analyst.click(lists.use)
    assert analyst.fields["phone"].kind == "phone"
    analyst.click(lists.change)
    assert tab.editor.isVisible() and tab.editor.name.text() == "phone"

    analyst.click(tab.propose, answer=False)
    assert "surname" in analyst.fields
    analyst.click(tab.propose, answer=True)
    assert "last_name" in analyst.fields


def test_an_edited_pass_is_counted_before_it_runs(analyst, paths, tables):
    tab = analyst.screen.blocking
    analyst.add(*paths)
    analyst.turn_to(BLOCKING)
    analyst.click(tab.add)
    analyst.choose(tab.editor.rows[0].field, "birth_date")
    analyst.choose(tab.editor.rows[0].part, "Year")
    years_a, years_b = ([cell[:4] for cell in table.columns["birth_date"].to_pylist()] for table in tables)
    pairs = sum(x == y for x in years_a for y in years_b)
    assert tab.passes.texts()[-1][1:3] == ["year of birth_date", f"{pairs:,}"]
    assert tab.blocks.texts()


def test_duplicates_bring_a_warning_until_the_kind_of_linkage_allows_them(analyst, save, tables):
    screen = analyst.screen
    analyst.add(save(take_rows(tables[0], [*range(200), *range(30)])), save(tables[1]))
    assert screen.draft.spec.cardinality == "many-to-one"
    analyst.choose(screen.card.repeats, "No, each file holds a person once (one to one)")
    assert "repeat another" in screen.advice.text()
    analyst.choose(screen.card.repeats, "Yes, in the first file, as visits do (many to one)")
    assert not screen.advice.isVisible()
    assert screen.draft.spec.cardinality == "many-to-one"


def test_a_saved_spec_applies_to_next_months_files(analyst, paths, save, tables, tmp_path):
    screen, saved = analyst.screen, tmp_path / "spec.toml"
    analyst.add(*paths)
    analyst.turn_to(FIELDS)
    analyst.type(screen.fields.editor.name, "called")
    analyst.click(screen.save_spec, saved)
    analyst.click(screen.fields.propose, answer=True)
    analyst.click(screen.load_spec, saved)
    screen.receive([save(with_columns(tables[1], phone=None), "may.csv")])
    analyst.wait()
    assert 'may.csv has no column "phone"' in screen.advice.text()
    screen.receive([save(tables[1], "june.csv", delimiter=";")])
    analyst.wait()
    assert screen.link.isEnabled()
    assert screen.draft.spec == read_spec(saved)
    assert "called" in analyst.fields

    saved.write_text("version = 1\nfeilds = []")
    analyst.click(screen.load_spec, saved)
    assert "feilds" in screen.notice.text()
    assert "called" in analyst.fields


def test_linking_again_with_other_fields_keeps_the_labels(analyst, paths, tmp_path):
    screen, folder = analyst.screen, tmp_path / "project"
    link_files(*paths, Spec(SPEC_VERSION), folder)
    record_labels(folder, "clerk", [("R0", "R0", "match")])
    screen.workspace.set_analysis(open_analysis(folder))
    analyst.wait()
    analyst.turn_to(FIELDS)
    analyst.select(screen.fields.fields, "phone")
    analyst.click(screen.fields.remove)
    analyst.click(screen.link)
    linked = open_analysis(folder)
    assert "phone" not in [field.name for field in linked.spec.fields]
    assert len(linked.labels) == 1


def test_the_cluster_address_is_used_and_its_failure_is_shown(analyst, paths, monkeypatch):
    def unreachable(scheduler, _):
        raise PairdeskError(f"No scheduler answers at {scheduler}.")

    monkeypatch.setattr("engine.distributed.cluster.connect", unreachable)
    screen = analyst.screen
    analyst.add(*paths)
    analyst.turn_to(OPTIONS)
    analyst.type(screen.options.scheduler, " local ")
    analyst.click(screen.link)
    assert screen.notice.text() == "No scheduler answers at local."
    assert screen.link.isEnabled()


def test_what_is_left_out_or_made_blank_is_said(analyst, save, tables):
    screen = analyst.screen
    analyst.add(save(tables[0]))
    assert not screen.left_out.isVisible()
    analyst.turn_to(FIELDS)
    tab = screen.fields
    first, last = (tables[0].columns[name][0].as_py() for name in ("first_name", "last_name"))
    analyst.click(tab.editor.more)
    analyst.type(tab.editor.recipes[0].missing_when, f"first_name={first} & last_name = {last}")
    assert analyst.fields["first_name"].a.missing_when == ((("first_name", first), ("last_name", last)),)
    assert tab.editor.recipes[0].examples.texts()[0] == [first, "(blank)"]
    assert f'"first_name" in the records of {first} {last}' in screen.left_out.text()
    analyst.select(tab.fields, "last_name")
    analyst.click(tab.remove)
    assert 'are not compared: "last_name" (surnames)' in screen.advice.text()


def test_households_are_proposed_and_can_be_changed_or_turned_off(analyst, tmp_path):
    write_files(make_files(Scenario(records=200, records_b=200, families=1.0, household_ids=True)), tmp_path)
    analyst.add(tmp_path / "a.csv", tmp_path / "b.csv")
    analyst.turn_to(HOUSEHOLDS)
    screen, tab = analyst.screen, analyst.screen.households
    assert tab.sources[1].currentText() == "The same id in column household"
    assert "have housemates" in tab.status.text()

    analyst.choose(tab.sources[1], "The same address")
    assert not tab.enabled.isChecked() and "tick the fields" in tab.status.text()
    for name in ("house number", "street"):
        analyst.click(tab.address[name], at=QPoint(8, tab.address[name].height() // 2))
    analyst.click(screen.link)
    analysis = screen.workspace.analysis
    assert (analysis.spec.households.b, analysis.spec.households.address) == ((), ("house number", "street"))
    assert "housemates" in analysis.scores.terms

    analyst.turn_to(HOUSEHOLDS)
    analyst.click(tab.enabled, at=QPoint(8, tab.enabled.height() // 2))
    analyst.click(screen.link, True)
    assert "housemates" not in screen.workspace.analysis.scores.terms


def test_each_of_three_files_has_its_own_households(analyst, tmp_path):
    files = make_files(Scenario(records=200, records_b=300, families=1.0, household_ids=True))
    write_files(in_three(files, "household"), tmp_path)
    analyst.add(tmp_path / "a.csv", tmp_path / "b.csv")
    analyst.click(analyst.screen.add_file, tmp_path / "c.csv")
    analyst.turn_to(HOUSEHOLDS)
    screen, tab = analyst.screen, analyst.screen.households
    assert [one.currentText() for one in tab.sources] == ["The same id in column household"] * 3
    assert tab.status.text().count("have housemates") == 3

    analyst.choose(tab.sources[2], "The same address")
    for name in ("house number", "street"):
        analyst.click(tab.address[name], at=QPoint(8, tab.address[name].height() // 2))
    analyst.click(screen.link)
    analysis = screen.workspace.analysis
    assert analysis.spec.households.sources == {"a": ("household",), "b": ("household",)}
    assert (analysis.scores.terms["housemates"][analysis.pairs.sources.code[analysis.pairs.b] == 2] > 1).any()
