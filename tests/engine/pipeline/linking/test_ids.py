"""What records are known by, and who they still are when the files change."""

import numpy as np
import pytest

import engine
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.review.ids import pair_ids
from engine.review.layout import ReviewSettings
from engine.store.team import save_settings
from tests.engine.exported import pairs, rows, run, write_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def without(record, *names):
    return {name: cell for name, cell in record.items() if name not in names}


def numbers(project):
    found = engine.results(project).entities
    return dict(zip(found["id"], found["entity"], strict=True))


@pytest.mark.parametrize(
    ("headings", "more"), [(("person_id", "MRN"), ()), (("Akte", "x"), ("--duplicates", "a"))]
)
def test_an_id_is_recognised_by_its_values_and_joins_back(census, tmp_path, headings, more):
    own, files = {}, []
    for name, heading in zip(("a.csv", "b.csv"), headings, strict=True):
        records = rows(census / name)
        own |= {row["id"]: str(at + at // 50 + 2) for at, row in enumerate(records)}
        files.append(
            write_rows(tmp_path / name, [{heading: own[row["id"]]} | without(row, "id") for row in records])
        )
    said = run("link", *files, *more, "--project", tmp_path / "p")
    assert all(f'"{heading}"' in said for heading in headings) and "row number" not in said
    links = engine.results(tmp_path / "p").links
    found = set(zip(links["id_a"], links["id_b"], strict=True))
    truth = {(own[a], own[b]) for a, b in pairs(census / "truth.csv")}
    assert len(found & truth) > 0.95 * len(found) > 300


def test_evidence_and_personal_numbers_are_no_id_and_a_row_number_passes_for_none(census, tmp_path):
    partner = {b: a for a, b in pairs(census / "truth.csv")}
    rng, shared, files = np.random.default_rng(0), {}, []
    for name in ("a.csv", "b.csv"):
        records = [
            without(row, "id")
            | {"member_no": shared.setdefault(partner.get(row["id"], row["id"]), f"K{rng.integers(10**9)}")}
            | {"ssn" if name == "a.csv" else "cost": rng.integers(10**8, 10**9)}
            for row in rows(census / name)
        ]
        files.append(write_rows(tmp_path / name, records))
    said = run("link", *files, "--project", tmp_path / "p")
    assert said.count("known by row number") == 2 and "member_no" in said
    assert engine.results(tmp_path / "p").links["id_a"].str.fullmatch(r"row-\d+").all()
    labels = write_rows(tmp_path / "labels.csv", [{"id_a": 1, "id_b": 2, "label": "match"}])
    with pytest.raises(PairdeskError, match="go by row, as row-1"):
        engine.import_labels(tmp_path / "p", labels, reviewer="simulated")


PEOPLE = {
    "mark": ("MARK", "SMITH", "M", "61", "17", "ORCHARD LANE"),
    "daniel": ("DANIEL", "OKONKWO", "M", "12", "204", "FOUNDRY ROAD"),
    "bob": ("BOB", "VANTERPOOL", "M", "48", "9", "HERON WALK"),
    "mover": ("INGRID", "HALVORSEN", "F", "33", "71", "SALT STREET"),
    "father": ("OMAR", "DIAZ", "M", "70", "2", "FIR ROAD"),
}
LATER = {
    "mark": ("MARY", "SMITH", "F", "31", "880", "CANAL STREET"),
    "daniel": ("DANIELA", "OKONKWO", "F", "12", "204", "FOUNDRY ROAD"),
    "bob": ("ROBERT", "VANTERPOOL", "M", "48", "9", "HERON WALK"),
    "mover": ("INGRID", "HALVORSEN", "F", "33", "5", "KILN ROAD"),
    "father": ("OMAR", "DIAZ", "M", "39", "2", "FIR ROAD"),
}


@pytest.mark.parametrize("way", ["link", "add"])
def test_the_model_says_who_is_still_the_same_person_and_the_doubtful_are_asked_about(census, tmp_path, way):
    first, folder = rows(census / "a.csv"), tmp_path / "p"
    columns = "first_name", "last_name", "sex", "age", "house_number", "street_name"

    def file(people, others):
        own = [first[0] | {"id": id} | dict(zip(columns, cells, strict=True)) for id, cells in people.items()]
        return write_rows(tmp_path / "a.csv", others + own)

    engine.link(file(PEOPLE, first), census / "b.csv", project=folder)
    other = rows(census / "b.csv")[0]["id"]
    record_labels(folder, "simulated", [(id, other, "nonmatch") for id in PEOPLE])
    before = numbers(folder)
    if way == "link":
        engine.link(file(LATER, first), census / "b.csv", project=folder)
    else:
        engine.add(folder, file(LATER, []), source="a")

    def kept():
        now, after = open_analysis(folder), numbers(folder)
        labelled = {a for a, _ in pair_ids(now.a, now.b, now.labels.a, now.labels.b)}
        assert labelled == {id for id in PEOPLE if after[id] == before[id]}
        return labelled

    assert kept() == {"bob", "mover"}
    assert "daniel" in set(engine.changed(folder)["id"])
    assert any("changed too much" in one for one in open_analysis(folder).warnings)
    said = run("changed", folder, "--same", "daniel", "--different", "all", "--reviewer", "Ada")
    assert "DANIEL → DANIELA" in said and "wait for an answer: 0" in said
    assert kept() == {"bob", "mover", "daniel"}
    assert not any("changed too much" in one for one in open_analysis(folder).warnings)
    engine.changed(folder, different="daniel", reviewer="Ada")
    assert kept() == {"bob", "mover"}


def test_a_sorted_and_edited_extract_with_no_id_keeps_its_numbers(census, tmp_path):
    records, rng = [without(row, "id") for row in rows(census / "a.csv")], np.random.default_rng(1)
    engine.link(write_rows(tmp_path / "a.csv", records), census / "b.csv", project=tmp_path / "p")
    before, order = numbers(tmp_path / "p"), rng.permutation(len(records))
    for at in range(0, len(records), 10):
        records[at] |= {name: records[at - 37][name] for name in ("house_number", "street_name")}
    engine.link(
        write_rows(tmp_path / "a.csv", [records[at] for at in order]),
        census / "b.csv",
        project=tmp_path / "p",
    )
    after = numbers(tmp_path / "p")
    moved = [at for row, at in enumerate(order, 1) if after[f"row-{row}"] != before[f"row-{at + 1}"]]
    assert len(moved) <= 2


def test_a_cumulative_file_loses_no_delivered_correction(census, tmp_path):
    first, second, folder = rows(census / "a.csv"), rows(census / "b.csv"), tmp_path / "p"
    engine.link(census / "a.csv", write_rows(tmp_path / "b.csv", second[:400]), project=folder)
    fixes = [row | {"street_name": "NEW ROAD"} for row in (first[0], second[0], second[1])]
    engine.add(folder, write_rows(tmp_path / "fix-a.csv", fixes[:1]), source="a")
    engine.add(folder, write_rows(tmp_path / "fix-b.csv", fixes[1:] + second[400:500]), source="b")
    newer = [second[0], second[1] | {"street_name": "NEWER ROAD"}, *second[2:]]
    for month, size in (("march", 550), ("april", 600)):
        said = run(
            "link", census / "a.csv", write_rows(tmp_path / f"{month}.csv", newer[:size]), "--project", folder
        )
        now = open_analysis(folder)
        assert now.a.columns["street_name"][0].as_py() == "NEW ROAD" and len(now.b) == size
        assert now.b.columns["street_name"][:2].to_pylist() == ["NEW ROAD", "NEWER ROAD"]
        assert "Kept 1 delivered correction" in said
        assert ("lack 1 delivered record, or hold other values" in said) == (month == "march")


def test_short_numbers_in_no_order_are_the_id_of_one_file_unless_hidden_from_clerks(census, tmp_path):
    records = [without(row, "house_number") for row in rows(census / "a.csv")[:300]]
    ids = np.random.default_rng(0).permutation(2 * len(records))
    file = write_rows(
        tmp_path / "a.csv",
        [{"PATID": id} | without(row, "id") for id, row in zip(ids, records, strict=False)],
    )
    assert 'known by "PATID"' in run("link", file, "--project", tmp_path / "p")
    assert "known by row number" in run("link", file, "--id", "", "--project", tmp_path / "q")
    save_settings(tmp_path / "q", ReviewSettings(hidden=((0, "patid"),)))
    assert "known by row number" in run("link", file, "--fresh", "--project", tmp_path / "q")
