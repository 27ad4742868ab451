"""How a file is read."""

from typing import Literal

from engine.spec.base import Settings

Format = Literal["delimited", "fixed-width", "xlsx", "parquet", "stata", "spss", "sas", "naaccr", "database"]
DateOrder = Literal["ymd", "dmy", "mdy", "excel"]  # excel: a spreadsheet's count of days


class FixedColumn(Settings, frozen=True):
    name: str
    start: int  # the first character is 1
    width: int


class Source(Settings, frozen=True):
    """Whatever is None is worked out from the file."""

    id_column: str | None = None  # or several, as "C1+C2"; "" numbers the rows even if one is plainly an id
    format: Format | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None  # 0 where the file has no header
    sheet: str | None = None
    layout: tuple[FixedColumn, ...] = ()
    date_order: DateOrder | None = None  # for dates that read equally well either way
    person_column: str | None = None  # rows that share its value are one person; "" for none

    @property
    def has_ids(self) -> bool:
        """Whether its records are known by what the file says, and not by their places in it."""
        return bool(self.id_column or self.person_column)


class NamedSource(Settings, frozen=True):
    """One of several files that are linked into one list of people."""

    name: str
    duplicates: bool = False  # whether it may hold a person twice
    read: Source = Source()
