"""Recognising people's names by lists of common ones."""

import importlib
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean import text
from engine.records.propose.profile import ValueCounts

NAME_LOCALES = (
    "en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE", "tr_TR",
    "ru_RU", "pl_PL", "zh_CN", "cs_CZ", "da_DK", "fi_FI", "no_NO", "hu_HU", "ro_RO", "uk_UA", "id_ID",
)  # fmt: skip
NAMES_CUT = 200  # values tried at every letter, which takes a Python loop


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


def given_name_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, known_names()[0]))


def surname_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, known_names()[1]))


def joined_share(words: ValueCounts, starts: pa.Array, ends: pa.Array) -> float:
    """The share of distinct values that are one of `starts` and then one of `ends`, with no space."""
    tried = words.values[:: len(words.values) // NAMES_CUT + 1].to_pylist()
    cuts = [(word, word[:at], word[at:]) for word in tried if word.isalpha() for at in range(1, len(word))]
    if not cuts:
        return 0.0
    whole, start, end = map(pa.array, zip(*cuts, strict=True))
    fits = pc.and_(pc.is_in(start, starts), pc.is_in(end, ends))
    return float(pc.count_distinct(whole.filter(fits)).as_py() / len(tried))
