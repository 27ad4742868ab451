import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest

from engine.bayes.posterior import SamplerSettings
from engine.decide.rules import Rule
from engine.pipeline.results.decision import decide_with
from engine.pipeline.results.population import run_sampler
from engine.review.ids import pair_ids
from engine.simulation.census import simulate
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_files

COPIES = 12


@pytest.fixture(scope="module")
def shuffles(tmp_path_factory):
    """One pair of files in two orders. Some matched records of the second have an exact copy."""
    made = simulate(200, 1)
    originals = made.truth["id_b"].to_pylist()[:COPIES]
    copies = made.b.take([made.b["id"].to_pylist().index(one) for one in originals])
    copies = copies.set_column(0, "id", pa.array([f"{one} copy" for one in originals], made.b["id"].type))
    spec, analyses = Spec(SPEC_VERSION, a=Source(id_column="id"), b=Source(id_column="id")), []
    for seed in (1, 2):
        folder, random = tmp_path_factory.mktemp("shuffled"), np.random.default_rng(seed)
        for name, table in (("a", made.a), ("b", pa.concat_tables([made.b, copies]))):
            pyarrow.csv.write_csv(table.take(random.permutation(len(table))), folder / f"{name}.csv")
        analyses.append(link_files(folder / "a.csv", folder / "b.csv", spec, folder / "project"))
    return analyses, {*originals, *copies["id"].to_pylist()}


def ids(analysis, pairs):
    return set(pair_ids(analysis.a, analysis.b, pairs.a, pairs.b))


def test_shuffling_both_files_changes_no_f_score_link(shuffles):
    analyses, copied = shuffles
    linkages = {one: decide_with(one, Rule("f-score"), None).linkage for one in analyses}
    first, second = ((ids(one, got.links), ids(one, got.undecided)) for one, got in linkages.items())
    assert first == second
    links, undecided = first
    assert len(links) > 100
    assert not copied & {b for _, b in links}
    assert len(copied & {b for _, b in undecided}) > COPIES


def test_the_noise_of_the_draws_does_not_choose_between_copies(shuffles):
    (analysis, _), copied = shuffles
    draws = run_sampler(analysis, SamplerSettings(chains=2, sweeps=200))
    for name in ("f-score", "sadinle", "augmented"):
        linkage = decide_with(analysis, Rule(name), draws).linkage
        assert not copied & {b for _, b in ids(analysis, linkage.links)}
        assert len(copied & {b for _, b in ids(analysis, linkage.undecided)}) > COPIES
        assert len(linkage.links) == draws.population.estimates[name].links > 100
