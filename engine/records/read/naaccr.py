"""NAACCR XML, in which cancer registries exchange their cases: a row for each tumour."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast
from xml.parsers import expat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.limits import MAX_CELL_LENGTH, check_size
from engine.records.read.grid import Grid
from engine.spec.files import Source

PATIENT, TUMOUR = "patientIdNumber", "tumorRecordNumber"
_NAMESPACE = "http://naaccr.org/naaccrxml "
_PARENTS: dict[str, tuple[str, ...]] = {
    "NaaccrData": ("",),
    "Patient": ("NaaccrData",),
    "Tumor": ("Patient",),
}
_PARENTS["Item"] = tuple(_PARENTS)
_BLOCK_BYTES = 2**22


def read_naaccr(path: Path, source: Source, progress: Progress) -> Grid:
    """Each row also has the items of its patient and of the file. A patient without a tumour has one row."""
    cases = _Cases(path.name, source.encoding)
    try:
        tables = list(cases.tables(path, progress))
    except expat.ExpatError as error:
        raise PairdeskError(
            f"{path.name} is not well-formed XML: {expat.ErrorString(error.code)}, on line {error.lineno}."
        ) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise PairdeskError(f"{path.name} is a damaged or unfinished gzip file.") from error
    except (LookupError, ValueError) as error:
        raise PairdeskError(f"The encoding of {path.name} cannot be read. Save it as UTF-8.") from error
    if not tables:
        raise PairdeskError(f"{path.name} holds no patients.")
    table = pa.concat_tables(tables, promote_options="default")
    filled = pa.table([column.fill_null("") for column in table.columns], names=table.column_names)
    return Grid(filled, np.array(cases.lines), _with_keys(source, filled))


def _with_keys(source: Source, table: pa.Table) -> Source:
    """Unless it is said otherwise, a patient is a person, and a tumour is known by its number."""
    if PATIENT not in table.column_names or pc.any(pc.equal(table[PATIENT], "")).as_py():
        return source
    if source.person_column is None:
        source = replace(source, person_column=PATIENT)
    if source.id_column is None and TUMOUR in table.column_names:
        is_numbered = len(table.group_by([PATIENT, TUMOUR]).aggregate([])) == len(table)
        source = replace(source, id_column=f"{PATIENT}+{TUMOUR}" if is_numbered else None)
    return source


class _Cases:
    """The parser's handlers, which turn each patient into rows as it closes."""

    def __init__(self, name: str, encoding: str | None) -> None:
        self.name = name
        self.lines: list[int] = []
        self._rows: list[dict[str, str]] = []
        self._open: list[str | None] = [""]  # None within an extension of another namespace
        self._items: list[dict[str, str]] = []  # of the file, the patient and the tumour, as far as open
        self._tumours: list[dict[str, str]] = []
        self._item, self._text, self._line = "", "", 0
        self._parser = parser = expat.ParserCreate(encoding, " ")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        # Entities, and references to other files, can be declared only there.
        parser.StartDoctypeDeclHandler = lambda *_: self._refuse("a DOCTYPE, which NAACCR XML never has")

    def tables(self, path: Path, progress: Progress) -> Iterator[pa.Table]:
        names: dict[str, None] = {}
        with path.open("rb") as saved:
            file = cast(BinaryIO, gzip.GzipFile(fileobj=saved)) if saved.peek(2)[:2] == b"\x1f\x8b" else saved
            is_last = False
            while not is_last:
                progress(f"Reading {self.name}", saved.tell() / path.stat().st_size)
                is_last = not (block := file.read(_BLOCK_BYTES))
                self._parser.Parse(block, is_last)
                names |= dict.fromkeys(name for row in self._rows for name in row)
                check_size(self.name, len(self.lines), len(names))
                if self._rows:
                    yield pa.Table.from_pylist(self._rows, pa.schema(dict.fromkeys(names, pa.string())))
                    self._rows = []

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        parent, name = self._open[-1], tag.removeprefix(_NAMESPACE)
        if parent == "" and name != "NaaccrData":
            raise PairdeskError(f"{self.name} is XML, but not NAACCR's, the only kind that can be read.")
        if parent is None or " " in name:
            self._open.append(None)
            return
        if parent not in _PARENTS.get(name, ()):
            self._refuse(f"{name} within {parent}")
        self._open.append(name)
        if name != "Item":
            self._items.append({})
            self._line = self._parser.CurrentLineNumber
            return
        self._item, self._text = attributes.get("naaccrId", ""), ""
        if not self._item or any(self._item in items for items in self._items):
            self._refuse(f"a second {self._item}" if self._item else "an Item without a naaccrId")

    def _characters(self, text: str) -> None:
        if self._open[-1] == "Item":
            self._text += text
            if len(self._text) > MAX_CELL_LENGTH:
                self._refuse(f"a {self._item} past the limit of {MAX_CELL_LENGTH:,} characters")

    def _end(self, _: str) -> None:
        name = self._open.pop()
        if name == "Item":
            self._items[-1][self._item] = self._text.strip()
        elif name == "Tumor":
            self._tumours.append(self._items.pop())
            self.lines.append(self._line)
        elif name == "Patient":
            patient = self._items.pop()
            self.lines += [self._line] * (not self._tumours)
            self._rows += [self._items[0] | patient | tumour for tumour in self._tumours or [{}]]
            self._tumours = []

    def _refuse(self, fault: str) -> None:
        raise PairdeskError(f"Line {self._parser.CurrentLineNumber} of {self.name} has {fault}.")
