import base64
import hashlib
import html
import re

import msgspec
import pytest

from engine.bayes.posterior import SamplerSettings
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.model.fit import term_title
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.linking.fitting import refit
from engine.pipeline.linking.import_pairs import import_pairs
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.population import run_sampler
from engine.pipeline.results.report import group_columns, save_report
from engine.records.read.pair_table import PairColumns, read_pair_table
from engine.spec.model import ModelSpec
from tests.engine.exported import HOSTILE, SPEC, pairs, rows, run, summary
from tests.linked import link_files
from tests.simulated_clerk import check_unlinked_records, label_a_sample

PICTURE = re.compile(r"data:image/svg\+xml;base64,([^\"]+)")


def report_of(analysis, tmp_path, rule="cutoffs"):
    save_report(analysis, tmp_path / "report.html", Rule(rule))
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def section(report, anchor):
    return report.split(f'<h2 id="{anchor}">')[1].split("<h2")[0]


def cells(part):
    """The text of each table row's cells."""
    return [
        [
            html.unescape(re.sub("<[^>]+>", "", cell))
            for cell in re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row)
        ]
        for row in re.findall(r"<tr\b.*?</tr>", part, re.DOTALL)
    ]


def number(text):
    return float(text.replace(",", "").replace("−", "-"))


def test_a_full_report_has_the_summarys_figures_and_no_personal_value(two_files, census, tmp_path):
    project, out, truth = two_files.project.folder, tmp_path / "out", pairs(census / "truth.csv")
    label_a_sample(two_files, truth, 100)
    record_labels(project, "Zebedee", [(*min(truth), "match")])
    run_sampler(refit(with_latest_labels(two_files), two_files.spec.model), SamplerSettings(sweeps=100))
    flags = "--group-a", HOSTILE, "--group-b", "sex"
    run("export", project, "--out", out, *flags)
    report, figures = (out / "report.html").read_text(encoding="utf-8"), summary(out)

    assert f"<b>{figures['links']}</b>" in report
    assert "{low:.0f} to {high:.0f}".format(**figures["population"]["overlap"]) in report
    assert f"weight {figures['random_sample']['labels']} randomly drawn labels" in report
    assert hashlib.sha256((census / "a.csv").read_bytes()).hexdigest() in report
    assert re.findall(r'href="#(\w+)"', report.split("<nav>")[1]) == re.findall(r'<h2 id="(\w+)"', report)
    assert not re.search(r'(src|href)="(?!#|data:)', report)
    assert html.escape(HOSTILE) in report
    assert "<I>" not in report

    pictures = [base64.b64decode(picture).decode() for picture in PICTURE.findall(report)]
    assert len(pictures) == 2
    everything = " ".join([PICTURE.sub("", report), (out / "summary.json").read_text("utf-8"), *pictures])
    personal = {
        row[column]
        for row in rows(census / "one.csv")
        for column in ("id", "first_name", "last_name", "street_name", "phone")
        if len(row[column]) > 3
    }
    words = f" {' '.join(re.findall(r'[A-Za-z0-9]+', everything))} "
    assert [value for value in (*personal, "Zebedee") if f" {value} " in words] == []
    assert str(tmp_path) not in everything

    run("export", project, "--out", tmp_path / "again", *flags)
    assert (tmp_path / "again" / "report.html").read_text(encoding="utf-8") == report


def test_only_harmless_columns_are_offered_as_groups(two_files):
    offered = {column for second_file, column in group_columns(two_files) if not second_file}
    assert {"age", "sex", HOSTILE} <= offered
    assert not offered & {"first_name", "last_name", "street_name", "house_number", "phone"}


def test_values_that_a_spec_quotes_stay_out(two_files, census, tmp_path):
    replace, (first, *rest) = msgspec.structs.replace, two_files.spec.fields
    quoting = replace(first, a=replace(first.a, missing=("SECRETA",), recode=(("SECRETB", "SECRETC"),)))
    spec = replace(two_files.spec, fields=(quoting, *rest), model=ModelSpec("i1"))
    report = report_of(link_files(census / "a.csv", census / "b.csv", spec, tmp_path / "quoting"), tmp_path)
    assert "values recoded: 1" in report
    assert "Model i1" in report
    assert "SECRET" not in PICTURE.sub("", report)


def test_a_deduplication_is_reported(one_file, tmp_path):
    report = report_of(one_file, tmp_path, "f-score")
    assert "Duplicates in one.csv" in report
    assert re.search(r"People<b>\d+</b>in 1,200 records", report)
    assert "Sadinle" not in report


def test_another_tools_scores_are_reported(census, tmp_path):
    lines = [f"{a},{b},0.99" for a, b in sorted(pairs(census / "truth.csv"))[:30]]
    (tmp_path / "pairs.csv").write_text("\n".join(["id_a,id_b,probability", *lines]))
    table, files = read_pair_table(tmp_path / "pairs.csv"), (census / "a.csv", census / "b.csv")
    report = report_of(
        import_pairs(table, PairColumns(), *files, SPEC, tmp_path / "given").analysis, tmp_path
    )
    assert "scored by another tool" in report
    assert "Links<b>30</b>" in report
    assert "Standardisation" not in report  # the spec's fields played no part
    blanks = {row[0]: row[1:] for row in cells(section(report, "missing"))}
    assert int(blanks["phone"][0]) == sum(not row["phone"] for row in rows(census / "a.csv"))
    assert blanks[HOSTILE][4] == "not in this file"
    with pytest.raises(PairdeskError, match="no levels or passes"):
        run("export", tmp_path / "given", "--out", tmp_path / "out", "--evidence")
    assert not (tmp_path / "out").exists()


def test_the_headline_counts_undecided_matches_as_missed(two_files, census, tmp_path):
    out, truth = tmp_path / "out", pairs(census / "truth.csv")
    upper = float(sorted(two_files.scores.weight)[-len(truth) // 2])
    run("export", two_files.project.folder, "--out", out, "--upper", upper, "--report")
    report, figures = (out / "report.html").read_text(encoding="utf-8"), summary(out)
    really_missed = len(truth - pairs(out / "links.csv")) / len(truth)
    assert really_missed > 0.45
    assert figures["expected_unlinked_match_rate"] == pytest.approx(really_missed, abs=0.03)
    assert figures["expected_missed_match_rate"] < 0.03
    headline = report.split("<nav>")[0]
    assert f"Missed matches<b>{figures['expected_unlinked_match_rate']:.2%}</b>" in headline
    assert f"({figures['expected_missed_match_rate']:.2%}) would still be missed" in headline
    assert f"<strong>{figures['expected_matches']:.0f} matches" in headline


def test_the_cover_is_the_analysts_text(two_files, tmp_path):
    flags = "--title", HOSTILE, "--author", "Linkage unit", "--date", "März 2031", "--purpose", "<script>x"
    run("export", two_files.project.folder, "--out", tmp_path / "out", *flags)
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert f"<h1>{html.escape(HOSTILE)}</h1>" in report
    assert re.findall('"typed">(.*?)<', report) == ["Linkage unit", "März 2031", "&lt;script&gt;x"]
    assert report_of(two_files, tmp_path).count("not given") == 3


def test_the_reports_tables_agree_with_the_files_and_the_links(two_files, census, tmp_path):
    out = tmp_path / "out"
    run("export", two_files.project.folder, "--out", out, "--report", "--evidence")
    report, links = (out / "report.html").read_text(encoding="utf-8"), rows(out / "links.csv")

    phone = next(row[1:] for row in cells(section(report, "missing")) if row[0] == "phone")
    for side, (blank, _, among_linked, _) in zip("ab", (phone[:4], phone[4:]), strict=True):
        without = {row["id"] for row in rows(census / f"{side}.csv") if not row["phone"]}
        assert int(blank) == len(without) > 0
        assert among_linked == f"{sum(link[f'id_{side}'] in without for link in links) / len(links):.2%}"

    means = {row[0]: number(row[2]) for row in cells(section(report, "model"))[1:]}
    assert list(means) == ["fields", *map(term_title, two_files.scores.terms)]
    mean_weight = sum(float(link["weight"]) for link in links) / len(links)
    assert sum(means.values()) == pytest.approx(mean_weight, abs=0.005 * len(means))

    fields = [cells(part) for part in section(report, "parameters").split("<tbody>")[1:]]
    assert len(fields) == len(two_files.spec.fields)
    for (name,), *levels in fields:
        assert sum(number(level[1]) for level in levels) == two_files.comparisons.counts.sum()
        matches = sum(number(level[2]) for level in levels)
        assert matches == pytest.approx(summary(out)["expected_matches"], abs=0.05 * len(levels))
        for words, _, expected, linked, *_, mark in levels:
            assert number(linked) == sum(link[f"level_{name}"] == words for link in links)
            assert mark == ("untrained" if number(expected) < 1 else "")
    assert {level[-1] for _, *levels in fields for level in levels} == {"untrained", ""}


@pytest.mark.parametrize("classes", [2, 3])
def test_the_model_is_described_by_the_parts_that_it_used(one_file, tmp_path, classes):
    model = section(report_of(refit(one_file, ModelSpec(classes=classes)), tmp_path), "model")
    assert ("twins; namesakes" in model) == ("stayers and movers" in model) == (classes == 3)
    assert "<dt>Households" not in model
    assert "shared partners" in {row[0] for row in cells(model)}


def test_a_sample_of_records_reaches_the_headline(two_files, census, tmp_path):
    out = tmp_path / "out"
    check_unlinked_records(two_files, pairs(census / "truth.csv"), 60)
    run("export", two_files.project.folder, "--out", out, "--report")
    report, sample = (out / "report.html").read_text(encoding="utf-8"), summary(out)["random_sample"]
    assert f"to {sample['unlinked_matches']['rate']['high']:.2%})." in report.split("<nav>")[0]
    assert "It does not measure the false matches" in report
    assert ["False matches", sample["withheld"]["false_matches"]] in cells(section(report, "errors"))
    assert "60 of 60 sampled records answered." in report


def test_unanswered_sample_pairs_are_counted(two_files, tmp_path):
    random = [draw for draw in draw_sample(two_files, 30) if draw.reason == "random"]
    record_labels(two_files.project.folder, "simulated", [(d.id_a, d.id_b, "unsure") for d in random[:4]])
    report = report_of(with_latest_labels(two_files), tmp_path)
    assert ["Drawn at random", str(len(random)), str(len(random) - 4)] in cells(section(report, "review"))
    assert f"still unanswered: {len(random) - 4}." in section(report, "errors")
