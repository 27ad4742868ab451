import base64
import hashlib
import html
import re

import msgspec

from engine.bayes.posterior import SamplerSettings
from engine.decide.rules import Rule
from engine.pipeline.linking.fitting import refit
from engine.pipeline.linking.import_pairs import import_pairs
from engine.pipeline.linking.link import link_files
from engine.pipeline.project.analysis import with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.population import run_sampler
from engine.pipeline.results.report import group_columns, save_report
from engine.records.read.scored_pairs import PairColumns, read_pair_table
from engine.spec.model import ModelSpec
from tests.engine.exported import HOSTILE, SPEC, pairs, rows, run, summary
from tests.simulated_clerk import label_a_sample

PICTURE = re.compile(r"data:image/svg\+xml;base64,([^\"]+)")


def report_of(analysis, tmp_path, rule="cutoffs"):
    save_report(analysis, tmp_path / "report.html", Rule(rule))
    return (tmp_path / "report.html").read_text(encoding="utf-8")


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
    assert re.findall(r'href="#(\w+)"', report) == re.findall(r'<h2 id="(\w+)"', report)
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
    assert re.search(r"1,200 records form \d+ entities", report)


def test_another_tools_scores_are_reported(census, tmp_path):
    lines = [f"{a},{b},0.99" for a, b in sorted(pairs(census / "truth.csv"))[:30]]
    (tmp_path / "pairs.csv").write_text("\n".join(["id_a,id_b,probability", *lines]))
    table, files = read_pair_table(tmp_path / "pairs.csv"), (census / "a.csv", census / "b.csv")
    report = report_of(
        import_pairs(table, PairColumns(), *files, SPEC, tmp_path / "given").analysis, tmp_path
    )
    assert "scored by another tool" in report
    assert "Links<b>30</b>" in report
