"""Units, ages at events and partial dates on the Files screen."""

from tests.engine.records.test_evidence import NAMES, people, table
from tests.reviewer.screens.test_files import FIELDS
from tests.reviewer.screens.test_files import analyst as analyst
from tests.reviewer.screens.test_files import save as save


def test_what_was_worked_out_is_shown_and_can_be_changed(analyst, save):
    rng, rows = people()
    for row in rows:
        row |= {
            "metres": rng.randint(150, 199) / 100,
            "seen": row["born"].replace(rng.randrange(2000, 2024, 4)),
        }
    a = table("a.csv", rows, **NAMES, dob="born", height="metres")
    b = table(
        "b.csv", rows, **NAMES, seen="seen", age=lambda row: row["seen"].year - row["born"].year,
        height=lambda row: round(100 * row["metres"]),
    )  # fmt: skip
    tab = analyst.screen.fields
    second = tab.editor.recipes[1]
    analyst.add(save(a), save(b))
    analyst.turn_to(FIELDS)
    analyst.select(tab.fields, "dob")
    assert [choice.value() for choice in second.columns[:2]] == ["seen", "age"]
    assert second.examples.texts()[0][1].endswith(f"/{rows[0]['born']}")
    assert "agrees closely in 100%" in tab.editor.reason.text()
    analyst.click(tab.editor.more)
    analyst.choose(tab.editor.recipes[0].six_digits, "A year and a month")
    assert analyst.fields["dob"].a.year_months

    analyst.select(tab.fields, "height")
    assert second.scale.text() == "0.01"
    analyst.type(second.scale, "ten")
    assert second.scale.text() == "0.01"
    analyst.type(second.scale, "0,5")
    assert analyst.fields["height"].b.scale == 0.5
    analyst.choose(tab.editor.kind, "Category")
    assert analyst.fields["height"].b.scale is None
