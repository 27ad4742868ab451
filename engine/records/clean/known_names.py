"""Lists of common given names and surnames."""

import importlib
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock

import msgspec
import pyarrow as pa
from platformdirs import user_cache_path

from engine.records.clean import text

NAME_LOCALES = (
    "en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE", "tr_TR",
    "ru_RU", "pl_PL", "zh_CN", "cs_CZ", "da_DK", "fi_FI", "no_NO", "hu_HU", "ro_RO", "uk_UA", "id_ID",
)  # fmt: skip


_MAKING = Lock()


def known_names() -> tuple[pa.Array, pa.Array]:
    """Common given names and surnames: all that Faker would draw from."""
    with _MAKING:
        return _kept_names()


@cache
def _kept_names() -> tuple[pa.Array, pa.Array]:
    """Loading Faker is a tenth of a small linkage's time, so its names are kept in the user's cache."""
    path = user_cache_path("Pairdesk", appauthor=False) / "names.json"
    with suppress(OSError, msgspec.DecodeError):
        made_by, given, surnames = msgspec.json.decode(
            path.read_bytes(), type=tuple[int, list[str], list[str]]
        )
        if made_by == _code_stamp():
            return pa.array(given), pa.array(surnames)
    given, surnames = map(_standard_names, ("first_name", "last_name"))
    with suppress(OSError):  # they are then made again by the next run
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(msgspec.json.encode((_code_stamp(), given, surnames)))
    return pa.array(given), pa.array(surnames)


def _code_stamp() -> int:
    """It changes when Faker, or the code that makes the lists, is installed anew."""
    files = getattr(find_spec("faker"), "origin", ""), text.__file__, __file__
    return zlib.crc32(repr([(one, Path(one).stat().st_mtime_ns) for one in files]).encode())


def _standard_names(part: str) -> list[str]:
    drawn = pa.array([name for locale in NAME_LOCALES for name in _drawn_from(locale, part)])
    return text.plain(text.fold(drawn)).unique().to_pylist()


def _drawn_from(locale: str, part: str) -> list[str]:
    """Each locale keeps its lists under names of its own, but all draw by one documented method."""
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider(None)
    names: dict[str, None] = {}
    provider.random_element = lambda offered: names.update(dict.fromkeys(offered))
    for sex in ("", "_female", "_male"):
        getattr(provider, part + sex)()
    return list(names)
