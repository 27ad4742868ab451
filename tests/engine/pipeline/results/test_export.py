from collections import Counter

import msgspec
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from engine.decide.linkage import Cutoffs
from engine.decide.rules import Rule
from engine.errors import Cancelled, PairdeskError
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.export import ExportOptions, export
from engine.review.ids import pair_ids
from tests.engine.exported import HOSTILE, RECORDS, contents, pairs, rows, run, summary


def test_every_record_is_linked_once_or_listed_as_unlinked(two_files, census, tmp_path):
    out = tmp_path / "out"
    said = run("export", two_files.project.folder, "--out", out, "--lower", -5, "--upper", 12)
    links, review, figures = rows(out / "links.csv"), rows(out / "review.csv"), summary(out)
    assert list(links[0]) == list(review[0]) == ["id_a", "id_b", "weight", "probability", "decided_by"]
    assert all(float(row["weight"]) > 12 for row in links)
    assert all(float(row["weight"]) >= -5 for row in review)
    assert f"Pairs still undecided: {len(review)}." in said
    for side, file in zip("ab", figures["files"], strict=True):
        unlinked = rows(out / f"unlinked_{side}.csv")
        ids = [row[f"id_{side}"] for row in links] + [row["id"] for row in unlinked]
        assert sorted(ids) == sorted(row["id"] for row in rows(census / f"{side}.csv"))
        waiting = Counter(row[f"id_{side}"] for row in review)
        assert all(int(row["undecided_pairs"]) == waiting[row["id"]] for row in unlinked)
        assert (file["records"], file["unlinked"]) == (RECORDS, len(unlinked))
    assert (figures["links"], figures["undecided"]) == (len(links), len(review))
    false = sum(1 - float(row["probability"]) for row in links)
    assert figures["expected_false_match_rate"] == pytest.approx(false / len(links), abs=1e-5)


def test_a_false_match_rate_is_reached_but_not_passed(two_files, tmp_path):
    for name, rate in (("strict", 0.001), ("loose", 0.02)):
        export(two_files, tmp_path / name, ExportOptions(Rule(false_match_rate=rate)))
        figures = summary(tmp_path / name)
        assert rate - 2 / figures["links"] < figures["expected_false_match_rate"] <= rate
    assert pairs(tmp_path / "strict" / "links.csv") < pairs(tmp_path / "loose" / "links.csv")


@pytest.mark.parametrize("rule", ["cutoffs", "f-score", "sadinle", "augmented", "count"])
def test_labels_bind_under_every_rule(two_files, census, tmp_path, rule):
    truth, comparisons = pairs(census / "truth.csv"), two_files.comparisons
    compared = pair_ids(two_files.a, two_files.b, comparisons.a, comparisons.b)
    surest = compared[two_files.scores.weight.argmax()]
    never_compared = next(
        (a, b)
        for a, _ in sorted(truth)
        for _, b in sorted(truth)
        if (a, b) not in {*compared} and a != surest[0]
    )
    record_labels(two_files.project.folder, "simulated", [(*surest, "nonmatch"), (*never_compared, "match")])
    export(with_latest_labels(two_files), tmp_path / "out", ExportOptions(Rule(rule)))
    links = {(row["id_a"], row["id_b"]): row for row in rows(tmp_path / "out" / "links.csv")}
    assert surest not in links.keys() | pairs(tmp_path / "out" / "review.csv")
    labelled = links.pop(never_compared)
    assert (labelled["weight"], float(labelled["probability"]), labelled["decided_by"]) == ("", 1, "label")
    assert {row["decided_by"] for row in links.values()} == {rule}
    assert all(len({pair[side] for pair in (*links, never_compared)}) == len(links) + 1 for side in (0, 1))
    assert 2 * len(truth & links.keys()) / (len(truth) + len(links)) > 0.9


def test_source_columns_stay_text_in_every_format(two_files, census, tmp_path):
    typed = {row["id"]: row[HOSTILE] for row in rows(census / "a.csv")}

    def exported(kind, *flags):
        folder = tmp_path / f"{kind}{len(flags)}"
        run(
            "export",
            two_files.project.folder,
            "--out",
            folder,
            "--format",
            kind,
            "--column-a",
            HOSTILE,
            *flags,
        )
        return folder / f"links.{kind}"

    header, *cells = CalamineWorkbook.from_path(exported("xlsx")).get_sheet_by_index(0).to_python()
    for table in (
        rows(exported("csv", "--exact-text")),
        parquet.read_table(exported("parquet")).to_pylist(),
        [dict(zip(header, row, strict=True)) for row in cells],
    ):
        assert len(table) > RECORDS / 2
        assert all(row[f"a_{HOSTILE}"] == typed[row["id_a"]] for row in table)
    assert {row[f"a_{HOSTILE}"] for row in rows(exported("csv"))} == {"'=1+1", "<i>north</i>", "007"}


def test_deduplication_gives_every_record_its_entity(one_file, census, tmp_path):
    out = tmp_path / "out"
    run("export", one_file.project.folder, "--out", out, "--rule", "f-score", "--all-columns")
    clusters, source = rows(out / "clusters.csv"), rows(census / "one.csv")
    assert list(clusters[0])[:2] == ["id", "entity"]
    assert [(row["id"], row["a_last_name"]) for row in clusters] == [
        (row["id"], row["last_name"]) for row in source
    ]
    entity = {row["id"]: row["entity"] for row in clusters}
    truth, sizes = pairs(census / "truth.csv"), Counter(entity.values())
    assert sum(entity[a] == entity[b] for a, b in truth) > 0.7 * len(truth)
    assert {row["id"] for row in rows(out / "unlinked_a.csv")} == {
        one for one in entity if sizes[entity[one]] == 1
    }
    assert summary(out)["entities"] == len(sizes)
    assert not (out / "unlinked_b.csv").exists()


def test_an_earlier_export_is_replaced_only_when_asked_and_then_whole(two_files, tmp_path):
    project, out = two_files.project.folder, tmp_path / "out"
    run("export", project, "--out", out)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    with pytest.raises(PairdeskError, match=r"already holds links\.csv.*--overwrite"):
        run("export", project, "--out", out, "--rule", "f-score")

    def cancel(stage, done):
        if "unlinked_b" in stage:
            raise Cancelled

    with pytest.raises(Cancelled):
        export(two_files, out, ExportOptions(Rule("f-score"), overwrite=True), cancel)
    assert contents(out) == before
    run("export", project, "--out", out, "--overwrite")
    assert contents(out) == before
    run("export", project, "--out", out, "--overwrite", "--format", "parquet")
    assert {path.suffix for path in out.iterdir()} == {".parquet", ".json", ".txt"}


@pytest.mark.parametrize("moves", [1, 4, 5, 7, 9])
def test_a_file_that_cannot_be_moved_leaves_the_earlier_export(two_files, tmp_path, monkeypatch, moves):
    out, replace, done = tmp_path / "out", type(tmp_path).replace, []
    export(two_files, out)
    before = contents(out)

    def locked(source, target):
        if out in (source.parent, target.parent):
            done.append(source)
            if done[moves:] and source == done[moves]:  # however often it is tried
                raise PermissionError(13, "Permission denied")
        return replace(source, target)

    monkeypatch.setattr(type(tmp_path), "replace", locked)
    monkeypatch.setattr("engine.store.disk.SECONDS_OF_PATIENCE", 0.05)
    with pytest.raises(PairdeskError, match="open in another program"):
        export(two_files, out, ExportOptions(Rule("f-score"), overwrite=True))
    assert contents(out) == before


def test_no_links_is_a_result(two_files, tmp_path):
    export(set_cutoffs(two_files, Cutoffs(500, 500)), tmp_path / "out", ExportOptions(report=True))
    assert (tmp_path / "out" / "links.csv").read_text().count("\n") == 1
    figures = summary(tmp_path / "out")
    assert (figures["links"], figures["expected_false_match_rate"]) == (0, 0)
    assert figures["expected_missed_match_rate"] == 1
    assert figures["cutoffs"] == msgspec.to_builtins(Cutoffs(500, 500))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--column-b", "height"], 'b.csv has no column "height"'),
        (["--false-match-rate", 5], "0.01 for 1%"),
        (["--false-match-rate", "nan"], "0.01 for 1%"),
        (["--false-match-rate", 0.01, "--upper", 3], "not by both"),
        (["--lower", 4, "--upper", 3], "cannot be above"),
        (["--upper", "inf"], "must be a number"),
        (["--beta", 2], "goes with --rule f-score"),
        (["--rule", "augmented", "--k", 0], "at least 1"),
        (["--rule", "sadinle", "--reject-loss", -1], "above 0"),
        (["--group-a", "last_name"], "could identify people"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(two_files, tmp_path, flags, message):
    with pytest.raises(PairdeskError, match=message):
        run("export", two_files.project.folder, "--out", tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()
