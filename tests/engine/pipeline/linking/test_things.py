"""Companies, products and papers, linked with no spec."""

from random import Random

import pytest

from engine.decide.rules import Rule
from engine.pipeline.linking import passes
from engine.pipeline.results.decision import decide
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.spec.files import Source
from engine.spec.options import spec_with_options
from tests.benchmarks.scenarios import judge, link_scenario
from tests.linked import link_files
from tests.scenarios.files import make_files, write_files
from tests.scenarios.noise import misspell
from tests.scenarios.scenario import Scenario


def trial(folder, subject, fields, **settings):
    analysis, files = link_scenario(Scenario(subject=subject, fields=fields, **settings), folder)
    return analysis, judge(analysis, files, folder)


@pytest.mark.parametrize(
    ("subject", "fields", "kinds"),
    [
        ("companies", ("company",), ["organisation"]),
        ("products", ("description", "product"), ["title", "description"]),
        ("papers", ("title", "authors"), ["title", "title"]),
    ],
)
def test_text_is_recognised_without_its_heading(tmp_path, subject, fields, kinds):
    write_files(
        make_files(Scenario(0, 200, 200, fields=fields, headings="cryptic", subject=subject)), tmp_path
    )
    tables = (read_records(tmp_path / name, Source(id_column="id")) for name in ("a.csv", "b.csv"))
    proposed = suggest_fields(*tables).fields
    assert [(one.kind, one.comparator, one.b) for one in proposed] == [
        (kind, "numbered-words" if kind == "organisation" else "rare-words", None) for kind in kinds
    ]


def test_a_nearest_pass_is_proposed_and_keeps_the_matches(tmp_path, monkeypatch):
    monkeypatch.setattr(passes, "_LEAST_BUDGET", 1)
    analysis, found = trial(tmp_path, "companies", ("company", "address", "postcode", "phone"))
    assert analysis.spec.passes[0].is_listed and analysis.comparisons.found_by.size < 25_000
    assert found.not_candidates <= 1 and found.f1 > 0.97


def test_papers_of_one_team_are_kept_apart(tmp_path):
    _, found = trial(tmp_path, "papers", ("title", "authors"), records=400, records_b=None)
    assert found.f1 > 0.93 and found.at_default.rate < 0.05


def test_products_that_all_have_a_match_are_linked_with_no_warning(tmp_path):
    _, found = trial(tmp_path, "products", ("product", "price"), overlap=1.0, noise=0.5)
    assert found.f1 > 0.95 and not found.warnings


def test_one_company_with_a_third_of_the_records_is_one_entity_and_the_assumption_is_told(tmp_path):
    rng, giant = Random(0), "Royal Velmora Electronics"
    others = make_files(Scenario(records=400, records_b=None, fields=("company",), subject="companies"))[0]
    names = [giant if at % 5 else misspell(giant, rng) for at in range(200)] + others.columns["company"]
    (tmp_path / "a.csv").write_text(
        "\n".join(["id,name", *(f"r{at},{name}" for at, name in enumerate(names))])
    )
    analysis = link_files(
        tmp_path / "a.csv", None, spec_with_options(None, id_column="id"), tmp_path / "project"
    )
    entity = decide(analysis, Rule()).clusters.entity
    assert (entity[:200] == entity[1]).sum() >= 185 and not (entity[200:] == entity[1]).any()
    assert any("one thing or two of a range" in warning for warning in analysis.warnings)


def test_papers_of_a_series_are_not_claimed_to_be_one_where_nothing_shows_it(tmp_path):
    _, found = trial(
        tmp_path,
        "papers",
        ("title", "authors"),
        seed=35,
        records=233,
        records_b=None,
        overlap=0.02,
        noise=0.3,
    )
    assert found.true and found.at_claim.false == 0 and found.lost == 0
