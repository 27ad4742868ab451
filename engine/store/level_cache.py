"""The project's cache of compared fields: one archive a field. Deleting it loses nothing but time."""

import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from engine.store.files import replacing


@dataclass(frozen=True)
class FolderLevelCache:
    project_folder: Path

    @property
    def folder(self) -> Path:
        return self.project_folder / "cache"

    def read(self, key: str, files: ExitStack) -> Callable[[int], bytes] | None:
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                if archive.testzip():
                    return None
            archive = files.enter_context(zipfile.ZipFile(self._path(key)))
        except (OSError, zipfile.BadZipFile):
            return None
        return lambda chunk: archive.read(str(chunk))

    def write(self, key: str, files: ExitStack) -> Callable[[bytes], None]:
        self.folder.mkdir(exist_ok=True)
        archive = files.enter_context(zipfile.ZipFile(files.enter_context(replacing(self._path(key))), "w"))
        chunks = count()
        return lambda data: archive.writestr(zipfile.ZipInfo(str(next(chunks))), data)

    def keep_only(self, keys: Sequence[str]) -> None:
        for path in set(self.folder.glob("*.levels")) - set(map(self._path, keys)):
            with suppress(OSError):  # on Windows, while a colleague reads it
                path.unlink()

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.levels"
