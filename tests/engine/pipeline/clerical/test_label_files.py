import numpy as np
import pytest

import engine
from engine.errors import PairdeskError
from engine.pipeline.clerical.label_files import import_labels
from engine.pipeline.linking.import_pairs import link_scored
from engine.pipeline.project.labels import read_ledger
from engine.records.read.files import read_records
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec

CLEAN = "id_a,id_b,label\nA0000001,B0000001,match\nA0000002,B0000002,nonmatch\nA0000003,B0000003,unsure\n"
WANTED = {
    ("A0000001", "B0000001"): "match",
    ("A0000002", "B0000002"): "nonmatch",
    ("A0000003", "B0000003"): "unsure",
}


def bring_in(folder, text, reviewer="clerk", encoding="utf-8", **options):
    path = folder.parent / "labels.csv"
    path.write_bytes(text.encode(encoding))
    return import_labels(folder, path, reviewer, **options)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("Réponses,,\n,,\n" + CLEAN + ",,\n", "cp1252"),
        (CLEAN.upper().replace(",", " , ").replace("NONMATCH", "Not a match"), "utf-8"),
        (CLEAN.lower().replace("nonmatch", "0").replace("match", "1.0").replace("unsure", "?"), "utf-8"),
        (CLEAN.replace("nonmatch", "non-match"), "utf-8"),
        (CLEAN + "A0000004,B0000004,\n", "utf-8"),
    ],
)
def test_a_file_saved_or_typed_another_way_gives_the_same_labels(office, text, encoding):
    assert bring_in(office, text, encoding=encoding).new == 3
    assert read_ledger(office, False).statuses("one-to-one") == WANTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("A9999999,B0000004,match", 'Line 5 has "A9999999" as id_a'),
        ("B0000004,A0000004,match", "wrong way round"),
        ("A0000004,,match", "Line 5 has no id_b"),
        ("A0000004,B0000004,probably", 'Line 5 has the label "probably"'),
        ("A0000004,B0000004,-1", 'Line 5 has the label "-1"'),
        ("A0000001,B0000001,nonmatch", "Lines 2 and 5"),
    ],
)
def test_one_wrong_line_is_named_and_nothing_is_imported(office, line, cause):
    with pytest.raises(PairdeskError, match=cause):
        bring_in(office, CLEAN + line)
    assert not read_ledger(office, False).events


def test_importing_again_corrects_and_another_person_disputes(office):
    bring_in(office, CLEAN)
    again = bring_in(office, CLEAN.replace("unsure", "match"))
    assert (again.new, again.unchanged, again.unresolved) == (1, 2, 0)
    assert bring_in(office, CLEAN.replace("nonmatch", "match"), "other").unresolved == 2
    assert bring_in(office, CLEAN.replace("unsure", "nonmatch"), "lead", known=True).unresolved == 0
    assert bring_in(office, CLEAN.replace("unsure", "match"), "late").overruled == 1


def test_an_id_that_lost_its_zeros_is_taken_only_if_one_record_fits(tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n007,Al\n08,Bo\n008,Cy\n010,Di\n")
    records, rows = read_records(tmp_path / "a.csv", Source(id_column="id")), (np.array([0]), np.array([1]))
    folder = link_scored(
        records, None, Spec(SPEC_VERSION), tmp_path / "project", rows, np.ones(1)
    ).project.folder
    bring_in(folder, "id_a,id_b,label\n7,10.0,Match.\n")
    assert read_ledger(folder, True).statuses("many-to-many") == {("007", "010"): "match"}
    with pytest.raises(PairdeskError, match='has "8" as id_b'):
        bring_in(folder, "id_a,id_b,label\n7,8,match\n")


def test_within_one_file_ids_come_in_either_order_but_must_differ(duplicates):
    assert bring_in(duplicates, "id_a,id_b,label\nB0000001,A0000001,yes\nA0000001,B0000001,yes\n").new == 1
    with pytest.raises(PairdeskError, match="with itself"):
        bring_in(duplicates, "id_a,id_b,label\nA0000001,A0000001,match\n")


@pytest.mark.parametrize("settled_by", [None, "known", "a nonmatch"])
def test_an_imported_match_that_displaces_a_strong_link_waits_for_a_ruling(office, settled_by):
    links = engine.results(office, trial=True).links.sort_values("weight")
    (one, partner), (rival, other) = links[["id_a", "id_b"]].to_numpy()[-2:]
    text = f"id_a,id_b,label\n{one},{other},match\n"
    text += f"{one},{partner},nonmatch\n{rival},{other},nonmatch\n" * (settled_by == "a nonmatch")
    assert bring_in(office, text, known=settled_by == "known").unresolved == (settled_by is None)
    linked = engine.results(office, trial=True).links.set_index("id_a").id_b
    assert linked[one] == (other if settled_by else partner)
