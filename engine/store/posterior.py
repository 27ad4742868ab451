"""A project's latest posterior draws, in one file that is replaced whole."""

from pathlib import Path

import msgspec

from engine.bayes.population import Population
from engine.bayes.posterior import Posterior
from engine.errors import PairdeskError
from engine.store.files import json_array, load_arrays, save_arrays
from engine.store.project import Project, reading, writing

_ARRAYS = (
    "pair", "a", "b", "spell_pair", "spell_start", "spell_end", "overlap", "overlap_trace", "agreement_trace",
)  # fmt: skip


class Origin(msgspec.Struct, frozen=True):
    """What the draws were made from; they are stale once any of it changes."""

    run: str
    fit: str | None  # None where the sampler took nothing from the fit
    labels: str  # a digest


class SavedDraws(msgspec.Struct, frozen=True):
    origin: Origin
    population: Population
    size_a: int
    size_b: int
    fixed: int


def _path(project: Project) -> Path:
    return project.folder / "posterior" / "draws.npz"


def save_posterior(project: Project, posterior: Posterior, origin: Origin, population: Population) -> None:
    header = SavedDraws(origin, population, posterior.size_a, posterior.size_b, posterior.fixed)
    arrays = {name: getattr(posterior, name) for name in _ARRAYS}
    with writing(project.folder):
        save_arrays(_path(project), {"header": json_array(header), **arrays})


def load_posterior(project: Project) -> tuple[SavedDraws, Posterior] | None:
    """The saved draws, if any.

    Damaged draws count as none: they can be made again, and must not stand in the way of an export.
    """
    path = _path(project)
    try:
        with reading(path):
            arrays = load_arrays(path)
            saved = msgspec.json.decode(arrays.pop("header").tobytes(), type=SavedDraws)
            kept = {name: arrays[name] for name in _ARRAYS}
    except PairdeskError:
        return None
    return saved, Posterior(saved.population.settings, saved.size_a, saved.size_b, saved.fixed, **kept)
