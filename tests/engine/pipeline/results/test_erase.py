"""Erasure: no byte of the project keeps the person, and everyone else is as they were."""

import io
import shutil
import zipfile

import numpy as np
import pytest
from typer.testing import CliRunner

import engine
from engine.cli.main import app
from engine.errors import Cancelled, PairdeskError
from engine.pipeline.clerical.offline import merge_answers
from engine.pipeline.project.analysis import ledger_of, open_analysis
from engine.pipeline.project.check import check_project
from engine.pipeline.project.labels import record_events, record_labels
from engine.pipeline.project.lineage import key_of
from engine.pipeline.results.erase import erase, plan_erasure
from engine.review.events import Batch, Label, Note, signed
from engine.review.ids import pair_ids
from engine.store import erasures
from engine.store.journal import encode
from engine.store.project import Project
from engine.store.team import load_docket
from tests.engine.exported import pairs, rows, run, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SUBJECT = {
    "first_name": "XIOMARA",
    "last_name": "QUILLFEATHER",
    "street_name": "VOXHOLLOW",
    "phone": "9175550142",
}
VALUES = ["KX-7741", "KX-7742", *SUBJECT.values(), "WYRMWOOD"]
OTHER = {
    "first_name": "THADDEUS",
    "last_name": "ZEPHYRSON",
    "street_name": "GLIMMERDALE",
    "phone": "9175550199",
}


def bytes_in(data):
    yield data.upper()
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from bytes_in(archive.read(name))


def holders(folder, values=VALUES):
    """The top folders with any of the values in a file's bytes, decompressed, in any encoding used."""
    wanted = [value.encode(encoding) for value in values for encoding in ("utf-8", "utf-32-le")]
    return {
        path.relative_to(folder).parts[0]
        for path in folder.rglob("*")
        if path.is_file()
        for data in bytes_in(path.read_bytes())
        if any(one in data for one in wanted)
    }


def outcome(folder):
    found, analysis = engine.results(folder), open_analysis(folder)
    return {
        "numbers": dict(zip(found.entities["id"], found.entities["entity"], strict=True)),
        "links": dict(
            zip(
                zip(found.links["id_a"], found.links["id_b"], strict=True),
                found.links["weight"].fillna(0),
                strict=True,
            )
        ),
        "labels": dict(
            zip(
                pair_ids(analysis.a, analysis.b, analysis.labels.a, analysis.labels.b),
                analysis.labels.is_match,
                strict=True,
            )
        ),
        "study": engine.crosswalk(folder, study="hearts").set_index("id")["study_number"].to_dict(),
    }


def without_subject(found):
    return {
        part: {key: one for key, one in some.items() if "KX-" not in str(key)} for part, some in found.items()
    }


@pytest.fixture(scope="module")
def lived_in(census, tmp_path_factory):
    """A project with a little of everything, in which one person has a record in each file."""
    root = tmp_path_factory.mktemp("erasure")
    folder, first, second = root / "p", rows(census / "a.csv")[:300], rows(census / "b.csv")
    subject = [first[0] | SUBJECT | {"id": "KX-7741"}, second[0] | SUBJECT | {"id": "KX-7742"}]
    write_rows(root / "a.csv", [*first[:9], subject[0], *first[9:], first[0] | OTHER | {"id": "LEFT-1"}])
    write_rows(root / "b.csv", [subject[1], *second[:400]])
    engine.link(root / "a.csv", root / "b.csv", project=folder)
    engine.results(folder)
    write_rows(root / "a.csv", rows(root / "a.csv")[:-1])
    engine.link(root / "a.csv", root / "b.csv", project=folder)
    other = first[3]["id"], second[5]["id"]
    verdicts = [("KX-7741", "KX-7742", "match"), ("KX-7741", other[1], "nonmatch"), (*other, "nonmatch")]
    record_labels(
        folder,
        "simulated",
        verdicts
        + [
            (*pair, "match")
            for pair in sorted(pairs(census / "truth.csv"))
            if pair[0] < "A00001" and pair[1] < "B00004"
        ][10:20],
    )
    record_events(
        folder,
        [
            Note(**signed("Ada"), id_a="KX-7741", id_b="KX-7742", text="Xiomara rang"),
            Note(
                **signed("Ada"),
                id_a=other[0],
                id_b=other[1],
                text="Twin of Quillfeather (KX-7741), née Müller",
            ),
            Batch(
                **signed("Ada"), number=1, pairs=(("KX-7741", second[7]["id"]), (other[0], second[7]["id"]))
            ),
        ],
    )
    engine.sample(folder, size=400)
    run("sample", folder, "--size", 20, "--unlinked", "--out", root / "unlinked.csv")
    engine.add(
        folder,
        write_rows(root / "more.csv", [subject[1] | {"street_name": "WYRMWOOD"}, *second[400:450]]),
        source="b",
    )
    engine.add(folder, write_rows(root / "last.csv", second[450:500]), source="b")
    engine.rules(folder, only="phone is not 9175550142|1")
    engine.rules(folder, remove=[1])
    engine.release(folder, study="hearts", linkages=2)
    (folder / "damaged" / "records").mkdir(parents=True)
    (folder / "damaged" / "records" / "old.arrow").write_text("QUILLFEATHER")
    (folder / "records" / ".unfinished-1.arrow").write_text("QUILLFEATHER")
    return root, outcome(folder)


@pytest.fixture
def folder(lived_in, tmp_path):
    return shutil.copytree(lived_in[0] / "p", tmp_path / "p")


def test_no_byte_keeps_an_erased_person_and_others_keep_all_that_they_had(folder, lived_in, tmp_path):
    assert holders(folder) >= {"records", "models", "labels", "state", "damaged"}
    said = run("erase", folder, "KX-7741", "--person", "--analyst", "Ada", "--yes")
    assert "KX-7742 of b" in said and "2 labels" in said and "earlier exports: 2" in said and "hearts" in said
    assert not holders(folder) and not erasures.strangers_in(folder)
    assert not check_project(folder).problems and not open_analysis(folder).answers.strays.unused
    assert outcome(folder) == without_subject(lived_in[1])
    assert [note.text for note in ledger_of(open_analysis(folder)).live(Note)] == [
        "Twin of ############ (#######), née Müller"
    ]
    run("audit", folder, "--out", tmp_path / "audit")
    (event,) = (row for row in rows(tmp_path / "audit" / "audit_events.csv") if row["event"] == "erasure")
    assert (event["value"], event["reviewer"]) == ("2 records", "Ada") and event["time"]
    assert load_docket(Project(folder)).heading.revision == Project(folder).revision()
    engine.undo_add(folder)
    engine.refit(folder)
    engine.undo_add(folder)
    assert len(open_analysis(folder).b) == 400
    assert not holders(folder) and not check_project(folder).problems


def test_one_record_goes_alone_and_only_after_a_yes(folder):
    arguments = ["erase", str(folder), "b:KX-7742", "--analyst", "Ada"]
    declined = CliRunner().invoke(app, arguments, input="\n")
    assert "stay, unless you add --person:\n  KX-7741 of a" in declined.output and declined.exit_code
    assert holders(folder, ["KX-7742"])
    assert CliRunner().invoke(app, arguments, input="y\n").exit_code == 0
    assert not holders(folder, ["KX-7742", "WYRMWOOD"]) and holders(folder, ["KX-7741"])
    engine.erase(folder, "KX-7741", analyst="Ada")
    assert not holders(folder) and not check_project(folder).problems
    with pytest.raises(PairdeskError, match="No record has, or ever had"):
        engine.erase(folder, "KX-7741", analyst="Ada")


def test_a_record_that_has_left_the_files_is_erased_from_the_history(folder, lived_in):
    values = ["LEFT-1", *OTHER.values()]
    assert holders(folder, values)
    assert engine.erase(folder, "LEFT-1", analyst="Ada")["in_files"].tolist() == [False]
    assert not holders(folder, values) and outcome(folder) == lived_in[1]


def test_the_person_does_not_come_back_in_silence(folder, lived_in, tmp_path):
    root, before = lived_in[0], open_analysis(folder)
    other = before.a.ids[20].as_py(), before.b.ids[21].as_py()
    late = [
        Label(
            **signed("Bo"),
            id_a=a,
            id_b=b,
            verdict="nonmatch",
            batch=ledger_of(before).live(Batch)[0].id,
            records=key_of(before.state),
        )
        for a, b in (("KX-7741", other[1]), other)
    ]
    (tmp_path / "late.answers.jsonl").write_bytes(encode(late))
    engine.erase(folder, "KX-7741", analyst="Ada", person=True)
    merge_answers(folder, [tmp_path / "late.answers.jsonl"])
    assert other in outcome(folder)["labels"]
    assert "Left out the records that were erased" in run(
        "link", root / "a.csv", root / "b.csv", "--project", folder
    )
    assert len(open_analysis(folder).b) == 500 and not holders(folder)
    again = write_rows(tmp_path / "again.csv", rows(root / "b.csv")[:2])
    assert "brings back 1 id that was erased" in run("add", folder, again, "--source", "b")


class Killed(BaseException):
    """Like a kill, it is not handled."""


@pytest.mark.parametrize("step", [1, -16, -1])
def test_a_kill_at_any_step_is_finished_by_the_next_open(folder, lived_in, tmp_path, monkeypatch, step):
    def erased(folder, fatal):
        analysis, count, rename = open_analysis(folder), 0, type(folder).rename
        plan = plan_erasure(analysis, ["KX-7741"], True)

        def counting(path, target):
            nonlocal count
            if (count := count + 1) == fatal:
                raise Killed
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(type(folder), "rename", counting)
            erase(analysis, plan, "Ada")
        return count

    fatal = step if step > 0 else erased(shutil.copytree(folder, tmp_path / "trial"), None) + 1 + step
    with pytest.raises(Killed):
        erased(folder, fatal)
    assert not check_project(folder).problems
    assert not holders(folder) and outcome(folder) == without_subject(lived_in[1])


def test_a_cancelled_erasure_leaves_the_project_as_it_was(folder, lived_in):
    def cancel(_, done):
        if done:
            raise Cancelled

    analysis = open_analysis(folder)
    with pytest.raises(Cancelled):
        erase(analysis, plan_erasure(analysis, ["KX-7741"]), "Ada", cancel)
    assert outcome(folder) == lived_in[1]


@pytest.mark.parametrize("kind", ["one file", "three files", "no ids"])
def test_other_kinds_of_project_lose_the_person_and_nothing_else(census, tmp_path, kind):
    records = [
        row | SUBJECT if at in (3, 250) else row for at, row in enumerate(rows(census / "one.csv")[::3])
    ]
    if kind == "no ids":
        records = [{name: row[name] for name in row if name != "id"} for row in records]
    cuts = [0, 200, 300, None] if kind == "three files" else [0, None]
    records[250] = records[3] | {name: records[250][name] for name in records[250] if name == "id"}
    files = [
        write_rows(tmp_path / f"{at}.csv", records[cuts[at] : cuts[at + 1]]) for at in range(len(cuts) - 1)
    ]
    engine.link(*files, project=tmp_path / "p")
    before = engine.results(tmp_path / "p").entities
    gone = engine.erase(tmp_path / "p", before["id"][3], analyst="Ada", person=True)
    assert len(gone) == 2 and not holders(tmp_path / "p", SUBJECT.values())
    after = engine.results(tmp_path / "p").entities
    assert np.array_equal(after, before.drop([3, 250])) and not check_project(tmp_path / "p").problems
    if kind == "no ids":
        assert engine.add(tmp_path / "p", write_rows(tmp_path / "more.csv", records[:5]))["new"] == 5


def test_rows_that_were_later_folded_into_a_person_go_with_the_person(census, tmp_path):
    records = [row | {"patient": f"P{at}"} for at, row in enumerate(rows(census / "a.csv")[:200])]
    visits = [
        records[0] | one | {"id": id, "patient": "P-77"}
        for id, one in (("KX-7741", SUBJECT), ("KX-7742", OTHER))
    ]
    file = write_rows(tmp_path / "a.csv", records + visits)
    engine.link(file, census / "b.csv", project=tmp_path / "p", person=["", ""])
    engine.link(file, census / "b.csv", project=tmp_path / "p", person=["patient", ""])
    engine.erase(tmp_path / "p", "P-77", analyst="Ada")
    assert not holders(tmp_path / "p", [*VALUES, *OTHER.values(), "P-77"])
    assert not check_project(tmp_path / "p").problems
