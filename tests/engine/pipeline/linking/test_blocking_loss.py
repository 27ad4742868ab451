import dataclasses
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from msgspec.structs import replace

from engine.blocking.passes import candidate_pairs
from engine.compare import search
from engine.decide.blocking_loss import _recovering_key
from engine.pipeline.clerical.sampling import lost_in_blocking
from engine.pipeline.project.analysis import load_analysis, open_analysis
from engine.records.clean.standardise import standardise
from engine.records.propose.suggest import suggest_fields
from engine.records.read.files import read_records
from engine.spec.blocking import Key, Pass
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.engine.model.mixtures import comparisons_of
from tests.linked import link_files
from tests.scenarios.files import make_files, true_pairs, write_files
from tests.scenarios.hazards.recording import Movers
from tests.scenarios.scenario import Scenario

COLUMNS = ("given", "surname", "birth_date", "street", "postcode")


@cache
def with_movers(records_b):
    """Two tables, their proposed fields and their true pairs."""
    files = make_files(Scenario(records=1000, records_b=records_b, fields=COLUMNS, hazards=(Movers(0.3),)))
    with TemporaryDirectory() as folder:
        write_files(files, Path(folder))
        a = read_records(Path(folder, "a.csv"), Source(id_column="id"))
        b = records_b and read_records(Path(folder, "b.csv"), Source(id_column="id"))
    return a, b, suggest_fields(a, b).settled_fields(), np.array(true_pairs(files)).T


def linked(folder, *blocked_on, records_b=900):
    """The analysis, and how many matches passes on these kinds of field truly lose."""
    a, b, fields, truth = with_movers(records_b)
    named = {field.kind: field.name for field in fields}
    passes = tuple(Pass((Key(named[kind]),) if kind else ()) for kind in blocked_on)
    analysis = link_files(a, b, Spec(SPEC_VERSION, fields, passes), folder / "project")
    blocks = candidate_pairs(standardise(a, b, fields), passes).passes
    found = np.any([one.holds(*truth) for one in blocks], axis=0)
    return analysis, np.sum(~found)


@pytest.mark.parametrize("records_b", [900, None])
@pytest.mark.parametrize("blocked_on", [("street", "postcode"), ("given-name",)])
def test_a_large_loss_is_estimated_closely_and_warned_of(tmp_path, blocked_on, records_b):
    analysis, truly_lost = linked(tmp_path, *blocked_on, records_b=records_b)
    assert lost_in_blocking(analysis).lost == pytest.approx(truly_lost, rel=0.2)
    assert any("lost in blocking" in warning for warning in open_analysis(tmp_path / "project").warnings)


@pytest.mark.parametrize("records_b", [900, None])
def test_a_sample_is_scaled_to_the_files(tmp_path, monkeypatch, records_b):
    monkeypatch.setattr(search, "SAMPLED_RECORDS", 400)
    analysis, truly_lost = linked(tmp_path, "postcode", records_b=records_b)
    assert lost_in_blocking(analysis).lost == pytest.approx(truly_lost, rel=0.25)


def test_good_passes_raise_no_warning_but_only_every_pair_proves_no_loss(tmp_path):
    analysis, truly_lost = linked(tmp_path, "given-name", "surname", "date", "street")
    loss = lost_in_blocking(analysis)
    assert truly_lost <= 1
    assert 0.5 <= loss.lost < 2
    assert not loss.warnings
    assert lost_in_blocking(linked(tmp_path, "")[0]).lost == 0


def test_a_project_saved_with_no_search_says_that_the_loss_is_unknown(tmp_path):
    analysis, _ = linked(tmp_path, "postcode", "street")
    loss = lost_in_blocking(load_analysis(analysis.project, replace(analysis.state, blocking_loss=None)))
    assert loss.lost is None
    assert "unknown" in loss.assumption


def test_a_search_that_misses_the_known_matches_says_that_the_loss_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "_LONGEST_LOOKUP", 0)
    assert lost_in_blocking(linked(tmp_path, "postcode")[0]).lost is None


@pytest.mark.parametrize(("most", "key"), [(0.1, ["street"]), (0.01, ["street", "sex"]), (1e-4, [])])
def test_the_pass_that_is_advised_is_one_that_can_be_afforded(most, key):
    """The lost matches agree on a street that 1.5% of pairs share, on sex, and on nothing else."""
    pairs = comparisons_of(np.array([[1, 1, 2, 1, 1, 2]] * 10))
    chance = {"sex": 0.5, "street": 0.015}
    fields = tuple(replace(one, u=(0.0, 0.9, chance.get(one.name, 0.001))) for one in pairs.fields)
    assert _recovering_key(dataclasses.replace(pairs, fields=fields), np.ones(10), most) == key
