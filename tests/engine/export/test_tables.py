import csv
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from engine.errors import Cancelled, PairdeskError
from engine.export.tables import SHEET_ROWS, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "  =1+1", "\t1"]
HARMLESS = ["007", "-5", "+4420", 'a "b", c\nd', "NA", "Zoë", "<r>a & b</r>", "http://example.org", "a=b"]
TABLE = pa.table({"=name": FORMULAS + HARMLESS, "weight": [-1.5] * 14 + [None]})


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_guards_formulas_and_nothing_else(tmp_path):
    write_table(TABLE, tmp_path / "t.csv")
    rows = csv_rows(tmp_path / "t.csv")
    assert [row[0] for row in rows] == ["'=name", *("'" + text for text in FORMULAS), *HARMLESS]
    assert [row[1] for row in rows[-2:]] == ["-1.5", ""]


def test_exact_text_is_exact(tmp_path):
    write_table(TABLE, tmp_path / "t.csv", exact_text=True)
    assert [row[0] for row in csv_rows(tmp_path / "t.csv")] == ["=name", *FORMULAS, *HARMLESS]


@pytest.mark.parametrize(("text", "marked"), [("Zoë", True), ("Zoe", False)])
def test_csv_has_a_byte_order_mark_only_where_excel_needs_one(tmp_path, text, marked):
    write_table(pa.table({"name": [text]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbf") == marked


def test_xlsx_cells_are_typed(tmp_path):
    write_table(TABLE, tmp_path / "t.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_index(0).to_python()
    assert [row[0] for row in rows] == ["=name", *FORMULAS, *HARMLESS]
    assert [row[1] for row in rows[-2:]] == [-1.5, ""]
    with zipfile.ZipFile(tmp_path / "t.xlsx") as book:
        assert b"<f>" not in book.read("xl/worksheets/sheet1.xml")
        assert b"2000-01-01" in book.read("docProps/core.xml")


def test_parquet_is_exact(tmp_path):
    write_table(TABLE, tmp_path / "t.parquet")
    assert parquet.read_table(tmp_path / "t.parquet").equals(TABLE)


def test_an_empty_table_keeps_its_header(tmp_path):
    write_table(TABLE.slice(0, 0), tmp_path / "t.csv", exact_text=True)
    assert csv_rows(tmp_path / "t.csv") == [["=name", "weight"]]


@pytest.mark.parametrize(
    ("table", "name", "cause"),
    [
        (pa.table({"n": np.zeros(SHEET_ROWS + 1, np.int8)}), "t.xlsx", "1,048,576 rows"),
        (pa.table({"note": ["x" * 40_000]}), "t.xlsx", '"note"'),
        (TABLE, "t.doc", "must end in"),
    ],
)
def test_what_cannot_be_written_is_refused(tmp_path, table, name, cause):
    with pytest.raises(PairdeskError, match=cause):
        write_table(table, tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
def test_cancelling_leaves_the_old_file(tmp_path, name):
    def cancel(stage, done):
        raise Cancelled

    (tmp_path / name).write_text("old")
    with pytest.raises(Cancelled):
        write_table(TABLE, tmp_path / name, progress=cancel)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.parametrize("rows", [0, 1, 6, 7])
def test_a_csv_that_is_written_in_pieces_has_one_header_and_every_row(rows, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.export.tables._CSV_ROWS", 3)
    write_table(pa.table({"n": pa.array(range(rows), pa.int64())}), tmp_path / "n.csv")
    assert (tmp_path / "n.csv").read_text().split() == ['"n"', *map(str, range(rows))]
