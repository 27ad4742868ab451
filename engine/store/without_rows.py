"""Saved runs, fits, look-alikes, value counts and exports, copied without some records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from engine.arrays import Flags, Ints
from engine.records.households import membership_of
from engine.records.table import ValueCounts
from engine.store.exports import Files, PastExport

Arrays = dict[str, NDArray[Any]]
_OF_PAIRS = ("pattern", "found_by", "design_weight")
_OF_NO_RECORD = ("patterns", "counts", "housemates_alike")


@dataclass(frozen=True, eq=False)
class Staying:
    """The records of one version of the files that are not erased."""

    a: Flags
    b: Flags  # `a` again where there is one table
    files: tuple[str, str | None]  # the names of the tables without the others

    @property
    def places(self) -> Flags:
        return self.a if self.files[1] is None else np.append(self.a, self.b)

    def pairs(self, a: Ints, b: Ints) -> tuple[Flags, Ints, Ints]:
        """Which pairs of rows stay, and their rows from now on."""
        stays = self.a[a] & self.b[b]
        return stays, _moved(self.a, a[stays]), _moved(self.b, b[stays])


def _moved(stays: Flags, rows: Ints) -> Ints:
    return (np.cumsum(stays) - 1)[rows].astype(rows.dtype)


def pairs_without(arrays: Arrays, staying: Staying) -> tuple[Arrays, Flags]:
    """A run's or the look-alikes' arrays, and which of their pairs stay."""
    stays, a, b = staying.pairs(arrays["a"], arrays["b"])
    fewer = arrays | {"a": a, "b": b}
    for name, array in arrays.items():
        own = staying.b if name.endswith("_b") else staying.a
        if name in _OF_PAIRS:
            fewer[name] = array[stays]
        elif name.startswith("household_"):
            fewer[name] = membership_of(array[own]).household
        elif name.endswith(("_a", "_b")):
            fewer[name] = array[..., own]
        elif name not in ("a", "b", *_OF_NO_RECORD):
            raise NotImplementedError(f"Erasure must be told what the array {name} holds.")
    if "counts" in arrays:
        fewer["counts"] = arrays["counts"] - np.bincount(
            arrays["pattern"][~stays], minlength=len(arrays["counts"])
        )
    return fewer, stays


def scores_without(arrays: Arrays, stays: Flags) -> Arrays:
    return {name: array if name == "pattern_weight" else array[stays] for name, array in arrays.items()}


def counts_without(counts: ValueCounts, erased: Sequence[ValueCounts]) -> ValueCounts:
    """`erased` are the records' counts in each version of the files, of which the model was fitted on one."""
    left = counts.counts - np.max([0 * counts.counts, *(one.of(counts.values) for one in erased)], axis=0)
    listed = counts.listed and counts_without(counts.listed, [one.listed for one in erased if one.listed])
    combined = counts.combined and counts_without(
        counts.combined, [one.combined for one in erased if one.combined]
    )
    return ValueCounts(counts.values.filter(left > 0), left[left > 0], counts.records, listed, combined)


def export_without(export: PastExport, versions: Mapping[tuple[str, str | None], Staying]) -> PastExport:
    """`versions` are by their tables' names. One that the project has lost has no records to erase."""

    def renamed(files: Files) -> Files:
        first, second = versions[files.names].files if files.names in versions else files.names
        return msgspec.structs.replace(files, records_a=first, records_b=second)

    absent, heading = export.absent.copy(), export.heading
    stays = np.ones(absent.shape[1], bool)
    for at, files in enumerate(heading.earlier):
        if own := versions.get(files.names):
            here = absent[0] == at
            stays[here], absent[1, here] = own.places[absent[1, here]], _moved(own.places, absent[1, here])
    export = replace(export, absent=absent[:, stays])
    if own := versions.get(heading.files.names):
        links, a, b = own.pairs(export.a, export.b)
        held = {name: getattr(export, name)[own.places] for name in ("number", "owned", "since")}
        export = replace(export, **held, a=a, b=b, weight=export.weight[links])
    earlier = tuple(map(renamed, heading.earlier))
    heading = msgspec.structs.replace(
        heading, files=renamed(heading.files), earlier=earlier, links=len(export.a)
    )
    return replace(export, heading=heading)
