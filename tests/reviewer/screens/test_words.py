"""Units, help and what the window remembers."""

import math

import pytest

from engine.pipeline.project.analysis import open_analysis
from reviewer.state import units


@pytest.fixture
def natural_logs_afterwards():
    yield
    units.current().use_bits(False)


def test_bits_change_what_is_shown_and_typed_but_not_the_cutoffs(seat, office, natural_logs_afterwards):
    analyst = seat(office, "lead", clerk=False)
    page, before = analyst.go_to("model").weights, open_analysis(office).cutoffs
    box, weight = page.numbers.upper_box, page.pairs.table.rows[0].weight
    analyst.window.menus.bits.trigger()
    analyst.settle()
    assert box.text() == f"{before.upper / math.log(2):.1f} bits"
    assert page.pairs.table.texts()[0][0] == f"{weight / math.log(2):+.1f}"
    box.setFocus()
    analyst.press("Return", "Tab")
    assert open_analysis(office).cutoffs == before
    box.setFocus()
    box.selectAll()
    analyst.type("50")
    analyst.press("Return")
    assert (box.text(), open_analysis(office).cutoffs.upper) == ("50.0 bits", 34.66)


def test_the_reports_cover_is_there_when_the_project_is_opened_again(seat, office):
    analyst = seat(office, "lead", clerk=False)
    results = analyst.go_to("results")
    report = analyst.open_tab(results.pages, results.report)
    for box, text in ((report.title, "Deaths <2020>"), (report.purpose, "For the registry")):
        box.setFocus()
        analyst.type(text)
    analyst.press("Ctrl+W")
    analyst.open(office)
    cover = analyst.go_to("results").report.cover()
    assert (cover.title, cover.purpose) == ("Deaths <2020>", "For the registry")
