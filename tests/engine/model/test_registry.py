"""Code outside the registry asks a family what it can do, never what it is called."""

import ast
import re
from pathlib import Path

import pytest

from engine.model.families import FAMILIES

ROOT = Path(__file__).parents[3]
NAMES = {name for family in FAMILIES for name in family.names}
CLASSES = {type(family).__name__ for family in FAMILIES}
# A family may tell its own models apart; the spec holds their defaults, which are part of its format.
OWN = (
    "engine/model/families.py",
    "engine/spec/model.py",
    *(type(family).__module__.rpartition(".")[0].replace(".", "/") + "/" for family in FAMILIES),
)


def name_tests(source):
    """The lines that compare something with a model's name, or mention a family's class."""
    lines = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare | ast.MatchValue):
            if any(isinstance(part, ast.Constant) and part.value in NAMES for part in ast.walk(node)):
                lines.add(node.lineno)
        elif isinstance(node, ast.Name) and node.id in CLASSES:
            lines.add(node.lineno)
    return sorted(lines)


@pytest.mark.parametrize(
    "source",
    [
        'model.name != "anchored"',
        'name in ("i0", "g1")',
        'match name:\n case "custom": pass',
        "isinstance(family, WinklerFamily)",
    ],
)
def test_the_search_finds_a_test_of_a_name(source):
    assert name_tests(source)


def test_no_module_outside_the_registry_tests_a_familys_name():
    found = {}
    for path in (*ROOT.glob("engine/**/*.py"), *ROOT.glob("reviewer/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        if not name.startswith(OWN) and (lines := name_tests(path.read_text(encoding="utf-8"))):
            found[name] = lines
    assert found == {}


def test_nor_does_the_report():
    quoted = re.compile(f"""["']({"|".join(NAMES)})["']""")
    pages = list(ROOT.glob("resources/report/*.html"))
    assert pages
    assert [page.name for page in pages if quoted.search(page.read_text(encoding="utf-8"))] == []
