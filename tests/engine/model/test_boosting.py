import subprocess
import sys

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit

from engine.compare.labels import Labels
from engine.compare.pair_list import imported_scores
from engine.compare.similarities import KnownSimilarities, RecordValues
from engine.errors import PairdeskError
from engine.model.calibration.fine_features import PARTNERS, RIVALS, PairFeatures
from engine.model.families import family_of
from engine.model.family import ModelInput
from engine.model.fit import Fit
from engine.model.train import train
from engine.model.waterfall import waterfall
from engine.records.table import RecordTable
from engine.spec.fields import Field, Recipe
from engine.spec.files import Source
from engine.spec.model import ModelSpec

SIZE = 4_000
ROWS = np.arange(SIZE)


def table(**columns):
    cells = pa.table({name: [str(value) for value in values] for name, values in columns.items()})
    return RecordTable("made.csv", pa.chunked_array([list(map(str, range(len(cells))))]), cells, Source(), "")


class World:
    """Imported scores that overlook `effect`: the log-odds gained where the second file's year is later."""

    def __init__(self, effect, seed=0):
        self.rng = rng = np.random.default_rng(seed)
        score, gap = rng.normal(0, 2, SIZE), rng.choice([-2, -1, 1, 2], SIZE)
        self.chance = expit(score + effect * np.sign(gap))
        self.is_match = rng.random(SIZE) < self.chance
        self.pairs = imported_scores(ROWS, ROWS, score, SIZE, SIZE)
        a, b = (table(year=1950 + shift, size=rng.integers(1, 9, SIZE)) for shift in (0 * gap, gap))
        fields = tuple(Field(name, "number", "number", Recipe((name,))) for name in ("year", "size"))
        self.values = RecordValues(a, b, fields)

    def learn(self, count, wrong=0.0, label_weight=None):
        some = ROWS[:count]
        verdicts = self.is_match[some] ^ (self.rng.random(count) < wrong)
        labels = Labels(some, some, some, verdicts, np.ones(count))
        return train(
            self.pairs, labels, ModelSpec(label_weight=label_weight), "many-to-many", values=self.values
        )

    def error(self, probability):
        return np.abs(probability - self.chance).mean()


@pytest.mark.parametrize("wrong", [0.0, 0.03])
def test_labels_teach_what_the_score_overlooks_and_the_waterfall_names_it(wrong):
    world = World(effect=2)
    fit, scores = world.learn(500, wrong)
    assert world.error(scores.probability) < world.error(expit(world.pairs.log_odds)) / 2
    for pair in np.argsort(np.abs(world.pairs.log_odds))[:5]:
        steps = waterfall(world.pairs, fit, scores, pair, world.values)
        assert sum(step.weight for step in steps) == pytest.approx(scores.weight[pair], abs=1e-4)
        assert max(steps, key=lambda step: abs(step.weight)).name == "year, learned"


@pytest.mark.parametrize(("count", "wrong"), [(20, 0.0), (20, 0.03), (300, 0.03)])
def test_few_or_wrong_labels_do_no_harm_to_a_right_score(count, wrong):
    worlds = [World(effect=0, seed=seed) for seed in range(4)]
    assert np.mean([world.error(world.learn(count, wrong)[1].probability) for world in worlds]) < 0.02


def test_at_lambda_0_nothing_is_learned_and_more_learns_more():
    world = World(effect=2)
    errors = [world.error(world.learn(500, label_weight=weight)[1].probability) for weight in (0, 0.05, 0.25)]
    assert errors[0] == pytest.approx(world.error(expit(world.pairs.log_odds)))
    assert errors[0] > errors[1] > errors[2]


def test_saved_trees_are_repeatable_text_and_need_the_same_fields():
    world = World(effect=2)
    fit, scores = world.learn(300, label_weight=0.5)
    assert fit.trees.startswith("tree\n") and fit.trees == world.learn(300, label_weight=0.5)[0].trees
    saved = msgspec.json.decode(msgspec.json.encode(fit), type=Fit)
    again = family_of(saved).score(saved, ModelInput(world.pairs, "many-to-many", values=world.values))
    assert np.array_equal(again.weight, scores.weight)
    with pytest.raises(PairdeskError, match="other fields"):
        family_of(saved).score(saved, ModelInput(world.pairs, "many-to-many"))


def test_labels_on_pairs_that_all_look_alike_give_them_one_chance():
    pairs = imported_scores(*np.divmod(ROWS, 50), np.zeros(SIZE), 80, 50)
    labels = Labels(*np.divmod(ROWS[:99], 50), ROWS[:99], ROWS[:99] % 3 > 0, np.ones(99))
    _, scores = train(pairs, labels, ModelSpec(label_weight=1), "many-to-many")
    assert scores.probability == pytest.approx(2 / 3, abs=0.02)


def columns_of(pairs, evidence):
    names, values = PairFeatures(pairs, pairs.log_odds, None, None).of(np.arange(len(pairs)))
    return values[:, np.array(names) == evidence]


def test_leads_over_rivals_are_those_found_by_brute_force():
    rng = np.random.default_rng(0)
    a, b = np.divmod(rng.choice(144, 40, replace=False), 12)
    pairs = imported_scores(a, b, rng.integers(-3, 3, 40), 12, 12)
    for pair, (_, *leads) in enumerate(columns_of(pairs, RIVALS)):
        for side, lead in zip((pairs.a, pairs.b), leads, strict=True):
            others = pairs.log_odds[(side == side[pair]) & (np.arange(40) != pair)]
            assert lead == min(pairs.log_odds[pair] - others.max(initial=-np.inf), 15)


def test_shared_partners_leave_out_the_pair_itself():
    a, b = np.array([0, 0, 1, 1]), np.array([1, 2, 2, 3])
    pairs = imported_scores(a, b, np.array([0.0, 20, 20, 20]), 4, None)
    assert columns_of(pairs, PARTNERS)[0, :3] == pytest.approx([1, 1, 2])


def test_without_fields_the_shared_columns_are_compared_as_text():
    values = RecordValues(table(name=["Anna", ""], own=[1, 2]), table(name=["ANNE"]), ())
    names, measures = zip(*values.similarities(np.array([0, 1]), np.array([0, 0])), strict=True)
    assert set(names) == {"name"} and np.isnan(measures)[:, 1].all()
    assert np.array(measures)[:, 0] == pytest.approx([0.8833, 1, 75, 4], abs=1e-3)


def test_the_library_is_not_loaded_until_labels_need_it():
    code = "import sys, engine.pipeline.linking.run; sys.exit('lightgbm' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("room", [3, 100])
def test_similarities_that_are_kept_equal_new_ones_and_are_found_once(room, monkeypatch):
    names = table(name=["ANN", "ANNE", "", "BOB", "ROB"])
    values, (a, b) = RecordValues(names, names, ()), np.triu_indices(5, 1)
    expected = np.array([column for _, column in values.similarities(a, b)])
    monkeypatch.setattr("engine.compare.similarities._MOST_KEPT", room)
    asked, measure = [], RecordValues.similarities
    monkeypatch.setattr(RecordValues, "similarities", lambda *all: asked.extend(all[1]) or measure(*all))
    known = KnownSimilarities(values, imported_scores(a, b, np.zeros(10), 5, None))
    for some in ([], [7, 2], [2, 9, 0, 7], range(10), [4]):
        found = [column for _, column in known.of(np.array(some, int))]
        assert np.array_equal(found, expected[:, some], equal_nan=True)
    assert (len(asked) == 10) == (room > 10)
