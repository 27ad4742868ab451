"""Every release opens what earlier ones saved. Never make these archives again: add one for each new format.

Each holds simulated files, a project with simulated labels, a disagreement, two fits, batches and posterior
draws, one batch file, and what that release exported from the project.
"""

from pathlib import Path
from zipfile import ZipFile

import pytest
from msgspec.structs import replace

from engine.pipeline.clerical.sampling import outstanding_draws
from engine.pipeline.linking.fitting import fit_history, refit, restore_fit
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.results.population import current_draws
from engine.store.team import load_batch_file
from tests.engine.exported import pairs, rows, run


@pytest.fixture(params=[1], ids="format {}".format)
def saved(request, tmp_path):
    with ZipFile(Path(__file__).with_name(f"format-{request.param}.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize("rule", ["cutoffs", "count"])
def test_it_exports_the_same_links(saved, rule):
    run("export", saved / "project", "--rule", rule, "--out", saved / "out")
    assert pairs(saved / "out" / "links.csv") == pairs(saved / "expected" / f"{rule}.csv")


def test_its_report_does_not_credit_it_with_a_later_model(saved):
    run("export", saved / "project", "--report", "--evidence", "--out", saved / "out")
    assert "An earlier release made this fit" in (saved / "out" / "report.html").read_text(encoding="utf-8")


def test_every_verdict_is_there(saved):
    run("audit", saved / "project", "--out", saved / "out")
    then, now = (rows(saved / folder / "audit_events.csv") for folder in ("expected", "out"))
    assert [{column: row[column] for column in then[0]} for row in now] == then


def test_its_fits_samples_draws_and_batches_open(saved):
    analysis = open_analysis(saved / "project")
    assert (len(analysis.labels), len(outstanding_draws(analysis))) == (18, 10)
    assert not current_draws(analysis).stale
    assert len(run("batch", "list", saved / "project").splitlines()) > 3
    assert load_batch_file(saved / "one.pairbatch").cover.clerk == "clerk"
    first = min(fit_history(analysis), key=lambda past: past.fit.label_count)
    restored = restore_fit(analysis, first.fit_id)
    assert (restored.fit.label_count, analysis.fit.label_weight) == (0, 0.9)
    assert refit(restored, replace(restored.spec.model, label_weight=0.5)).fit.label_count == 18


def test_its_spec_links_the_files_again(saved):
    files, spec = saved / "files", saved / "project" / "spec.toml"
    run("link", files / "a.csv", files / "b.csv", "--spec", spec, "--project", saved / "again")
    assert open_analysis(saved / "again").spec == open_analysis(saved / "project").spec
