"""The title, author, date and purpose that the analyst last typed for the methods report."""

from pathlib import Path

import msgspec

from engine.store.files import write_atomically
from engine.store.project import reading, writing


def _cover_path(folder: Path) -> Path:
    return folder / "report-cover.json"


def load_cover(folder: Path) -> dict[str, str]:
    with reading(path := _cover_path(folder)):
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}


def save_cover(folder: Path, cover: dict[str, str]) -> None:
    with writing(folder):
        write_atomically(_cover_path(folder), msgspec.json.format(msgspec.json.encode(cover)))
