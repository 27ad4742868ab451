"""A delivery's parts, saved as their differences from those before it.

A patch has the name that the whole part would have, and reads as the whole part does.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrays import Ints
from engine.store.files import json_array, opened_arrays

Arrays = dict[str, NDArray[Any]]

LONGEST_CHAIN = 12  # of patches on one whole part, since each makes opening a little slower
_HEADER = "patch"
_NUMBERED = "pattern"  # an array of places in a table that a delivery adds to, which moves them all


@dataclass(frozen=True, eq=False)
class Base:
    """The saved run or fit that a new one differs little from."""

    name: str
    was_at: Ints  # each new pair's place among its pairs, ascending; -1 where it has none
    arrays: Arrays | None = None  # its own, if they are in memory


class _Header(msgspec.Struct):
    base: str
    chain: int  # this patch's place on the whole part, from 1
    shapes: dict[str, tuple[int, ...]] = {}  # of arrays
    rows: list[int] = []  # of a table: those that its first rows replace; the rest are added


def _header_of_arrays(saved: Mapping[str, NDArray[Any]]) -> _Header | None:
    return msgspec.json.decode(saved[_HEADER].tobytes(), type=_Header) if _HEADER in saved else None


def _header_of_table(schema: pa.Schema) -> _Header | None:
    saved = (schema.metadata or {}).get(_HEADER.encode())
    return msgspec.json.decode(saved, type=_Header) if saved else None


def _header_at(part: Path) -> _Header | None:
    if part.is_dir():
        with opened_arrays(part / "arrays.npz") as saved:
            return _header_of_arrays(saved)
    with pa.OSFile(str(part)) as file:
        return _header_of_table(pa.ipc.open_file(file).schema)


def _next_in_chain(base: Path) -> int | None:
    chain = header.chain + 1 if (header := _header_at(base)) else 1
    return chain if chain <= LONGEST_CHAIN else None


def orphans(project: Path) -> list[Path]:
    """The patches whose base is missing, among parts that are themselves sound."""
    parts = (part for kind in ("records", "runs", "fits") for part in project.glob(f"{kind}/[0-9a-f]*"))
    bases = {
        part: header.base for part in parts if part.suffix in ("", ".arrow") and (header := _header_at(part))
    }
    return [part for part, base in bases.items() if not part.with_stem(base).exists()]


def arrays_patch(arrays: Mapping[str, NDArray[Any]], base: Path, old: Arrays, was_at: Ints) -> Arrays | None:
    """What to save for `arrays`, given those of the part `base`; None if they are better saved whole."""
    if (chain := _next_in_chain(base)) is None:
        return None
    shapes = {name: array.shape for name, array in arrays.items()}
    size = len(old["a" if "a" in old else "weight"])
    stays = np.zeros(size, bool)
    stays[was_at[was_at >= 0]] = True
    patch: Arrays = {"gone": np.flatnonzero(~stays), "added": np.flatnonzero(was_at < 0)}
    if _NUMBERED in old:
        patch["numbers"] = np.zeros(len(old["counts"]), old[_NUMBERED].dtype)
        patch["numbers"][old[_NUMBERED][stays]] = arrays[_NUMBERED][was_at >= 0]
    expected = _expected(old, patch)
    for name, array in arrays.items():
        is_comparable = name in old and old[name].dtype == array.dtype
        bits = np.dtype(f"u{array.itemsize}")  # so that NaN equals itself, and -0 is not 0
        at = (
            np.flatnonzero(expected(name, array.shape).view(bits) != array.view(bits))
            if is_comparable
            else None
        )
        if at is not None and len(at) < array.size / 2:
            patch |= {
                f"at-{name}": at.astype(np.min_scalar_type(array.size)),
                f"to-{name}": array.ravel()[at],
            }
        else:
            patch[f"all-{name}"] = array
    return patch | {_HEADER: json_array(_Header(base.name, chain, shapes))}


def patched_arrays(saved: Arrays, load: Callable[[str], Arrays]) -> Arrays:
    """A part's arrays, from what was saved for it. `load` gives another part's by its name."""
    if (header := _header_of_arrays(saved)) is None:
        return saved
    expected, arrays = _expected(load(header.base), saved), {}
    for name, shape in header.shapes.items():
        if f"all-{name}" in saved:
            arrays[name] = saved[f"all-{name}"]
        else:
            arrays[name] = expected(name, shape)
            arrays[name].put(saved[f"at-{name}"], saved[f"to-{name}"])
    return arrays


def _expected(old: Arrays, patch: Arrays) -> Callable[[str, tuple[int, ...]], NDArray[Any]]:
    """What gives a base's array in its new shape: each pair's entry moved with it, and any other in place."""
    size = len(old["a" if "a" in old else "weight"])
    added = patch["added"]
    was_at = np.insert(np.delete(np.arange(size), patch["gone"]), added - np.arange(len(added)), 0)

    def expected(name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        if size and old[name].shape == (size,) and shape == was_at.shape:
            moved = old[name].take(was_at)
            return patch["numbers"].take(moved) if name == _NUMBERED else moved
        array, common = np.zeros(shape, old[name].dtype), tuple(map(slice, map(min, shape, old[name].shape)))
        array[common] = old[name][common]
        return array

    return expected


def table_patch(table: pa.Table, base: Path, old: pa.Table) -> pa.Table | None:
    """What to save for a table that corrects some rows of `old` and adds others; None to save it whole."""
    if (
        (chain := _next_in_chain(base)) is None
        or len(table) < len(old)
        or not table.schema.equals(old.schema)
    ):
        return None
    differs = np.zeros(len(old), bool)
    for ours, theirs in zip(table[: len(old)].columns, old.columns, strict=True):
        differs |= pc.not_equal(ours, theirs).to_numpy()
    rows = np.flatnonzero(differs)
    if len(rows) + len(table) - len(old) > len(table) / 2:
        return None
    header = msgspec.json.encode(_Header(base.stem, chain, rows=rows.tolist()))
    patch = table.take(np.append(rows, np.arange(len(old), len(table))))
    return patch.replace_schema_metadata(table.schema.metadata | {_HEADER: header})


def patched_table(saved: pa.Table, load: Callable[[str], pa.Table]) -> pa.Table:
    """The whole table, from what was saved for it. `load` gives another by its name."""
    if (header := _header_of_table(saved.schema)) is None:
        return saved
    old, corrected = load(header.base), len(header.rows)
    table = pa.concat_tables([old, saved[corrected:], saved[:corrected]])
    if corrected:
        order = np.arange(len(table) - corrected)
        order[header.rows] = len(order) + np.arange(corrected)
        table = table.take(order)
    return table.replace_schema_metadata({b"pairdesk": saved.schema.metadata[b"pairdesk"]})
