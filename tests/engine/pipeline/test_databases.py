"""From a database to links, and back."""

import pyarrow as pa
import pytest

import engine
from engine.errors import Cancelled, PairdeskError
from engine.export import database
from engine.progress import silent
from engine.spec.origins import DatabaseTable
from tests.databases import PASSWORD, execute, put
from tests.engine.exported import rows, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_tables_link_as_files_do_and_the_links_go_back(url, tmp_path):
    a, b, _ = engine.simulate(records=300)
    put(url, "Census A", a)
    put(url, "b", b[:250])
    put(url, "later", b[250:])
    project = tmp_path / "project"
    run("link", f"{url}#Census A", f"{url}#b", "--project", project)
    run("add", project, f"{url}#later", "--source", "b")
    run("export", project, "--to", f"{url}#links", "--out", tmp_path / "out", "--report")
    engine.link(a, b[:250], project=tmp_path / "frames")
    engine.add(tmp_path / "frames", b[250:], source="b")
    expected = engine.results(tmp_path / "frames", to=f"{url}#again").links
    written = execute(url, "SELECT id_a, id_b, weight FROM links ORDER BY id_a")
    assert written == execute(url, "SELECT id_a, id_b, weight FROM again ORDER BY id_a")
    assert written == sorted(zip(expected["id_a"], expected["id_b"], expected["weight"], strict=True))
    assert len(written) == len(rows(tmp_path / "out" / "links.csv")) > 100

    saved = contents(project)
    for secret in (PASSWORD, url.partition("://")[2]):
        assert not any(secret.encode() in one for one in (saved | contents(tmp_path / "out")).values())
    with pytest.raises(PairdeskError, match="no table or view"):
        engine.link(f"{url}#gone", f"{url}#b", project=project)
    assert contents(project) == saved
    with pytest.raises(PairdeskError, match='Records were read from "b"'):
        engine.results(project, to=f"{url}#b", overwrite=True)


@pytest.mark.parametrize("column", ["id_a", 'other "%s": column'])
def test_a_table_is_replaced_only_when_told_and_only_whole(url, monkeypatch, column):
    monkeypatch.setattr(database, "_ROWS_AT_ONCE", 1)
    to = DatabaseTable(url, "Links; of May")
    database.write_to_database(pa.table({"id_a": ["007"], "weight": [float("nan")]}), to, False, silent)
    new = pa.table({column: ["=1'", "x"], "weight": [1.5, 2.0]})

    def cancel_halfway(stage, done):
        if done:
            raise Cancelled

    with pytest.raises(PairdeskError, match="already has a table"):
        database.write_to_database(new, to, False, silent)
    with pytest.raises(Cancelled):
        database.write_to_database(new, to, True, cancel_halfway)
    assert execute(url, 'SELECT * FROM "Links; of May"') == [("007", None)]
    database.write_to_database(new, to, True, silent)
    assert execute(url, 'SELECT * FROM "Links; of May"') == [("=1'", 1.5), ("x", 2.0)]


def test_each_file_has_its_own_encoding_and_a_delivery_its_sources(tmp_path):
    a, b, _ = engine.simulate(records=200)
    a["note"] = b["note"] = "Dvořák"
    for name, frame, encoding in (("a", a, "utf-8"), ("b", b[:150], "cp1250"), ("c", b[150:], "cp1250")):
        frame.to_csv(tmp_path / f"{name}.csv", index=False, encoding=encoding)
    files, project = (tmp_path / "a.csv", tmp_path / "b.csv"), tmp_path / "project"
    with pytest.raises(PairdeskError, match="once for each of the 2 files"):
        engine.link(*files, project=project, encoding=["cp1250"] * 3)
    run("link", *files, "--project", project, "--encoding", "auto", "--encoding", "cp1250")
    run("add", project, tmp_path / "c.csv", "--source", "b")
    run("export", project, "--out", tmp_path / "out", "--column-a", "note", "--column-b", "note")
    assert {(row["a_note"], row["b_note"]) for row in rows(tmp_path / "out" / "links.csv")} == {
        ("Dvořák",) * 2
    }
