"""Saved comparisons (runs), fits and look-alikes. Each is named by its content, and never changes."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.checks.look_alikes import LookAlikes
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.compare.pair_list import ImportedScores, PairList
from engine.model.fit import Fit, Scores
from engine.model.imported.family import IMPORTED_TERM
from engine.records.households import Households, Membership
from engine.records.source_pairs import Sources
from engine.store.erasures import load_erasures
from engine.store.files import content_name, load_arrays, publishing, save_arrays
from engine.store.migrations import decode_fit
from engine.store.patches import Base, arrays_patch, patched_arrays
from engine.store.project import LARGEST_IN_MEMORY, Project, reading, writing

_RUN_ARRAYS = ("patterns", "counts", "a", "b", "pattern", "found_by", "share_a", "share_b")
_HOUSEHOLD_ARRAYS = ("household_a", "household_b", "housemates_alike")
_TERM = "term-"
_LARGEST_DEFLATED = 8 * 2**20  # bytes, which take a tenth of a second
_APART = "apart"  # the names of arrays that have files of their own

Manifest = TypeVar("Manifest")


class _RunManifest(msgspec.Struct):
    size_a: int
    size_b: int
    deduplicating: bool
    fields: tuple[FieldLevels, ...]
    pruned: bool = msgspec.field(default=False, name="winnowed")


class _LookAlikesManifest(msgspec.Struct):
    by_chance: float
    fields: tuple[str, ...]


def save_part(
    parent: Path,
    manifest: msgspec.Struct,
    arrays: Mapping[str, NDArray[Any]],
    owner: str,
    base: Base | None = None,
) -> str:
    encoded = msgspec.json.encode(manifest)
    # An erasure changes parts and keeps their names, so what is saved after it must get others.
    owner += "".join(one.id for one in load_erasures(parent.parent))
    name = content_name(owner.encode(), encoded, *(np.ascontiguousarray(x).data for x in arrays.values()))
    if not (parent / name).exists():
        # A very large part is to be mapped from its files, which a patch cannot be.
        if base and sum(array.nbytes for array in arrays.values()) <= LARGEST_IN_MEMORY:
            with reading(earlier := parent / base.name):
                old = base.arrays or load_saved_part(earlier)
                arrays = arrays_patch(arrays, earlier, old, base.was_at) or arrays
        with writing(parent.parent), suppress(FileExistsError):
            publish_part(parent / name, encoded, arrays)
    return name


def publish_part(place: Path, manifest: bytes, arrays: Mapping[str, NDArray[Any]]) -> None:
    with publishing(place) as folder:
        if (size := sum(array.nbytes for array in arrays.values())) > LARGEST_IN_MEMORY:
            for at, array in enumerate(arrays.values()):
                np.save(folder / f"{at}.npy", array, allow_pickle=False)
            arrays = {_APART: np.array(list(arrays))}
        is_of_pairs = place.parent.name in ("runs", "fits")
        is_deflated = place.parent.name == "models" or (is_of_pairs and size <= _LARGEST_DEFLATED)
        save_arrays(folder / "arrays.npz", arrays, is_deflated)
        (folder / "manifest.json").write_bytes(manifest)


def load_saved_part(folder: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a very large part are mapped into memory, as very large records are."""
    arrays = load_arrays(folder / "arrays.npz")
    if _APART not in arrays:
        return patched_arrays(arrays, lambda base: load_saved_part(folder.with_name(base)))
    names = arrays[_APART].tolist()
    return {name: np.asarray(np.load(folder / f"{at}.npy", "r")) for at, name in enumerate(names)}


def load_manifest(folder: Path, kind: type[Manifest]) -> Manifest:
    with reading(folder):
        return msgspec.json.decode((folder / "manifest.json").read_bytes(), type=kind)


def _stored_form(pairs: PairList) -> Comparisons:
    """On disk, imported scores are a run with no fields, and their log-odds are a term of each fit."""
    if isinstance(pairs, Comparisons):
        return pairs
    return Comparisons(
        pairs.size_a,
        pairs.size_b,
        pairs.deduplicating,
        fields=(),
        patterns=np.empty((1, 0), np.uint8),
        counts=np.array([len(pairs)]),
        a=pairs.a,
        b=pairs.b,
        pattern=np.zeros(len(pairs), np.int32),
        found_by=np.ones(len(pairs), np.uint32),
        share_a=np.empty((0, pairs.size_a), np.float32),
        share_b=np.empty((0, pairs.size_b), np.float32),
    )


def save_run(project: Project, pairs: PairList, base: Base | None = None) -> str:
    comparisons = _stored_form(pairs)
    manifest = _RunManifest(
        comparisons.size_a,
        comparisons.size_b,
        comparisons.deduplicating,
        comparisons.fields,
        comparisons.pruned,
    )
    return save_part(project.folder / "runs", manifest, run_arrays(comparisons), "", base)


def run_arrays(comparisons: Comparisons) -> dict[str, NDArray[Any]]:
    arrays = {name: getattr(comparisons, name) for name in _RUN_ARRAYS}
    if found := comparisons.households:
        own = found.first.household, found.second.household, found.alike
        arrays.update(zip(_HOUSEHOLD_ARRAYS, own, strict=True))
    return arrays


def load_run(project: Project, run: str, scores: Scores, sources: Sources | None = None) -> PairList:
    """`scores` are those of any fit to the run."""
    folder = project.folder / "runs" / run
    manifest = load_manifest(folder, _RunManifest)
    with reading(folder):
        parts: dict[str, Any] = msgspec.structs.asdict(manifest) | load_saved_part(folder)
        if _HOUSEHOLD_ARRAYS[0] in parts:
            first, second, alike = map(parts.pop, _HOUSEHOLD_ARRAYS)
            parts["households"] = Households(Membership(first), Membership(second), alike)
        if manifest.fields:
            return Comparisons(**parts, sources=sources)
        shape = manifest.size_a, manifest.size_b, manifest.deduplicating
        return ImportedScores(*shape, parts["a"], parts["b"], scores.terms[IMPORTED_TERM])


def load_levels(project: Project, run: str) -> tuple[FieldLevels, ...]:
    """A run's fields, without its pairs. Imported scores have none."""
    return load_manifest(project.folder / "runs" / run, _RunManifest).fields


def save_look_alikes(project: Project, found: LookAlikes) -> str:
    arrays = {"a": found.a, "b": found.b, "design_weight": found.design_weight}
    return save_part(
        project.folder / "look-alikes", _LookAlikesManifest(found.by_chance, found.fields), arrays, ""
    )


def load_look_alikes(project: Project, name: str) -> LookAlikes:
    folder = project.folder / "look-alikes" / name
    manifest = load_manifest(folder, _LookAlikesManifest)
    with reading(folder):
        parts: dict[str, Any] = msgspec.structs.asdict(manifest) | load_saved_part(folder)
        return LookAlikes(**parts)


def save_fit(project: Project, run: str, fit: Fit, scores: Scores, base: Base | None = None) -> str:
    terms = {_TERM + name: values for name, values in scores.terms.items()}
    arrays = {"weight": scores.weight, "pattern_weight": scores.pattern_weight, **terms}
    return save_part(project.folder / "fits", fit, arrays, run, base)


def load_fit(project: Project, fit_id: str) -> Fit:
    with reading(folder := project.folder / "fits" / fit_id):
        return decode_fit((folder / "manifest.json").read_bytes())


def load_scores(project: Project, fit_id: str) -> Scores:
    folder = project.folder / "fits" / fit_id
    prior_log_odds = load_fit(project, fit_id).prior_log_odds
    with reading(folder):
        arrays = load_saved_part(folder)
        terms = {name.removeprefix(_TERM): arrays[name] for name in arrays if name.startswith(_TERM)}
        return Scores(arrays["weight"], prior_log_odds, terms, arrays["pattern_weight"])
