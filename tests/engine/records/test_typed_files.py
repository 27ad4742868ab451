import datetime
import uuid
import zipfile
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter
import xlwt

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
        (pa.array([["2125550101", None, "3055550102"], [], None]), ["2125550101; 3055550102", "", ""]),
        (pa.array([[datetime.datetime(1950, 2, 1)], []]), ["1950-02-01", ""]),
        (pa.array([{"first": "Ann", "middle": None, "last": "Lee"}]), ["Ann Lee"]),
        (pa.array(np.float16([1.5, 2])), ["1.5", "2"]),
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
        ("%tcHH:MM", 13.5 * 3_600_000, "13:30:00"),
        ("%tcHH:MM_DDmonCCYY", DAY * 1000, "1960-01-02"),
        ("%tm", 302, "1985-03"),
        ("%tmMon_CCYY", -119, "1950-02"),
        ("%tq", 101, "1985-04"),
        ("%th", -1, "1959-07"),
        ("%tw", 53, "1961-01-08"),
        ("%ty", 1985, "1985"),
        ("%td", 19850304, "19850304"),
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


@pytest.mark.parametrize("kind", [pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal256(50, 2)])
def test_decimals_of_any_width(tmp_path, kind):
    pyarrow.parquet.write_table(pa.table({"x": pa.array([Decimal("1.50")], kind)}), tmp_path / "a.parquet")
    assert read_grid(tmp_path / "a.parquet").table["x"].to_pylist() == ["1.5"]


BORN = pd.to_datetime(["1985-03-04", "1950-02-01", "2001-12-31"]).as_unit("s")
SAS_DAYS = (
    "DATE9. WORDDATE18. WORDDATX. WEEKDATE. JULIAN7. MONYY7. YYMMDDC10. YYQ6. YEAR4. NLDATE. EURDFDE9. "
    "E8601DA10. MMYYS7. DDMMYY10."
)
SAS_SECONDS = "DTDATE9. DATETIME20. DTMONYY7. DTWKDATX. E8601DN10. E8601DZ26. B8601DT. NLDATM30. MDYAMPM."
SPSS = "DATE11 ADATE10 EDATE10 JDATE7 SDATE10 MOYR8 QYR8 WKYR10 DATETIME20 YMDHMS19"


@pytest.mark.parametrize(
    ("suffix", "formats", "epoch", "unit"),
    [
        ("xpt", SAS_DAYS, "1960-01-01", "D"),
        ("xpt", SAS_SECONDS, "1960-01-01", "s"),
        ("sav", SPSS, "1582-10-14", "s"),
    ],
)
def test_sas_and_spss_dates_in_any_display_format(tmp_path, suffix, formats, epoch, unit):
    stored = (BORN.to_numpy() - np.datetime64(epoch)) / np.timedelta64(1, unit)
    shown = {f"x{at}": one for at, one in enumerate(formats.split())}
    write = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_xport
    write(pd.DataFrame(dict.fromkeys(shown, stored)), tmp_path / f"a.{suffix}", variable_format=shown)
    read = read_grid(tmp_path / f"a.{suffix}").table
    for name, one in shown.items():
        assert read[name].to_pylist() == ["1985-03-04", "1950-02-01", "2001-12-31"], one


def test_a_month_that_is_stored_as_its_first_day_has_no_day(tmp_path):
    frame = pd.DataFrame({"month": [31.0, 366.0], "year": [0.0, 366.0], "sum": [31.0, 366.0]})
    shown = {"month": "MONYY7.", "year": "YEAR4.", "sum": "DOLLAR8."}
    pyreadstat.write_xport(frame, tmp_path / "a.xpt", variable_format=shown)
    assert read_grid(tmp_path / "a.xpt").table.to_pydict() == {
        "month": ["1960-02", "1961-01"],
        "year": ["1960", "1961"],
        "sum": ["31", "366"],
    }


def test_a_number_with_labels_for_a_few_values_stays_a_number(tmp_path):
    frame = pd.DataFrame({"age": [34, 0, 90] * 4, "sex": [1, 2] * 5 + [1, 7]})
    labels = {"age": {0: "Under one", 90: "Ninety or more"}, "sex": {1: "M", 2: "F"}}
    pyreadstat.write_dta(frame, tmp_path / "a.dta", variable_value_labels=labels)
    assert read_grid(tmp_path / "a.dta").table[9:].to_pydict() == {
        "age": ["34", "0", "90"],
        "sex": ["F", "M", "7"],
    }


OLD = [datetime.datetime(1850, 2, 1), datetime.datetime(1899, 6, 30), datetime.datetime(1925, 3, 4)]


@pytest.mark.parametrize("writer", ["xlsxwriter", "openpyxl"])
def test_dates_before_1900_in_a_workbook(tmp_path, writer):
    frame = pd.DataFrame({"name": ["Al", "Bo", "Cy"], "born": OLD})
    frame.to_excel(tmp_path / "a.xlsx", index=False, engine=writer, startrow=2, startcol=1)
    born = read_grid(tmp_path / "a.xlsx").table["born"]
    assert born.to_pylist() == ["1850-02-01", "1899-06-30", "1925-03-04"]


PADDED = [
    (50, "00000", "00050"),
    (1234567, "00000", "1234567"),
    (51635102, r"000\-00\-0000", "051-63-5102"),
    (7, '"P"0000', "P0007"),
    (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
    (50, "0.00", "50"),
    (5000, "#,##0", "5000"),
    (1.5, "000", "1.5"),
]


def test_zeros_that_a_workbook_shows_are_kept(tmp_path):
    new, old = openpyxl.Workbook(), xlwt.Workbook()
    sheet = old.add_sheet("People")
    for row, (number, shown, _) in enumerate([("code", "General", ""), *PADDED]):
        new.active.cell(row + 2, 2, number).number_format = shown
        sheet.write(row + 1, 1, number, xlwt.easyxf(num_format_str=shown))
    sheet.write(len(PADDED) + 2, 1, -183, xlwt.easyxf(num_format_str="YYYY-MM-DD"))
    new.save(tmp_path / "a.xlsx")
    old.save(tmp_path / "a.xls")
    shown = [text for *_, text in PADDED]
    assert read_grid(tmp_path / "a.xlsx").table["code"].to_pylist() == shown
    assert read_grid(tmp_path / "a.xls").table["code"].to_pylist() == [*shown, "1899-06-30"]


def test_zeros_that_an_open_document_shows_are_kept(tmp_path):
    def cell(text, repeated=1):
        kind = f'"float" office:value="{int(text)}"' if text.isdigit() else '"string"'
        return (
            f'<table:table-cell table:number-columns-repeated="{repeated}" office:value-type={kind}>'
            f"<text:p>{text}</text:p></table:table-cell>"
        )

    rows = [cell("home") + cell("work") + cell("age"), cell("02134", 2) + cell("7")]
    spaces = (
        f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text")
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {" ".join(spaces)}><table:table table:name="People">'
            + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
            + "</table:table></office:document-content>",
        )
    assert read_grid(tmp_path / "a.ods").table.to_pylist() == [{"home": "02134", "work": "02134", "age": "7"}]


def test_a_number_in_a_date_cell_and_a_cell_far_away_do_not_stop_the_program(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["born", 19850304, 9195], book.add_format({"num_format": "yyyy-mm-dd"}))
    assert read_grid(tmp_path / "a.xlsx").table["born"].to_pylist() == ["19850304", "1925-03-04"]
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["name", "Ann"])
        sheet.write(1_048_575, 16_383, "x")
    with pytest.raises(PairdeskError, match="stray cell"):
        read_grid(tmp_path / "far.xlsx")
