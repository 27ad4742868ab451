import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from engine.compare import comparators as registry
from engine.compare.candidates import compare
from engine.compare.scales import comparator_choices
from engine.records.clean.text import CLEANINGS
from engine.spec.blocking import Pass
from engine.spec.kinds import KINDS, Kind
from engine.store.level_cache import FolderLevelCache
from tests.engine.compare.encoding import encode, field

NEW_MODULE = """
import numpy as np
from engine.compare.comparator import Comparator, Level

class Gaps(Comparator):
    name, caption, method, kinds = "gaps", "Gaps", "every gap", ("number",)

    def levels(self, cuts, swapped):
        return [Level("gap", f"gap of {gap}", 2) for gap in range(30, 0, -1)]

    def kernel(self, encoded, scale):
        numbers = np.array(encoded.values.to_pylist(), int)
        return lambda x, y: np.maximum(32 - abs(numbers[x] - numbers[y]), 0).astype(np.uint8)
"""


@pytest.fixture
def gaps(tmp_path, monkeypatch):
    """A field whose comparator, of 33 levels, is a new file among the others."""
    (tmp_path / "gaps.py").write_text(NEW_MODULE)
    monkeypatch.setattr(registry, "__path__", [*registry.__path__, str(tmp_path)])
    registry.comparators.cache_clear()
    yield field("x", "gaps", "number")
    registry.comparators.cache_clear()
    sys.modules.pop(f"{registry.__name__}.gaps", None)


def test_a_new_file_is_offered_for_the_fields_that_it_suits(gaps):
    assert ("gaps", "Gaps") in comparator_choices(field("age", kind="number"))
    assert ("gaps", "Gaps") not in comparator_choices(field("town", kind="place"))


def test_more_than_16_levels_survive_the_cache(gaps, tmp_path):
    a, b = np.random.default_rng(0).integers(60, size=(2, 601))
    records, cache = encode((gaps, list(map(str, a)), list(map(str, b)))), FolderLevelCache(tmp_path)
    for _ in ("written", "read"):
        found = compare(records, [Pass(())], keep_all=True, cache=cache)
        assert len(list(cache.folder.iterdir())) == 1
        assert np.array_equal(
            found.patterns[found.pattern, 0], np.maximum(32 - abs(a[found.a] - b[found.b]), 1)
        )


def test_every_kind_has_a_cleaning_and_a_comparator_that_suits_it():
    assert tuple(KINDS) == get_args(Kind)
    for kind, traits in KINDS.items():
        assert kind in (registry.comparators()[traits.comparator].kinds or KINDS)
        assert traits.cleaning in CLEANINGS


def test_listing_the_comparators_does_not_load_numba():
    script = "import sys, engine.compare.scales as s; s.comparators(); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
