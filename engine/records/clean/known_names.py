"""Lists of common given names and surnames."""

import importlib
from functools import cache

import pyarrow as pa

from engine.records.clean import text

NAME_LOCALES = (
    "en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE", "tr_TR",
    "ru_RU", "pl_PL", "zh_CN", "cs_CZ", "da_DK", "fi_FI", "no_NO", "hu_HU", "ro_RO", "uk_UA", "id_ID",
)  # fmt: skip


@cache
def known_names() -> tuple[pa.Array, pa.Array]:
    """Common given names and surnames: all that Faker would draw from."""
    given, surnames = (
        text.plain(
            text.fold(pa.array([name for locale in NAME_LOCALES for name in _drawn_from(locale, part)]))
        )
        for part in ("first_name", "last_name")
    )
    return given.unique(), surnames.unique()


def _drawn_from(locale: str, part: str) -> list[str]:
    """Each locale keeps its lists under names of its own, but all draw by one documented method."""
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider(None)
    names: dict[str, None] = {}
    provider.random_element = lambda offered: names.update(dict.fromkeys(offered))
    for sex in ("", "_female", "_male"):
        getattr(provider, part + sex)()
    return list(names)
