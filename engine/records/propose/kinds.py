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

# Shares of a column's values that must fit a description.
SOME = 0.2  # for a mark that little else has, such as Ltd
MANY = 0.3  # for a mark that only part of a kind has, such as a name being on a list
KNOWN_WORDS = 0.35  # street words, or given names in a full name
KNOWN_SURNAMES = 0.4  # at both ends of a double surname
HALF = 0.5
MOST = 0.6  # for a shape that varies within its kind
BULK = 0.7
READ_AS_DATES = 0.75  # eight-digit codes fall on the calendar less often
DIGITS = 0.8  # leaves room for words among the numbers
ONE_LENGTH = 0.85  # leaves room for slips that add or drop a character
NEARLY_ALL = 0.9  # for a closed list of words, or a range
ALL_BUT_SLIPS = 0.95
POSSIBLE_AGES = 0.97  # house numbers have a longer tail

# How many different values are usual.
MONTHS_SEEN, DAYS_SEEN, LETTERS_SEEN = 11, 24, 8  # fewer are codes
FEW_NUMBERS, FEW_WORDS, RECORDS_A_VALUE = 12, 15, 4  # a category
MOST_CODES, RECORDS_A_CODE = 40, 20  # a longer list of categories, in a larger file
MANY_VALUES = 30  # streets and identifiers have more
SURNAME_U = 0.025  # towns, which share their names, agree by chance more often


def detect_kind(folded: ValueCounts, hint: Hint | None) -> Hint:
    if folded.matching(r"\S@\S") > HALF:
        return "email"
    if _holds_dates(folded, hint):
        return "date"
    if folded.matching(r"^[-+($ ]*\d[-\d()., /]*(X\d+)?$") > DIGITS or (
        hint in ("age", "phone") and folded.matching(r"\d") > DIGITS
    ):
        return _kind_of_digits(folded, hint)
    return _kind_of_words(ValueCounts.of(text.plain(folded.values), folded.counts), folded, hint)


def could_be_day_numbers(folded: ValueCounts) -> bool:
    """Whether these could be a spreadsheet's dates that lost their format."""
    return folded.matching(r"^-?\d{1,5}(\.\d+)?$") > BULK and folded.matching(r"^[1-5]\d{4}(\.\d+)?$") > MANY


def given_name_share(words: ValueCounts) -> float:
    return words.share(pc.is_in(words.values, _known_names()[0]))


def _holds_dates(folded: ValueCounts, hint: Hint | None) -> bool:
    if hint == "date" and (could_be_day_numbers(folded) or folded.matching(r"^\d{6}$") > BULK):
        return True
    if hint in ("phone", "postcode", "house-number") or folded.matching(r"\d") < MOST:
        return False
    shaped = folded.share(pc.match_substring_regex(dates.without_time(folded.values), DATE_SHAPE))
    if shaped < (SOME if hint == "date" else MOST):
        return False
    return dates.plausible_orders(folded.values, folded.counts)[1] > (
        HALF if hint == "date" else READ_AS_DATES
    )


def _kind_of_digits(folded: ValueCounts, hint: Hint | None) -> Hint:
    numbers = text.to_numbers(text.clean(folded.values, "number"))

    def within(low: int, high: int) -> float:
        return folded.share((numbers >= low) & (numbers <= high))

    if hint in OF_DIGITS and (hint not in RANGES or within(*RANGES[hint]) > HALF):
        return hint
    if folded.matching(r"^0\d{3}") > HALF:  # nobody pads an age or a month so far
        return _kind_of_code(folded)
    if within(1500, 2100) > NEARLY_ALL:
        return "year"
    if folded.share(numbers % 1 > 0) > MANY:
        return "number"
    if within(1, 12) > ALL_BUT_SLIPS and folded.usual() >= MONTHS_SEEN:
        return "month"
    if within(1, 31) > ALL_BUT_SLIPS and folded.usual() >= DAYS_SEEN and within(16, 31) > MANY:
        return "day"
    if folded.usual() <= min(FEW_NUMBERS, folded.filled / RECORDS_A_VALUE):
        return "category"
    # House numbers thin out from 1 upwards and have a long tail; ages do neither.
    if within(0, 105) > POSSIBLE_AGES and within(1, 12) < MANY:
        return "age"
    return (
        "category"
        if folded.usual() <= min(MOST_CODES, folded.filled / RECORDS_A_CODE)
        else _kind_of_code(folded)
    )


def _kind_of_code(folded: ValueCounts) -> Hint:
    lengths = pc.binary_length(pc.replace_substring_regex(folded.values, r"\.0$|\D", "")).to_numpy()
    by_length = np.bincount(lengths, folded.counts)
    length = int(by_length.argmax())
    if length in (10, 11) and folded.matching(r"^[(+]|^\d{3}[-. ]\d{3}[-. ]\d{4}$|^0\d+ ") > MANY:
        return "phone"
    if length > 6 or (length > 4 and len(folded.values) > ALL_BUT_SLIPS * folded.filled):
        return "identifier"
    return "postcode" if length >= 4 and by_length[length] > ONE_LENGTH * folded.filled else "house-number"


def _kind_of_words(words: ValueCounts, folded: ValueCounts, hint: Hint | None) -> Hint:
    if (
        words.share(pc.is_in(words.values, pa.array(list(spellings("sexes"))))) > NEARLY_ALL
        and hint != "initial"
    ):
        return "sex"
    if words.share(pc.is_in(words.values, pa.array(list(spellings("months"))))) > NEARLY_ALL:
        return "month"
    if words.matching("^[A-Z]$") > ONE_LENGTH and (
        hint in ("middle-name", "given-name") or words.usual() > LETTERS_SEEN
    ):
        return "initial"
    forms = "|".join(sorted(word for word in word_set("legal-forms") if len(word) > 2))
    if words.matching(rf" ({forms})$") > SOME and hint in (None, "name", "full-name"):
        return "organisation"
    if hint in OF_LETTERS:
        return hint
    return _kind_of_unnamed_words(words, folded, hint)


def _kind_of_unnamed_words(words: ValueCounts, folded: ValueCounts, hint: Hint | None) -> Hint:
    if folded.matching(POSTCODE_SHAPE) > MOST:
        return "postcode"
    street_types = "|".join(sorted(word for word in word_set("streets") if len(word) > 1))
    streets = rf" ({street_types})\b|(STRASSE|STRAAT|WEG|GATAN)\b|^(RUE|CALLE|VIA|RUA) "
    if words.matching(streets) > KNOWN_WORDS or (
        words.matching(NUMBERED_ADDRESS) > HALF and words.usual() > MANY_VALUES
    ):
        return "street"
    if words.matching(r"\d") > BULK and folded.matching(r"[A-Z]{3} ") < HALF:
        return "identifier" if words.usual() > MANY_VALUES else "category"
    if words.usual() <= min(FEW_WORDS, words.filled / RECORDS_A_VALUE) and hint is None:
        return "category"
    return _kind_of_name(words, hint)


def _kind_of_name(words: ValueCounts, hint: Hint | None) -> Hint:
    given, surnames = _known_names()
    if words.matching(r"^(\S+ ){5}") > SOME:  # a list of people, or a sentence
        return "text"
    if words.matching(" ") > BULK:
        ends = [text.substitute(words.values, cut, "") for cut in (" .*", ".* ", r"^\S+ | .*")]
        as_given = max(words.share(pc.is_in(end, given)) for end in ends)
        if min(words.share(pc.is_in(end, surnames)) for end in ends[:2]) > max(KNOWN_SURNAMES, as_given):
            return "surname"  # two of them, as in Spain
        return "full-name" if as_given > KNOWN_WORDS else "text"
    as_given, as_surname = given_name_share(words), words.share(pc.is_in(words.values, surnames))
    if words.matching("^[A-Z]$") > MANY:
        return "middle-name"
    if as_given > max(as_surname, MANY):
        return "given-name"
    # Towns and streets share names with people, but there are fewer of them.
    return (
        "surname" if hint == "name" or as_surname > (SOME if words.chance < SURNAME_U else MOST) else "text"
    )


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
