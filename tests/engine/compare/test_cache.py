import numpy as np
import pytest

from engine.compare.candidates import compare
from engine.compare.comparer import RecordComparer
from engine.errors import Cancelled
from engine.spec.blocking import Pass
from engine.store.level_cache import FolderLevelCache
from tests.engine.compare.encoding import encode, field

EVERY_PAIR = [Pass(())]


def numbers(cuts=(), first="7"):
    values = np.random.default_rng(0).integers(500, size=(4, 601)).astype(str).tolist()
    values[0][0] = first
    return encode((field("x", "number"), *values[:2]), (field("y", "number", cuts=cuts), *values[2:]))


@pytest.fixture
def compared(monkeypatch):
    """The names of the fields whose candidates are compared."""
    names, levels = set(), RecordComparer.levels

    def watched(comparer, a, b, skip):
        found = levels(comparer, a, b, skip)
        names.update(comparer.fields[at].encoded.field.name for at in found)
        return found

    monkeypatch.setattr(RecordComparer, "levels", watched)
    return names


@pytest.mark.parametrize(
    ("changed", "again"), [({}, set()), ({"cuts": (3,)}, {"y"}), ({"first": "8"}, {"x"})]
)
def test_only_a_changed_field_is_compared_again(tmp_path, compared, changed, again):
    cache = FolderLevelCache(tmp_path)
    compare(numbers(), EVERY_PAIR, cache=cache)
    compared.clear()
    reused = compare(numbers(**changed), EVERY_PAIR, keep_all=True, cache=cache)
    assert compared == again
    afresh = compare(numbers(**changed), EVERY_PAIR, keep_all=True)
    assert np.array_equal(reused.patterns[reused.pattern], afresh.patterns[afresh.pattern])
    assert len(list(cache.folder.iterdir())) == 2


def test_a_damaged_cache_is_made_again(tmp_path, compared):
    cache = FolderLevelCache(tmp_path)
    before = compare(numbers(), EVERY_PAIR, cache=cache)
    cut_short, garbled = cache.folder.iterdir()
    cut_short.write_bytes(cut_short.read_bytes()[:100])
    garbled.write_bytes(garbled.read_bytes()[:100] + b"garbled" + garbled.read_bytes()[107:])
    compared.clear()
    assert compare(numbers(), EVERY_PAIR, cache=cache).counts.tolist() == before.counts.tolist()
    assert compared == {"x", "y"}


def test_a_cancelled_run_leaves_nothing(tmp_path):
    def cancel(stage, done):
        if stage == "Comparing pairs" and done:
            raise Cancelled

    with pytest.raises(Cancelled):
        compare(numbers(), EVERY_PAIR, cache=FolderLevelCache(tmp_path), progress=cancel)
    assert not list((tmp_path / "cache").iterdir())
