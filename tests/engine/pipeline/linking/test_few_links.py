"""A linkage with no links says why, and what would help."""

from engine.spec.fields import Field, Recipe
from engine.spec.linkage import Spec
from tests.engine.records.test_evidence import NAMES, people, table, word
from tests.linked import link_files


def warnings_of(a, b, folder, *fields):
    return " ".join(link_files(a, b, Spec(1, fields), folder).warnings)


def test_files_with_no_one_in_common_are_told_so_and_others_are_not(tmp_path):
    rows = people()[1]
    a, b = (
        table(name, some, **NAMES, dob="born")
        for name, some in (("a.csv", rows[:150]), ("b.csv", rows[150:]))
    )
    assert "Either no one is there twice" in warnings_of(a, b, tmp_path / "apart")
    assert "likel" not in warnings_of(a, table("b.csv", rows[100:], **NAMES, dob="born"), tmp_path / "shared")


def test_a_field_that_says_too_little_is_named(tmp_path):
    a, b = (table(name, people()[1], sex="sex") for name in ("a.csv", "b.csv"))
    said = warnings_of(a, b, tmp_path, Field("sex", "sex", "exact", Recipe(("sex",))))
    assert "about 150 other records would agree with a record on sex" in said


def test_the_likeliest_pairs_show_which_columns_were_overlooked(tmp_path):
    rng, rows = people()
    surnames = [word(rng) for _ in range(100)]
    rows = [row | {"last": rng.choice(surnames)} for row in rows]
    a = table("a.csv", rows, last="last", v1="born", v2=lambda row: row["last"].lower())
    b = table("b.csv", rows, last="last", v3=lambda row: row["last"].lower(), v4="born")
    surname = Field("last", "surname", "exact", Recipe(("last",)))
    assert 'not compared: "v1" with "v4". ' in warnings_of(a, b, tmp_path, surname)
