"""The links that one exported folder has and another lacks."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, among
from engine.errors import PairdeskError
from engine.export.folder import SUMMARY
from engine.export.tables import TABLE_FORMATS, unguarded
from engine.records.clean.text import numbers_or_nan
from engine.records.read.files import read_grid
from engine.records.table import name_key

_IDS, _SOURCES, _PEOPLE = ("id_a", "id_b"), ("source_a", "source_b"), ("person_a", "person_b")
_OTHER_FILES = (
    "The two exports are of different files. Links are compared by id, which misleads if an id is a row "
    "number or has passed to another person."
)
_OTHER_IDS = (
    "No link is in both. If the records have other ids now, use Results › What changed, which follows them."
)


class _File(msgspec.Struct, frozen=True):
    sha256: str


class _Summary(msgspec.Struct):
    cardinality: str
    files: list[_File]
    links: int
    deliveries: list[_File] = []


@dataclass(frozen=True, eq=False)
class ExportDifferences:
    table: pa.Table  # `change`, gained or lost, and the link as the export that has it gives it
    gained: int
    lost: int
    kept: int
    warnings: tuple[str, ...]

    @property
    def sentence(self) -> str:
        return f"Links gained: {self.gained:,}. Lost: {self.lost:,}. In both: {self.kept:,}."


def export_differences(old: Path, new: Path) -> ExportDifferences:
    """Each is an export's folder, or its table of links."""
    paths = _links_in(old), _links_in(new)
    tables, summaries = list(map(_read_links, paths)), list(map(_summary_beside, paths))
    warnings = [
        f"{path} has {count:,} links, but its summary says {summary.links:,}. It has been edited."
        for path, count, summary in zip(paths, map(_count, tables), summaries, strict=True)
        if summary and summary.links != count
    ]
    if summaries[0] and summaries[1] and _are_of_other_files(summaries[0], summaries[1]):
        warnings.append(_OTHER_FILES)
    sourced = all(name in table.column_names for table in tables for name in _SOURCES)
    one_list = sourced or any(summary and summary.cardinality == "deduplication" for summary in summaries)
    if not one_list and _have_changed_places(tables, summaries):
        tables[0] = _turned(tables[0])
    before, after = _keys(tables, sourced, either_order=one_list)
    gained, lost = tables[1].filter(~among(after, before)), tables[0].filter(~among(before, after))
    if len(before) and len(gained) == len(after) > 0:
        warnings.append(_OTHER_IDS)
    parts = [
        one.add_column(0, "change", pa.repeat(word, len(one)))
        for word, one in (("gained", gained), ("lost", lost))
    ]
    table = pa.concat_tables(parts, promote_options="default")
    return ExportDifferences(table, len(gained), len(lost), len(after) - len(gained), tuple(warnings))


def _are_of_other_files(old: _Summary, new: _Summary) -> bool:
    """A delivery changes a file, but `add` has already looked for ids that passed to other people."""
    was_delivered = len(new.deliveries) > len(old.deliveries) and bool(set(old.files) & set(new.files))
    return set(old.files) != set(new.files) and not was_delivered


def _count(links: pa.Table) -> int:
    """As a summary counts them: a person's rows have a line each, but share one link."""
    if not set(_PEOPLE) & set(links.column_names):
        return len(links)
    for id, person in zip(_IDS, _PEOPLE, strict=True):
        if person in links.column_names:
            own = pc.if_else(pc.equal(links[person], ""), links[id], "")
            links = links.set_column(links.column_names.index(id), id, own)
    return len(
        links.group_by([one for one in (*_IDS, *_SOURCES, *_PEOPLE) if one in links.column_names]).aggregate(
            []
        )
    )


def _have_changed_places(tables: list[pa.Table], summaries: list[_Summary | None]) -> bool:
    """Whether the first file has become the second: by a file that both had, or else by shared links."""
    old, new = ([file.sha256 for file in summary.files] if summary else [] for summary in summaries)
    if common := set(old) & set(new):
        return all(old.index(file) != new.index(file) for file in common)
    ways = (
        _keys([one, tables[1]], sourced=False, either_order=False) for one in (tables[0], _turned(tables[0]))
    )
    as_they_are, turned = (among(before, after).sum() for before, after in ways)
    return bool(turned > as_they_are)


def _turned(links: pa.Table) -> pa.Table:
    other = {one: two for both in (_IDS, _PEOPLE) for one, two in (both, both[::-1])}
    return links.rename_columns([other.get(name, name) for name in links.column_names])


def _links_in(path: Path) -> Path:
    if not path.exists():
        raise PairdeskError(f"There is no folder or file {path}.")
    if not path.is_dir():
        return path
    found = [one for kind in TABLE_FORMATS if (one := path / f"links.{kind}").is_file()]
    if len(found) > 1:
        raise PairdeskError(f"{path} has {' and '.join(one.name for one in found)}. Name the one to compare.")
    if not found:
        raise PairdeskError(f"{path} is not an export: it has no links.csv, links.xlsx or links.parquet.")
    return found[0]


def _summary_beside(links: Path) -> _Summary | None:
    path = links.with_name(SUMMARY)
    if links.stem != "links" or not path.is_file():
        return None
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Summary)
    except msgspec.DecodeError as error:
        raise PairdeskError(f"{path} is damaged ({error}).") from error


def _read_links(path: Path) -> pa.Table:
    try:
        grid = read_grid(path, expect=_IDS)
    except PairdeskError as error:
        raise PairdeskError(f"In {path.parent}: {error}") from error
    cells = {name_key(name): grid.table[name] for name in grid.table.column_names}
    columns = {}
    for name in (*_IDS, "weight", "probability", "decided_by", *_SOURCES, *_PEOPLE):
        if (column := cells.get(name_key(name))) is None:
            continue
        if name in ("weight", "probability"):
            numbers = pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".").combine_chunks()
            columns[name] = pa.array(numbers_or_nan(numbers), from_pandas=True)
        else:
            columns[name] = unguarded(pc.utf8_trim_whitespace(column).cast(pa.string()))
    for name in _IDS:
        if (blank := pc.index(columns[name], "").as_py()) >= 0:
            raise PairdeskError(f"Line {grid.lines[blank]} of {path} has no {name}.")
    return pa.table(columns)


def _keys(tables: list[pa.Table], sourced: bool, either_order: bool) -> list[Ints]:
    """A number for each link of each table, the same for the same two records."""
    ends = [
        pc.binary_join_element_wise(table[source], table[id], "\x1f") if sourced else table[id]
        for id, source in zip(_IDS, _SOURCES, strict=True)
        for table in tables
    ]
    every = pa.chunked_array([chunk for end in ends for chunk in end.chunks], pa.string())
    codes = every.combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64).reshape(2, -1)
    first, second = np.sort(codes, axis=0) if either_order else codes
    return np.split(first * len(every) + second, [len(tables[0])])
