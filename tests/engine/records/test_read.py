import csv
import datetime
import io

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import PairdeskError
from engine.records import limits
from engine.records.propose.preview import parse_layout
from engine.records.read.files import for_another_file, read_grid, read_records
from engine.spec.files import Source

ROWS = [
    ["id", "surname", "street", "zip"],
    ["007", "NA", "12 Rue d'Été, Apt 3", "01234"],
    ["008", "NULL", "", "00501"],
    ["009", "Müller", "5 Königsweg; rear", "99501"],
]
COLUMNS = {name: list(cells) for name, *cells in zip(*ROWS, strict=True)}


def as_text(rows=ROWS, separator=",", line_end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, **options).writerows(rows)
    return text.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="people.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


SAME_TABLE = {
    "plain": as_text(),
    "semicolons": as_text(separator=";"),
    "tabs": as_text(separator="\t"),
    "bars": as_text(separator="|"),
    "windows": as_text(line_end="\r\n").encode("cp1252"),
    "old mac": as_text(line_end="\r"),
    "byte order mark": as_text().encode("utf-8-sig"),
    "utf-16": as_text(separator="\t").encode("utf-16"),
    "all quoted": as_text(quoting=csv.QUOTE_ALL),
    "no last line end": as_text().rstrip(),
    "titles": "Register of people, 2024\n\nExported by:,Ann\n" + as_text(),
    "padded titles": "Register,,,\n,,,\n" + as_text(),
    "declared separator": "sep=;\n" + as_text(separator=";"),
    "empty rows": as_text().replace("\n", "\n\n,,,\n   \n", 2) + "\n\n",
    "ruled": as_text([ROWS[0], ["---"] * 4, *ROWS[1:]]),
    "header repeated": as_text([*ROWS[:3], ROWS[0], ROWS[3]]),
    "total": as_text([*ROWS, ["Total", "", "", "3"]]),
    "count of records": as_text([*ROWS, ["Total records: 3", "", "", ""]]),
    "count in a cell of its own": as_text([*ROWS, ["", "Number of rows", "3", ""]]),
    "rows affected": as_text([*ROWS, ["(3 rows affected)", "", "", ""]]),
    "footnote": as_text() + "\nSource: the town register\n",
    "separator ends every line": as_text([[*row, ""] for row in ROWS]),
    "separator ends every record": as_text([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "group titles": as_text([["", "Name", "Address", "Address"], *ROWS]),
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_a_table_reads_the_same_however_it_was_saved(saved, way):
    assert read_grid(saved(SAME_TABLE[way])).table.to_pydict() == COLUMNS


@given(st.lists(st.lists(st.text('ab é,;"\n', max_size=6), min_size=4, max_size=4), min_size=1, max_size=6))
def test_cells_and_lines_agree_with_the_csv_module(tmp_path_factory, cells):
    rows = [[f"r{number}", *row] for number, row in enumerate(cells)]
    path = tmp_path_factory.mktemp("csv") / "any.csv"
    path.write_bytes(as_text([["id", *"wxyz"], *rows]).encode())
    grid = read_grid(path, Source(encoding="utf-8"), expect=["id"])
    assert [list(row.values()) for row in grid.table.to_pylist()] == rows
    assert grid.lines.tolist() == [2 + as_text(rows[:at]).count("\n") for at in range(len(rows))]


@pytest.mark.parametrize("cell", ["−2", "Łąk", "Þór", "№ 5", "©"])
def test_valid_utf8_is_never_taken_for_another_encoding(saved, cell):
    assert read_grid(saved(f"x,y,z\na0,b3,2\na1,b1,{cell}")).table["z"].to_pylist() == ["2", cell]


def test_what_was_skipped_and_worked_out_is_reported(saved):
    table = read_records(saved("Register\n" + as_text([*ROWS, ["Total", "", "", "3"]], ";")))
    assert table.notes == ("Skipped line 1, above the table.", "Skipped the total on line 6.")
    assert table.source == Source("id", "delimited", "utf-8", ";", 2)
    assert table.ids.to_pylist() == COLUMNS["id"]
    assert read_records(saved("Register\n" + as_text(separator=";")), table.source).columns == table.columns


def test_a_file_without_column_names_keeps_its_first_record(saved):
    table = read_records(saved(as_text(ROWS[1:])))
    assert table.columns["column 2"].to_pylist() == COLUMNS["surname"]
    assert table.ids.to_pylist() == ["row-1", "row-2", "row-3"]


def test_each_choice_can_be_overridden(saved):
    path = saved("a:b\nx:y\nЖук:z\n".encode("cp1251"))
    table = read_records(path, Source("", encoding="cp1251", separator=":", header_line=2))
    assert table.columns.to_pydict() == {"x": ["Жук"], "y": ["z"]}


def test_expected_columns_mark_the_header_and_take_the_names_asked_for(saved):
    path = saved("Labels,of,May,2024\n ID A ,Id-B,LABEL,note\n a1 ,b1,match,\n")
    assert read_grid(path, expect=("id_a", "id_b")).table.select([0, 1]).to_pylist() == [
        {"id_a": "a1", "id_b": "b1"}
    ]


def test_a_repeated_id_that_nobody_asked_for_gives_way_to_row_numbers(saved):
    table = read_records(saved("id,name\n1,Ann\n1,Bob\n"))
    assert table.ids.to_pylist() == ["row-1", "row-2"]
    assert "lines 2 and 3" in table.notes[0]


def test_columns_of_one_name_are_both_kept(saved):
    assert read_grid(saved("name,name,age\nAnn,Lee,3\nBo,Wu,4\n")).table.column_names == [
        "name",
        "name (2)",
        "age",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("id,name\n", "no records"),
        ("id\n1\n", "no columns besides"),
        ("key,name\n1,Ann\n", 'no column "id". Its columns: key, name'),
        ("id,name\n1,Ann\n\n2,Bob\n1,Cy\n", 'id "1" is repeated in people.csv, on lines 2 and 5'),
        ("id,name\n1,Ann\n ,Bob\n", "blank on line 3"),
        (
            'id,name,age\n1,"A\nB",3\n2,Bob\n3,Cy,4\n4,Di,5,6\n5,Ed,6\n',
            "Line 4 .* 2 cells for 3 columns. So is line 6",
        ),
        ("id,name,age\n1,Ann,3\n2,Bo,4\n3,Cy", "Line 4 .* ragged"),
        ('id,age,name\n1,3,"Ann\n2,4,Bob\n3,5,Cy\n', "Line 2 .* quotation mark"),
        ('id,name,age\n1,"Ann,3\n2,"Bob,4\n3,Cy,5\n', "Line 2 .* quotation mark"),
        ("id,name\n1," + "x" * 10_001, "Line 2 .* limit for a cell"),
        ("id,name\n1," + "x" * 300_000, "Line 2 .* limit for a cell"),
        ("id," + ",".join(f"c{n}" for n in range(500)) + "\n", "501 columns; the limit is 500"),
        (bytes(range(256)) * 9, "not (a )?text"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_with_the_cause(saved, content, message):
    with pytest.raises(PairdeskError, match=message):
        read_records(saved(content), Source("id"))


def test_too_many_records_are_refused(saved, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORDS", 2)
    with pytest.raises(PairdeskError, match="3 records; the limit is 2"):
        read_records(saved(as_text()))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav", "sas7bdat", "xpt"])
def test_missing_and_damaged_files_are_named(saved, tmp_path, suffix):
    with pytest.raises(PairdeskError, match="There is no file"):
        read_records(tmp_path / f"gone.{suffix}")
    with pytest.raises(PairdeskError, match=f"people.{suffix} cannot be read"):
        read_records(saved(as_text(), f"people.{suffix}"))


def test_fixed_width_counts_characters(saved):
    path = saved("REGISTER\n01Müller  1950\n02Ng      19\n", "people.dat")
    table = read_records(
        path, Source(header_line=1, layout=parse_layout("id 1 2\nlast name 3-10\nborn, 11, 4"))
    )
    assert table.columns.to_pydict() == {"last name": ["Müller", "Ng"], "born": ["1950", "19"]}


def test_a_workbook_gives_its_largest_sheet_or_the_one_chosen(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "people.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("About").write_column(0, 0, ["note", "none"])
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("People")
        sheet.write(0, 1, "Register")
        for row, cells in enumerate(
            [["id", "born", "zip"], [7, datetime.date(1950, 2, 1), "01234"], [8, None, 1.5]], 2
        ):
            sheet.write_row(row, 1, cells)
    grid = read_grid(tmp_path / "people.xlsx")
    assert grid.table.to_pydict() == {"id": ["7", "8"], "born": ["1950-02-01", ""], "zip": ["01234", "1.5"]}
    assert grid.lines.tolist() == [4, 5]
    assert read_grid(tmp_path / "people.xlsx", Source(sheet="About")).table.to_pydict() == {"note": ["none"]}
    with pytest.raises(PairdeskError, match="Its sheets: About, Empty, People"):
        read_grid(tmp_path / "people.xlsx", Source(sheet="Persons"))


@pytest.mark.parametrize("suffix", ["parquet", "dta", "sav", "xpt"])
def test_typed_cells_become_what_a_person_would_type(tmp_path, suffix):
    frame = pd.DataFrame(
        {"name": ["NA", "Zoë"], "age": [41.0, None], "born": [datetime.date(1950, 2, 1), None]}
    )
    writers = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}
    writers.get(suffix, pd.DataFrame.to_parquet)(frame, tmp_path / f"people.{suffix}")
    expected = {"name": ["NA", "Zoë"], "age": ["41", ""], "born": ["1950-02-01", ""]}
    assert read_grid(tmp_path / f"people.{suffix}").table.to_pydict() == expected


def test_coded_values_are_read_as_their_labels(tmp_path):
    labels = {"sex": {1: "Female", 2: "Male"}}
    pyreadstat.write_sav(pd.DataFrame({"sex": [2.0, 1.0]}), tmp_path / "a.sav", variable_value_labels=labels)
    assert read_grid(tmp_path / "a.sav").table["sex"].to_pylist() == ["Male", "Female"]


def test_an_address_over_several_lines_is_one_cell_however_many_commas_it_has(saved):
    address = "Flat 2, Rose Court,\n10 High St,\nLeeds, UK"
    table = read_records(
        saved(as_text([["id", "name", "address"], ["1", "Al", address], ["2", "Bo", "Ely"]]))
    )
    assert table.columns["address"].to_pylist() == [address, "Ely"]
    assert "several lines from line 2" in table.notes[0]


@pytest.mark.parametrize("text", ["id,name\n1,Lee\n2,Sum\n", "name,born\nLee,1950-02-01\nSum,1985-03-04\n"])
def test_a_last_person_who_is_named_like_a_total_is_kept(saved, text):
    assert len(read_records(saved(text))) == 2


def test_another_encoding_is_asked_for_and_then_holds_for_later_files(saved):
    path = saved("id,name\n1,Jan Šťastný\n2,Łucja Wiśniewska\n".encode("cp1250"))
    with pytest.raises(PairdeskError, match="another encoding, name that"):
        read_records(path)
    table = read_records(path, Source(encoding="windows-1250"))
    assert table.columns["name"].to_pylist() == ["Jan Šťastný", "Łucja Wiśniewska"]
    later = saved("id,name\n3,Eva Dvořáková\n".encode("cp1250"), "later.csv")
    assert read_records(later, for_another_file(table.source, later)).columns["name"].to_pylist() == [
        "Eva Dvořáková"
    ]


PEOPLE = [("LEE", "ANN", "19500201"), ("DE LA CRUZ", "BO", "19850304"), ("NG", "CYRIL", "20011231")] * 2


@pytest.mark.parametrize(
    "line", ["{n:04}{0:14}{1:8}{2}", "{n:04}{name:24}{2}", "{n:04}{2}{0:14}{1}", "{n:04}{0:_<12}{2}"]
)
def test_fixed_width_without_a_layout_is_asked_for_one(saved, line):
    rows = [line.format(*one, n=n, name=f"{one[0]}, {one[1]}") for n, one in enumerate(PEOPLE)]
    with pytest.raises(PairdeskError, match=r"needs a layout. They seem to start at 1, (5|13)"):
        read_records(saved("\r\n".join(rows), "deaths.dat"))


@pytest.mark.parametrize("line", ["{1} {0}", "{0:14},{1:8}", "{n},{0:>14}", "{n:04},{2}{2}"])
def test_one_column_or_padded_values_are_not_taken_for_fixed_width(saved, line):
    rows = [line.format(*one, n=n) for n, one in enumerate(PEOPLE)]
    assert len(read_records(saved("\n".join(rows)), Source(header_line=0))) == len(PEOPLE)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("Eva Dvořáková,Jiří Novák", "cp1250"),
        ("Paweł Wójcik,Michał Dąbrowski", "cp1250"),
        ("Иван Смирнов,Анна Попова", "cp1251"),
        ("Ayşe Yılmaz,Barış Doğan", "cp1254"),
        ("Søren Møller,Hélène Muñoz", "cp1252"),
    ],
)
def test_text_that_is_also_valid_as_windows_1252_is_told_from_it_by_its_names(saved, names, encoding):
    path = saved(f"id,one,other\n1,{names}\n".encode(encoding))
    if encoding != "cp1252":
        with pytest.raises(PairdeskError, match=f"--encoding {encoding}"):
            read_records(path)
    table = read_records(path, Source(encoding=None if encoding == "cp1252" else encoding))
    assert list(table.columns.to_pylist()[0].values()) == names.split(",")
