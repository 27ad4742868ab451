from dataclasses import replace

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from engine.errors import PairdeskError
from engine.review.layout import ReviewSettings
from engine.review.search import nearest, search
from engine.review.word_index import WordIndex, edits_allowed
from tests.engine.review.test_cards import presenter_of

KINDS = ["given-name", "surname", "date", "street"]
PEOPLE = [
    ["José", "Muñoz", "07/02/1964", "Mill Lane"],
    ["JOSE", "Diaz", "1971-03-09", ""],
    ["Kristine", "Chevalier", "07/22/1964", "Oxford Ave"],
    ["Christine", "Wilson", "01/01/1950", "Chevalier Dr"],
    ["Christina", "O'Brien-Smith", "", "Mill Lane"],
    ["יוסי", "כהן", "", "(rear)"],
]


def rows_found(query, **options):
    return [hit.row for hit in search(presenter_of(KINDS, PEOPLE, PEOPLE), 1, query, **options).hits]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("JOSÉ mu", [0]),
        ("jose", [0, 1]),
        ("יוסי", [5]),
        ("(rear", [5]),
        ("christine chevalier", [3, 2]),
        ("christine surname:chevalier", [2]),
        ("christine sur: chevalier", [2]),
        ('street:"mill lane" obrien', [4]),
        ("christine", [3, 4, 2]),
        ("chevaleir 1964-7-22", [2]),
        ("smith", [4]),
        ("id:4", [4]),
        ("zzz", []),
        (" ;", []),
    ],
)
def test_a_search_forgives_spelling_and_puts_the_likest_first(query, rows):
    assert rows_found(query) == rows


def test_a_field_may_be_chosen_for_the_whole_query_and_an_unknown_one_is_refused():
    assert rows_found("chevalier", field="street") == [3]
    with pytest.raises(PairdeskError, match=r'no field "town".*surname'):
        rows_found("town:york")


def test_records_with_most_of_the_words_are_offered_as_such():
    found = search(presenter_of(KINDS, PEOPLE, PEOPLE), 0, "jose diaz zebedee")
    assert ([hit.row for hit in found.hits], found.partial) == ([1], True)


def test_of_equal_records_the_one_like_the_pair_comes_first():
    assert rows_found("jose", like="JOSE · Diaz · 1971-03-09") == [1, 0]


def test_a_masked_column_cannot_be_searched_even_by_name():
    presenter = replace(
        presenter_of(KINDS, PEOPLE, PEOPLE), settings=ReviewSettings(masked=((0, "surname"),))
    )
    assert not search(presenter, 0, "wilson").hits
    with pytest.raises(PairdeskError, match="no field"):
        search(presenter, 0, "surname:wilson")


def test_a_record_s_nearest_are_compared_field_by_field():
    presenter = presenter_of(KINDS, [["Christine", "Chevalier", "1964-07-22", "Elm St"]], PEOPLE)
    assert nearest(presenter, 1, 0, 2)[0] == 2


_WORDS = st.text("ABC", min_size=1, max_size=8)


@given(st.lists(st.lists(_WORDS, max_size=3), min_size=1, max_size=30), _WORDS)
def test_the_index_finds_what_reading_every_word_would(cells, word):
    def fits(other):
        near = OSA.distance(word, other) <= edits_allowed(word)
        return near or other.startswith(word) or (len(word) >= 4 and word in other)

    rows, _ = WordIndex.of(pa.chunked_array([[" ".join(cell) for cell in cells]])).holders(word)
    assert set(rows.tolist()) == {at for at, cell in enumerate(cells) if any(map(fits, cell))}
