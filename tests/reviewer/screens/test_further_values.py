"""Coordinates, lists and further columns on the Files screen."""

from engine.spec.blocking import Key
from tests.reviewer.screens.test_files import BLOCKING, FIELDS, analyst  # noqa: F401
from tests.scenarios.files import make_files, write_files
from tests.scenarios.hazards import further_values, recording
from tests.scenarios.scenario import Scenario


def test_they_are_proposed_and_can_be_changed_and_blocked_on(analyst, tmp_path):  # noqa: F811
    hazards = (further_values.MaidenNames(0.8), recording.SeveralEmails(0.5))
    fields = ("given", "surname", "maiden", "email", "coordinates")
    write_files(make_files(Scenario(records=150, records_b=150, fields=fields, hazards=hazards)), tmp_path)
    analyst.add(tmp_path / "a.csv", tmp_path / "b.csv")
    analyst.turn_to(FIELDS)
    tab, named = analyst.screen.fields, {field.kind: name for name, field in analyst.fields.items()}
    analyst.click(tab.editor.more)
    several = tab.editor.recipes[0].several

    analyst.select(tab.fields, named["surname"])
    maiden = analyst.fields[named["surname"]].a.also[0].columns[0]
    analyst.choose(several.columns[0], "(none)")
    assert not analyst.fields[named["surname"]].a.also
    assert maiden in [cells[0] for cells in analyst.screen.card.lists.unused.texts()]
    analyst.choose(several.columns[0], maiden)
    assert analyst.fields[named["surname"]].a.all_columns[1:] == (maiden,)

    analyst.select(tab.fields, named["email"])
    assert several.separators.text() == ";"
    analyst.type(several.separators, "; space")
    assert analyst.fields[named["email"]].a.separators == (";", " ")
    assert any(" | " in compared for _, compared in tab.editor.recipes[0].examples.texts())

    tab = analyst.screen.blocking
    analyst.turn_to(BLOCKING)
    analyst.click(tab.add)
    analyst.choose(tab.editor.rows[0].field, named["coordinates"])
    analyst.choose(tab.editor.rows[0].part, "Within metres")
    analyst.type(tab.editor.rows[0].length, "2500")
    assert analyst.screen.draft.spec.passes[-1].keys == (Key(named["coordinates"], "grid", 2500),)
    assert tab.passes.texts()[-1][1].endswith("within 2.5 km")
