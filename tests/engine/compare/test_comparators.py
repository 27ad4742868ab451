import numpy as np
import pytest

from engine.compare.candidates import compare
from engine.errors import PairdeskError
from engine.spec.blocking import Pass
from tests.engine.compare.encoding import encode, field

SAME_YEAR, LAST_FOUR = "agree to the year, which is all that is known", "the last four digits agree"


def levels_of(*columns):
    found = compare(encode(*((spec, [one], [other]) for spec, one, other in columns)), [Pass(())])
    return [spec.levels[level] for spec, level in zip(found.fields, found.patterns[0], strict=True)]


@pytest.mark.parametrize(
    ("comparator", "one", "other", "level"),
    [
        ("exact", "F", "F", "exact"),
        ("exact", "F", "M", "different"),
        ("exact", "", "", "blank"),
        ("jaro-winkler", "", "MARTHA", "blank"),
        ("jaro-winkler", "MARHTA", "MARTHA", "similarity above 0.94"),
        ("jaro-winkler", "MASSEY", "MASSIE", "similarity above 0.88"),
        ("jaro-winkler", "TANYA", "TONYA", "similarity above 0.66"),  # 0.88 exactly
        ("jaro-winkler", "ITMAN", "SMITH", "different"),
        ("jaro", "MICHELLE", "MICHAEL", "similarity above 0.66"),
        ("bigram", "JERALDINE", "GERALDINE", "similarity above 0.66"),
        ("bigram", "A", "A", "exact"),
        ("edit-distance", "5551234", "5551243", "one typing error"),
        ("edit-distance", "5551234", "551235", "up to 2 typing errors"),
        ("edit-distance", "12", "34", "different"),
        ("number", "40", "41", "within 1"),
        ("number", "1.1", "3.1", "within 2"),
        ("number", "-2", "3", "within 5"),
        ("number", "40", "46", "different"),
        ("number", "12A", "12", "different"),
        ("given-name", "WILLIAM", "BILL", "nickname or part of a double name"),
        ("given-name", "MARY ANN", "ANN", "nickname or part of a double name"),
        ("given-name", "MARY ANN", "RUTH ANN", "similarity above 0.66"),
        ("given-name", "W", "WILLIAM", "initial agrees"),
        ("given-name", "W", "B", "different"),
        ("given-name", "KATHY", "CATHIE", "sounds alike"),
        ("surname", "GARCIA LOPEZ", "LOPEZ", "part of a double name"),
        ("surname", "GARCIA LOPEZ", "LOPEZ GARCIA", "part of a double name"),
        ("surname", "WILLIAM", "BILL", "similarity above 0.66"),
        ("surname", "PHILIPS", "FILIPS", "sounds alike"),
        ("surname", "12", "34", "different"),
        ("surname-fine", "ABBOT", "SMITH", "different"),
        ("surname-fine", "COX", "FAX", "up to 3 edits"),
        ("surname-fine", "HARDIN", "MARTINEZ", "similarity above 0.66"),
        ("surname-fine", "MILLER", "MOLTOR", "similarity above 0.66, up to 3 edits"),
        ("surname-fine", "MILLER", "MOLTER", "similarity above 0.66, up to 2 edits"),
        ("surname-fine", "COX", "FOX", "similarity above 0.66, one edit"),
        ("surname-fine", "MASSEY", "MASSIE", "similarity above 0.88"),
        ("surname-fine", "BAKER", "BAKEN", "similarity above 0.88, one edit"),
        ("given-name-fine", "WILLIAM", "BILL", "nickname or part of a double name"),
        ("given-name-fine", "W", "WILLIAM", "initial agrees"),
        ("date", "1958-08-21", "1958-08-27", "one typing error"),
        ("date", "1958-08-21", "1985-08-21", "one typing error"),
        ("date", "1958-08-11", "1958-11-08", "day and month swapped"),
        ("date", "1958-00-00", "1958-11-08", "agree as far as known"),
        ("date", "0000-11-08", "1958-11-08", "agree as far as known"),
        ("date", "1958-00-00", "1959-00-00", "within a year"),
        ("date", "1958-00-00", "1968-00-00", "different"),
        ("date", "1958-00-00", "0000-11-08", "different"),
        ("date", "1958-08-21", "2003-08-21", "two of day, month and year agree"),
        ("date", "1958-08-21", "1968-03-21", "two digits differ"),
        ("date", "1958-12-30", "1959-01-02", "within a year"),
        ("date", "1958-08-21", "1961-03-04", "different"),
        ("date-estimated", "1958-08-21", "1958-08-27", "one typing error"),
        ("date-estimated", "1958-01-01", "1958-01-07", "one typing error"),
        ("date-estimated", "1958-01-01", "1958-00-00", "agree as far as known"),
        ("date-estimated", "1958-07-01", "1958-11-24", "a round date, in the same year"),
        ("date-estimated", "1955-01-01", "1960-11-24", "a round date, within five years"),
        ("date-estimated", "1955-01-01", "1961-11-24", "different"),
        ("date-estimated", "1955-01-01", "1960-01-01", "both round, within five years"),
        ("date-estimated", "1955-01-01", "1985-01-01", "both round, a digit of the year differs"),
        ("date-estimated", "1995-01-01", "2023-01-01", "both round, in distant years"),
        ("date-estimated", "1995-01-01", "", "blank"),
        ("date-partial", "1958-08-21", "1958-08-21", "exact"),
        ("date-partial", "1958-08-21", "1958-08-27", "one typing error"),
        ("date-partial", "1958-08-00", "1958-08-27", "agree as far as known"),
        ("date-partial", "1958-08-00", "1958-08-00", "agree as far as known"),
        ("date-partial", "0000-08-27", "1958-08-27", "agree as far as known"),
        ("date-partial", "1958-00-00", "1958-08-27", SAME_YEAR),
        ("date-partial", "1958-00-00", "1958-00-00", SAME_YEAR),
        ("date-partial", "1958-08-00", "1958-09-01", "within a year"),
        ("date-partial", "1958-00-00", "1960-09-01", "different"),
        ("date-partial", "1958-08-17/1959-08-16", "1959-08-16", SAME_YEAR),
        ("date-partial", "1958-08-17/1959-08-16", "1958-08-16", "within a year"),
        ("date-partial", "1958-08-17/1959-08-16", "1959-08-02/1960-08-01", SAME_YEAR),
        ("days-apart", "2024-12-28", "2025-01-01", "within 4 days"),
        ("days-apart", "2024-12-28", "2024-12-01", "within 45 days"),
        ("days-apart", "2024-12-00", "2024-12-01", "within 45 days"),
        ("days-apart", "0000-12-01", "2024-12-01", "different"),
        ("identifier", "123452540", "2540", LAST_FOUR),
        ("identifier", "123450767", "767", LAST_FOUR),
        ("identifier", "123456183", "999996183", LAST_FOUR),
        ("identifier", "5778", "XXXXX5778", LAST_FOUR),
        ("identifier", "999996183", "999996183", LAST_FOUR),
        ("identifier", "999996183", "999996138", "one typing error in the last four digits"),
        ("identifier", "123456183", "987656183", "different"),
        ("identifier", "123456189", "123456188", "different"),
        ("identifier", "123456189", "6188", "different"),
        ("identifier", "123456189", "123456183", "one typing error"),
        ("name-words", "KOVALEVA KSENIIA", "KSENIIA KOVALEVA", "the same words"),
        ("name-words", "PARK YAN SUNG", "YANSUNG PARK", "the same words"),
        (
            "name-words",
            "KOVALEVA KSENIIA PETROVNA",
            "KSENIIA KOVALEVA",
            "all of one's words agree (uncommon)",
        ),
        ("name-words", "WILLIAM J BARNES", "BARNSE BILL JOHN", "all of one's words agree (rare)"),
        ("name-words", "OLGA KOVALEVA", "KSENIIA KOVALEVA", "some words agree (uncommon)"),
        ("name-words", "J B", "JOHN BARNES", "different"),
        ("numbered-words", "KLEIN FUND 2", "KLEIN FUND II", "the same words"),
        ("numbered-words", "KLEIN GROWTH FUND II", "KLEIN GROWTH FUND III", "alike, but with other numbers"),
        ("numbered-words", "KLEIN GROWTH FUND 1", "KLEIN GROWTH FUND 12", "alike, but with other numbers"),
    ],
)
def test_level_in_either_order(comparator, one, other, level):
    spec = field("x", comparator)
    assert levels_of((spec, one, other)) == levels_of((spec, other, one)) == [level]


def test_each_field_holds_its_own_half_of_a_swap():
    given = field("given", "given-name", swaps_with="surname")
    surname = field("surname", "surname", swaps_with="given")
    both = levels_of((given, "CHLOE", "GARNSEY"), (surname, "GARNSY", "CHLOE"))
    assert both == ["swapped with surname", "swapped with given"]
    one = levels_of((given, "JAMES", "MARK"), (surname, "WU", "JAMES"))
    assert one == ["swapped with surname", "different"]
    alike = levels_of((given, "ROBERT", "ROBERT"), (surname, "ROBERTS", "LEE"))
    assert alike == ["exact", "different"]


@pytest.mark.parametrize("coarse", ["given-name", "surname"])
def test_winklers_models_see_the_same_grades_in_the_finer_levels(coarse):
    rng = np.random.default_rng(0)
    names = ["".join(rng.choice(list("ANBEL "), rng.integers(1, 9))).strip() for _ in range(250)]
    grades = []
    for comparator in (coarse, f"{coarse}-fine"):
        columns = (field("x", comparator, swaps_with="y"), names), (field("y"), names[::-1])
        found = compare(encode(*columns), [Pass(())])
        levels = found.patterns[found.pattern, 0]
        assert len(set(levels)) == len(found.fields[0].levels)
        grades.append(np.take(found.fields[0].grades, levels))
    assert np.array_equal(*grades)


def test_the_bands_of_spelling_are_ordered_from_different_to_exact():
    (found,) = compare(encode((field("x", "given-name-fine"), ["A", "B"])), [Pass(())]).fields
    bands = [label for label in found.levels if label.startswith("similarity")]
    assert [found.levels[at] for at in found.ordered] == ["different", *bands, "exact"]


def test_cuts_can_be_changed():
    assert levels_of((field("age", "number", cuts=(10, 3)), "40", "48")) == ["within 10"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (field("x", "jaro-winkle"), 'comparator "jaro-winkle".*Comparators: bigram, date'),
        (field("x", "jaro", cuts=(88,)), "between 0 and 1"),
        (field("x", "edit-distance", cuts=(0.5,)), "whole numbers"),
        (field("x", "number", cuts=(0,)), "above 0"),
        (field("x", "number", cuts=tuple(range(1, 9))), "limit is 6"),
        (field("x", "exact", cuts=(1,)), "takes none"),
        (field("x", "date"), "does not hold dates"),
        (field("x", "surname", swaps_with="x"), "with itself"),
    ],
)
def test_a_mistaken_field_is_named(spec, message):
    with pytest.raises(PairdeskError, match=message):
        levels_of((spec, "A", "B"))
