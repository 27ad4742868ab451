"""What kind of thing a column holds, judged by its values and, where they allow it, by its name."""

import importlib
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean import dates, text
from engine.records.clean.words import spellings, word_set
from engine.records.propose.headings import Hint
from engine.records.propose.profile import ValueCounts

NAME_LOCALES = (
    "en_US", "en_GB", "en_IN", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL", "pt_BR", "sv_SE", "tr_TR",
    "ru_RU", "pl_PL",
)  # fmt: skip
DATE_SHAPE = (
    r"^(\d{1,4}[-/. ]+\d{1,2}[-/. ]+\d{1,4}|\d{7,8}(\.0)?|\d{4}[-/]\d\d|\d\d[-/]\d{4}|.*[A-Z]{3}.*\d\d.*)\.?$"
)
POSTCODE_SHAPE = r"^([A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}|\d{5}-\d{3,4})$"
NUMBERED_ADDRESS = r"^\d{1,4}[A-Z]? [A-Z]{3}|^[A-Z][A-Z ]{6,} \d{1,3}[A-Z]?$"
OF_DIGITS = (
    "year",
    "month",
    "day",
    "age",
    "sex",
    "postcode",
    "house-number",
    "phone",
    "identifier",
    "number",
)
RANGES = {"month": (0, 12), "day": (0, 31), "age": (0, 120)}
OF_LETTERS = (
    "given-name", "middle-name", "surname", "full-name", "initial", "street", "place", "birthplace", "sex",
    "postcode", "house-number", "identifier", "organisation",
)  # fmt: skip


def detect_kind(folded: ValueCounts, hint: Hint | None) -> Hint:
    if folded.matching(r"\S@\S") > 0.5:
        return "email"
    if _holds_dates(folded, hint):
        return "date"
    if folded.matching(r"^[-+($ ]*\d[-\d()., /]*(X\d+)?$") > 0.8 or (
        hint in ("age", "phone") and folded.matching(r"\d") > 0.8
    ):
        return _kind_of_digits(folded, hint)
    return _kind_of_words(ValueCounts.of(text.plain(folded.values), folded.counts), folded, hint)


def could_be_day_numbers(folded: ValueCounts) -> bool:
    """Whether these could be a spreadsheet's dates that lost their format."""
    return folded.matching(r"^-?\d{1,5}(\.\d+)?$") > 0.7 and folded.matching(r"^[1-5]\d{4}(\.\d+)?$") > 0.3


def given_name_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, _known_names()[0]))


def _holds_dates(folded: ValueCounts, hint: Hint | None) -> bool:
    if hint == "date" and (could_be_day_numbers(folded) or folded.matching(r"^\d{6}$") > 0.7):
        return True
    if hint in ("phone", "postcode", "house-number") or folded.matching(r"\d") < 0.6:
        return False
    shaped = folded.share(pc.match_substring_regex(dates.without_time(folded.values), DATE_SHAPE))
    if shaped < (0.2 if hint == "date" else 0.6):
        return False
    return dates.plausible_orders(folded.values, folded.counts)[1] > (0.5 if hint == "date" else 0.75)


def _kind_of_digits(folded: ValueCounts, hint: Hint | None) -> Hint:
    numbers = text.to_numbers(text.clean(folded.values, "number"))

    def within(low: int, high: int) -> float:
        return folded.share((numbers >= low) & (numbers <= high))

    if hint in OF_DIGITS and (hint not in RANGES or within(*RANGES[hint]) > 0.5):
        return hint
    if folded.matching(r"^0\d{3}") > 0.5:  # nobody pads an age or a month so far
        return _kind_of_code(folded)
    if within(1500, 2100) > 0.9:
        return "year"
    if folded.share(numbers % 1 > 0) > 0.3:
        return "number"
    if within(1, 12) > 0.95 and folded.usual() >= 11:
        return "month"
    if within(1, 31) > 0.95 and folded.usual() >= 24 and within(16, 31) > 0.3:
        return "day"
    if folded.usual() <= min(12, folded.filled / 4):
        return "category"
    # House numbers thin out from 1 upwards and have a long tail; ages do neither.
    if within(0, 105) > 0.97 and within(1, 12) < 0.3:
        return "age"
    return "category" if folded.usual() <= min(40, folded.filled / 20) else _kind_of_code(folded)


def _kind_of_code(folded: ValueCounts) -> Hint:
    lengths = pc.binary_length(pc.replace_substring_regex(folded.values, r"\.0$|\D", "")).to_numpy()
    by_length = np.bincount(lengths, folded.counts)
    length = int(by_length.argmax())
    if length in (10, 11) and folded.matching(r"^[(+]|^\d{3}[-. ]\d{3}[-. ]\d{4}$|^0\d+ ") > 0.3:
        return "phone"
    if length > 6 or (length > 4 and len(folded.values) > 0.95 * folded.filled):
        return "identifier"
    return "postcode" if length >= 4 and by_length[length] > 0.85 * folded.filled else "house-number"


def _kind_of_words(words: ValueCounts, folded: ValueCounts, hint: Hint | None) -> Hint:
    if words.share(pc.is_in(words.values, pa.array(list(spellings("sexes"))))) > 0.9 and hint != "initial":
        return "sex"
    if words.share(pc.is_in(words.values, pa.array(list(spellings("months"))))) > 0.9:
        return "month"
    if words.matching("^[A-Z]$") > 0.85 and (hint in ("middle-name", "given-name") or words.usual() > 8):
        return "initial"
    forms = "|".join(sorted(word for word in word_set("legal-forms") if len(word) > 2))
    if words.matching(rf" ({forms})$") > 0.2 and hint in (None, "name", "full-name"):
        return "organisation"
    if hint in OF_LETTERS:
        return hint
    return _kind_of_unnamed_words(words, folded, hint)


def _kind_of_unnamed_words(words: ValueCounts, folded: ValueCounts, hint: Hint | None) -> Hint:
    if folded.matching(POSTCODE_SHAPE) > 0.6:
        return "postcode"
    street_types = "|".join(sorted(word for word in word_set("streets") if len(word) > 1))
    streets = rf" ({street_types})\b|(STRASSE|STRAAT|WEG|GATAN)\b|^(RUE|CALLE|VIA|RUA) "
    if words.matching(streets) > 0.35 or (words.matching(NUMBERED_ADDRESS) > 0.5 and words.usual() > 30):
        return "street"
    if words.matching(r"\d") > 0.7 and folded.matching(r"[A-Z]{3} ") < 0.5:
        return "identifier" if words.usual() > 30 else "category"
    if words.usual() <= min(15, words.filled / 4) and hint is None:
        return "category"
    return _kind_of_name(words, hint)


def _kind_of_name(words: ValueCounts, hint: Hint | None) -> Hint:
    given, surnames = _known_names()
    if words.matching(r"^(\S+ ){5}") > 0.2:  # a list of people, or a sentence
        return "text"
    if words.matching(" ") > 0.7:
        ends = [text.substitute(words.values, cut, "") for cut in (" .*", ".* ", r"^\S+ | .*")]
        as_given = max(words.share(pc.is_in(end, given)) for end in ends)
        if min(words.share(pc.is_in(end, surnames)) for end in ends[:2]) > max(0.4, as_given):
            return "surname"  # two of them, as in Spain
        return "full-name" if as_given > 0.35 else "text"
    as_given, as_surname = given_name_share(words), words.share(pc.is_in(words.values, surnames))
    if words.matching("^[A-Z]$") > 0.3:
        return "middle-name"
    if as_given > max(as_surname, 0.3):
        return "given-name"
    # Towns and streets share names with people, but there are fewer of them.
    return "surname" if hint == "name" or as_surname > (0.2 if words.chance < 0.025 else 0.6) else "text"


@cache
def _known_names() -> tuple[pa.Array, pa.Array]:
    """Common given names and surnames, from Faker's lists."""
    providers = [
        importlib.import_module(f"faker.providers.person.{locale}").Provider for locale in NAME_LOCALES
    ]
    given, surnames = (
        text.plain(text.fold(pa.array([name for provider in providers for name in getattr(provider, which)])))
        for which in ("first_names", "last_names")
    )
    return given, surnames
