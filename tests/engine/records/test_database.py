import datetime
import sys
import traceback
from decimal import Decimal

import pytest
import sqlalchemy as sql

from engine.databases import connected, tables_at
from engine.errors import Cancelled, PairdeskError
from engine.records.read import database
from engine.records.read.files import read_records
from engine.spec.origins import DatabaseTable, origin
from tests.databases import PASSWORD, execute

ODD_NAME = 'my "people"; DROP TABLE x -- 100%'
TYPES = {
    "id": sql.Integer, "Last: name%s": sql.Text, "code": sql.CHAR(6), "born": sql.Date, "seen": sql.DateTime,
    "kg": sql.Numeric(8, 3), "share": sql.Float, "dead": sql.Boolean,
}  # fmt: skip
DAY = datetime.datetime(1850, 2, 1)
ROWS = [
    (2, None, None, None, None, None, None, None),
    (1, 'Ó "B",\n\\N', "007", DAY.date(), DAY, Decimal("70.500"), 2.0, True),
    (3, "NULL", "", DAY.date(), DAY.replace(hour=9), Decimal(100), 0.25, False),
]


def test_a_table_reads_as_a_person_would_type_it_whatever_its_names(url, monkeypatch):
    columns = (sql.Column(name, kind, primary_key=name == "id") for name, kind in TYPES.items())
    table = sql.Table(ODD_NAME, sql.MetaData(), *columns)
    with connected(url, writing=True) as connection:
        table.create(connection)
        for row in ROWS:
            connection.execute(table.insert().values(row))
    records = read_records(origin(f"{url}#{ODD_NAME}"))
    assert (records.name, records.ids.to_pylist()) == (ODD_NAME, ["1", "2", "3"])
    assert records.columns.to_pydict() == {
        "Last: name%s": ['Ó "B",\n\\N', "", "NULL"],
        "code": ["007", "", ""],
        "born": ["1850-02-01", "", "1850-02-01"],
        "seen": ["1850-02-01", "", "1850-02-01 09:00:00"],
        "kg": ["70.5", "", "100"],
        "share": ["2", "", "0.25"],
        "dead": ["true", "", "false"],
    }
    monkeypatch.setattr(database, "_ROWS_AT_ONCE", 1)
    assert read_records(DatabaseTable(url, ODD_NAME)).fingerprint == records.fingerprint
    with connected(url, writing=True) as connection:
        connection.execute(table.update().values(kg=1))
    assert read_records(DatabaseTable(url, ODD_NAME)).fingerprint != records.fingerprint


def test_a_view_is_read_and_a_missing_table_names_the_others(url):
    execute(url, "CREATE TABLE t (name text)", "INSERT INTO t VALUES ('Al'), ('Bo')")
    execute(url, "CREATE VIEW v AS SELECT * FROM t WHERE name > 'B'")
    assert read_records(DatabaseTable(url, "v")).columns.to_pydict() == {"name": ["Bo"]}
    assert tables_at(url)[:2] == ["t", "v"]
    with pytest.raises(PairdeskError, match=r'no table or view "w"\. It has: t, v'):
        read_records(DatabaseTable(url, "w"))


def test_reading_cannot_write(url):
    with (
        pytest.raises(PairdeskError, match=r"read-?only"),
        connected(url, writing=False) as connection,
    ):
        connection.exec_driver_sql("CREATE TABLE t (name text)")


def test_schemas_lists_and_a_server_that_writes_dates_its_own_way(postgres):
    execute(
        postgres,
        "CREATE SCHEMA registry",
        "CREATE TABLE registry.people AS SELECT ARRAY['1', '2'] AS phones, DATE '1950-02-01' AS born",
        "ALTER ROLE analyst SET DateStyle = German",
    )
    records = read_records(origin(f"{postgres}#registry.people"))
    assert records.columns.to_pylist() == [{"phones": "1; 2", "born": "1950-02-01"}]
    assert "registry.people" in tables_at(postgres)


def test_a_table_that_fails_or_is_cancelled_halfway_is_not_taken_for_whole(postgres):
    execute(
        postgres, "CREATE VIEW halfway AS SELECT n, 1 / (90000 - n) AS x FROM generate_series(1, 99999) n"
    )

    stages = []

    def cancel(stage, done):
        stages.append(stage)
        if len(stages) == 2:
            raise Cancelled

    with pytest.raises(PairdeskError, match="division by zero"):
        read_records(DatabaseTable(postgres, "halfway"))
    with pytest.raises(Cancelled):
        read_records(DatabaseTable(postgres, "halfway"), progress=cancel)


def test_a_wrong_password_is_said_and_not_shown(postgres):
    with pytest.raises(PairdeskError, match="password authentication failed") as raised:
        read_records(DatabaseTable(postgres.replace(PASSWORD, f"{PASSWORD}x"), "t"))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value, limit=0))


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("sqlite:///gone.db#t", "no database .*gone.db"),
        ("sqlite://gone.db#t", "sqlite:///"),
        ("sqlite:///people.csv#t", "not a database"),
        ("sqlite:///gone.db", "URL#TABLE"),
        (f"nothing://me:{PASSWORD}#x@/db", "URL#TABLE"),
        (f"nothing://me:{PASSWORD}@/db#t", 'knows no database "nothing"'),
        (f"nothing://me:x@{PASSWORD}@/db#t", "%40"),
        (f"mssql://me:{PASSWORD}@/db#t", 'Install pyodbc, as the extra "sqlserver"'),
    ],
)
def test_a_wrong_address_is_explained_and_makes_nothing(tmp_path, monkeypatch, typed, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "pyodbc", None)
    (tmp_path / "people.csv").write_text("id,name\n" * 50)
    with pytest.raises(PairdeskError, match=message) as raised:
        read_records(origin(typed))
    assert PASSWORD not in str(raised.value)
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]
