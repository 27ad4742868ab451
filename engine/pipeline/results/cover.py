"""Keeping the report's cover with the project, so that it is typed once."""

from dataclasses import asdict
from pathlib import Path

import msgspec

from engine.pipeline.results.report import ReportCover
from engine.store.cover import load_cover, save_cover


def remembered_cover(folder: Path) -> ReportCover:
    return msgspec.convert(load_cover(folder), ReportCover)


def remember_cover(folder: Path, cover: ReportCover) -> None:
    save_cover(folder, asdict(cover))
