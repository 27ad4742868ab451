"""What a model keeps of the records that it was fitted on, so that it can score others without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.checks.drift import Profile
from engine.decide.loss_estimate import BlockingLoss
from engine.records.table import ValueCounts
from engine.store.project import Project, reading
from engine.store.runs import load_manifest, load_saved_part, save_part


class FittedSource(msgspec.Struct, frozen=True):
    name: str
    columns: tuple[str, ...]
    profile: Profile


class Origin(msgspec.Struct, frozen=True):
    project: str  # its folder's name
    sources: tuple[FittedSource, ...]
    matches: float  # expected
    blocking_loss: BlockingLoss | None
    housemates_alike: tuple[float, ...] | None  # None where households were not linked


@dataclass(frozen=True, eq=False)
class FittedOn:
    origin: Origin
    frequencies: tuple[ValueCounts, ...]  # of each field; its word weights follow from the values


def save_fitted_on(project: Project, fitted: FittedOn) -> str:
    return save_part(project.folder / "models", fitted.origin, counts_arrays(fitted.frequencies), "")


def counts_arrays(frequencies: Sequence[ValueCounts]) -> dict[str, NDArray[Any]]:
    return {
        name: array for at, one in enumerate(frequencies) for name, array in _arrays(f"{at}-", one).items()
    }


def load_origin(project: Project, name: str) -> Origin:
    return load_manifest(project.folder / "models" / name, Origin)


def load_fitted_on(project: Project, name: str) -> FittedOn:
    origin, folder = load_origin(project, name), project.folder / "models" / name
    with reading(folder):
        arrays = load_saved_part(folder)
        fields = range(len(origin.sources[0].profile.filled))
        return FittedOn(origin, tuple(_counts(f"{at}-", arrays) for at in fields))


def _arrays(prefix: str, counts: ValueCounts) -> dict[str, NDArray[Any]]:
    """The values are Arrow's own two buffers: their UTF-8 end to end, and where each starts."""
    values = pa.concat_arrays([counts.values])  # a copy starts at the start of its buffers
    starts = np.frombuffer(values.buffers()[1], np.int32, len(values) + 1)
    own: dict[str, NDArray[Any]] = {
        f"{prefix}starts": starts,
        f"{prefix}text": np.frombuffer(values.buffers()[2] or b"", np.uint8, starts[-1]),
        f"{prefix}counts": counts.counts.astype(np.int32),
        f"{prefix}records": np.array([counts.records]),
    }
    for name, part in (("listed", counts.listed), ("combined", counts.combined)):
        own |= _arrays(f"{prefix}{name}-", part) if part else {}
    return own


def _counts(prefix: str, arrays: dict[str, NDArray[Any]]) -> ValueCounts:
    counts, buffers = arrays[f"{prefix}counts"], (arrays[prefix + name] for name in ("starts", "text"))
    values = pa.StringArray.from_buffers(len(counts), *map(pa.py_buffer, buffers))
    listed, combined = (
        _counts(f"{prefix}{name}-", arrays) if f"{prefix}{name}-counts" in arrays else None
        for name in ("listed", "combined")
    )
    return ValueCounts(values, counts, int(arrays[f"{prefix}records"][0]), listed, combined)
