"""Where records come from or go to: a file, or a table in a database."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from engine.errors import PairdeskError

_URL = re.compile(r"[A-Za-z][\w+]+://")  # of two letters at least, so never a Windows drive


@dataclass(frozen=True)
class DatabaseTable:
    """A table or view. Like a file, it is known by its name alone: the URL is never saved or shown."""

    url: str = field(repr=False)  # SQLAlchemy's, which may hold a password
    name: str  # "tumours", or with its schema, "registry.tumours"
    suffix = ""

    @property
    def stem(self) -> str:
        return self.name

    @property
    def parent(self) -> Path:
        """Where a project for it goes, unless the user says otherwise."""
        return Path.home()

    def with_name(self, name: str) -> Path:
        return self.parent / name

    def __str__(self) -> str:
        return self.name


Origin = Path | DatabaseTable


def origin(typed: str | PathLike[str] | DatabaseTable) -> Origin:
    """A table if it is typed as URL#TABLE, and otherwise a file."""
    if isinstance(typed, DatabaseTable):
        return typed
    return database_table(typed) if isinstance(typed, str) and _URL.match(typed) else Path(typed)


def database_table(typed: str) -> DatabaseTable:
    url, _, name = typed.rpartition("#")
    if not _URL.match(url) or not name or "@" in name:  # the last "#" may be part of a password
        raise PairdeskError(
            "Name a table as URL#TABLE, such as sqlite:///registry.db#tumours or "
            "postgresql://user@host/registry#tumours."
        )
    return DatabaseTable(url, name)
