"""Reading the input files, and the views of them that an analyst checks before linking."""

from pathlib import Path

from engine.records.ids import known_by as known_by
from engine.records.persons import ROW_IDS as ROW_IDS
from engine.records.propose.preview import ColumnProfile as ColumnProfile
from engine.records.propose.preview import first_lines as first_lines
from engine.records.propose.preview import parse_layout as parse_layout
from engine.records.propose.preview import profile_columns as profile_columns
from engine.records.read.files import ID_JOINER as ID_JOINER
from engine.records.read.files import format_of as format_of
from engine.records.read.files import read_records as read_records
from engine.records.read.first_records import first_records as first_records
from engine.records.read.first_records import read_first_records as read_first_records
from engine.records.read.fixed_width import likely_starts as likely_starts
from engine.records.read.typed_files import cell_text as cell_text
from engine.records.read.workbooks import sheet_names as sheet_names
from engine.spec.linkage import Spec, spec_to_toml
from engine.store.files import save_output
from engine.store.project import Project


def tables_at(url: str) -> list[str]:
    from engine import databases  # it loads SQLAlchemy

    return databases.tables_at(url)


def with_password(url: str, password: str) -> str:
    from engine import databases

    return databases.with_password(url, password)


def holds_project(folder: Path) -> bool:
    return Project(folder).exists()


def save_spec(spec: Spec, path: Path) -> None:
    save_output(path, spec_to_toml(spec))
