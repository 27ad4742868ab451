"""Two files that both number their records from 0, and pairs that name the second file's record first."""

import numpy as np
import pyarrow as pa
import pytest

from engine.errors import PairdeskError
from engine.records.read.pair_table import PairColumns, PairTable, guess_columns
from engine.records.read.scored_pairs import match_records
from engine.records.table import RecordTable
from engine.spec.files import Source

SIZE = 60
PARTNER = (np.arange(SIZE) + 7) % SIZE  # row in the second file of each record of the first
TRUTH = set(enumerate(PARTNER.tolist()))


def people(name, persons, **others):
    columns = pa.table({"name": [f"first{one} last{one}" for one in persons], **others})
    return RecordTable(name, pa.chunked_array([list(map(str, range(SIZE)))]), columns, Source("uid"), name)


A, B = people("a.csv", range(SIZE)), people("b.csv", np.argsort(PARTNER))
STRANGERS = people("b.csv", range(100, 100 + SIZE))


def splink(dataset="origin", **more):
    named = {f"{dataset}_l": ["new"] * SIZE, f"{dataset}_r": ["old"] * SIZE} if dataset else {}
    return {"match_weight": np.full(SIZE, 9.0), **named, "uid_l": PARTNER, "uid_r": np.arange(SIZE), **more}


def matched(columns, a=A, b=B, **given):
    table = PairTable("pairs.csv", pa.table(columns), np.arange(SIZE) + 2)
    found = match_records(table, guess_columns(table, PairColumns(**given)), a, b)
    return set(zip(found.a.tolist(), found.b.tolist(), strict=True)), " ".join(found.notes)


@pytest.mark.parametrize("dataset", ["source_dataset", "origin", None])
def test_the_records_show_which_way_round_the_pairs_are(dataset):
    assert matched(splink(dataset))[0] == TRUTH
    assert matched(splink(dataset), B, A)[0] == {pair[::-1] for pair in TRUTH}


def test_any_table_is_turned_round_with_a_note():
    pairs, notes = matched({"id_a": PARTNER, "id_b": np.arange(SIZE), "probability": np.full(SIZE, 0.9)})
    assert pairs == TRUTH and "turned round" in notes


def test_a_stated_first_data_set_must_be_one_and_agree_with_the_records():
    assert matched(splink(), first_dataset="old")[0] == TRUTH
    with pytest.raises(PairdeskError, match=r'a\.csv is the data set "old"'):
        matched(splink(), first_dataset="new")
    with pytest.raises(PairdeskError, match="have no names"):
        matched(splink(None), first_dataset="old")


@pytest.mark.parametrize(
    ("columns", "given", "message"),
    [
        (splink(), {}, "Say which of them"),
        (splink(None), {}, "nothing in pairs.csv or the records shows"),
        (splink(), {"first_dataset": "old"}, "no more alike"),
    ],
)
def test_pairs_of_strangers_are_refused(columns, given, message):
    with pytest.raises(PairdeskError, match=message):
        matched(columns, A, STRANGERS, **given)


@pytest.mark.parametrize(("dataset", "message"), [("origin", "Give both files"), (None, "no more alike")])
def test_pairs_between_two_files_do_not_pass_as_duplicates(dataset, message):
    with pytest.raises(PairdeskError, match=message):
        matched(splink(dataset), A, None)


def test_one_file_that_holds_both_data_sets_is_accepted():
    half = SIZE // 2
    both = people("both.csv", np.arange(SIZE) % half, origin=["new"] * half + ["old"] * half)
    rows = np.arange(SIZE) % half
    pairs, _ = matched(splink() | {"uid_l": rows, "uid_r": rows + half}, both, None)
    assert pairs == {(row, row + half) for row in range(half)}


def test_a_compared_column_before_the_ids_is_not_taken_for_the_data_set():
    sexes = {"sex_l": ["F", "M"] * (SIZE // 2), "sex_r": ["M", "F", "F"] * (SIZE // 3)}
    columns = {"match_weight": None, **sexes} | splink(None)
    assert matched(columns, id_a="uid_l", id_b="uid_r")[0] == TRUTH
