"""Text on the Files screen."""

from tests.reviewer.screens.test_files import BLOCKING
from tests.reviewer.screens.test_files import analyst as analyst
from tests.scenarios.files import make_files, write_files
from tests.scenarios.scenario import Scenario


def test_a_pass_by_the_nearest_texts_is_counted_and_stands_alone(analyst, tmp_path):
    scenario = Scenario(records=100, records_b=100, fields=("company", "town"), subject="companies")
    write_files(make_files(scenario), tmp_path)
    tab = analyst.screen.blocking
    analyst.add(tmp_path / "a.csv", tmp_path / "b.csv")
    assert analyst.fields["company"].comparator == "numbered-words"
    analyst.turn_to(BLOCKING)
    analyst.click(tab.add)
    analyst.choose(tab.editor.rows[0].field, "company")
    analyst.choose(tab.editor.rows[0].part, "Nearest texts")
    title, pairs = tab.passes.texts()[-1][1:3]
    assert title == "10 nearest by company" and 1000 <= int(pairs.replace(",", "")) <= 2100
    assert not tab.editor.add.isEnabled()
