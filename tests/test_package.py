import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


def test_every_dependency_has_a_lower_bound_that_the_installed_release_meets():
    extras = [line for extra in PROJECT["optional-dependencies"].values() for line in extra]
    for needed in map(Requirement, PROJECT["dependencies"] + extras):
        assert ">=" in {one.operator for one in needed.specifier}, needed.name
    for needed in map(Requirement, PROJECT["dependencies"]):
        assert version(needed.name) in needed.specifier, needed.name
