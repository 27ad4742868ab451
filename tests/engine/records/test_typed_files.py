import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

from engine.errors import PairdeskError
from engine.records.read.files import read_grid
from engine.spec.files import Source

KEY = uuid.UUID(int=2**100 + 7)
DAY = 86_400


def through_parquet(folder, values, **options):
    table = pa.table({"id": np.arange(len(values)), "x": values})
    pyarrow.parquet.write_table(table, folder / "a.parquet", store_schema=False, **options)
    return read_grid(folder / "a.parquet").table["x"].to_pylist()


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        (pa.array([72.3, 2.0**30, None], pa.float32()), ["72.3", "1073741824", ""]),
        (pa.array(map(Decimal, ["120", "0", "-1.50"]), pa.decimal128(38, 18)), ["120", "0", "-1.5"]),
        (pa.array([Decimal(100), None], pa.decimal128(9, 0)), ["100", ""]),
        (pa.array([KEY.bytes, None], pa.uuid()), [str(KEY), ""]),
        (pa.array([-719_164 * DAY * 1000, 0], pa.timestamp("ms")), ["0000-12-30", "1970-01-01"]),
        (pa.array([-719_164 * DAY * 1000], pa.timestamp("ms", "UTC")), ["0000-12-30"]),
    ],
)
def test_parquet_values_read_as_typed(tmp_path, values, texts):
    assert through_parquet(tmp_path, values) == texts


def test_the_far_dates_of_a_warehouse_do_not_wrap_around(tmp_path):
    dates = pa.array([datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)])
    texts = through_parquet(tmp_path, dates, use_deprecated_int96_timestamps=True)
    assert texts == ["9999-12-31", "0001-01-01"]


def test_a_column_of_bytes_is_named(tmp_path):
    with pytest.raises(PairdeskError, match='column "x"'):
        through_parquet(tmp_path, pa.array([b"\xff\xfe"]))


@pytest.mark.parametrize(
    ("shown", "stored", "text"),
    [
        ("%tdDD/NN/CCYY", -3621, "1950-02-01"),
        ("%-tdMon_dd,_CCYY", 366, "1961-01-01"),
        ("%dN/D/Y", 0, "1960-01-01"),
        ("%tcDDmonCCYY_HH:MM", 1.5 * DAY * 1000, "1960-01-02 12:00:00"),
        ("%9.0g", 366, "366"),
    ],
)
def test_stata_dates_in_any_display_format(tmp_path, shown, stored, text):
    pyreadstat.write_dta(
        pd.DataFrame({"x": [float(stored)]}), tmp_path / "a.dta", variable_format={"x": shown}
    )
    assert read_grid(tmp_path / "a.dta").table["x"].to_pylist() == [text]


def test_stata_floats_and_encodings(tmp_path):
    pd.DataFrame({"kg": np.float32([72.3, np.nan]), "name": "Al"}).to_stata(tmp_path / "a.dta")
    assert read_grid(tmp_path / "a.dta").table["kg"].to_pylist() == ["72.3", ""]
    with pytest.raises(PairdeskError, match="never in utf-16"):
        read_grid(tmp_path / "a.dta", Source(encoding="utf-16"))


def test_a_hidden_sheet_is_read_only_by_choice(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("People").write_column(0, 0, ["name", "Ann"])
        lists = book.add_worksheet("Lists")
        lists.write_column(0, 0, ["town", "Bath", "Ely", "Hull"])
        lists.hide()
    assert read_grid(tmp_path / "a.xlsx").table.to_pydict() == {"name": ["Ann"]}
    assert read_grid(tmp_path / "a.xlsx", Source(sheet="Lists")).table.column_names == ["town"]
