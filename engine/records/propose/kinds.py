"""What kind of thing a column holds. Its values decide; its heading chooses among the kinds they allow."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean import dates, text
from engine.records.clean.known_names import known_names
from engine.records.clean.words import spellings, word_set
from engine.records.propose.free_text import are_descriptions, are_organisations, have_words
from engine.records.propose.headings import Hint
from engine.records.propose.names import given_name_share, joined_share, surname_share
from engine.records.propose.profile import ValueCounts

DATE_SHAPE = (
    r"^(\d{1,4}[-/. ]+\d{1,2}[-/. ]+\d{1,4}|\d{7,8}(\.0)?|\d{4}[-/]\d\d|\d\d[-/]\d{4}|.*[A-Z]{3}.*\d\d.*)\.?$"
)
POSTCODE_SHAPE = r"^([A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|\d{4} ?[A-Z]{2}|\d{5}-\d{3,4})$"
PHONE_SHAPE = r"^[(+]|^\d{3}[-. ]\d{3}[-. ]\d{4}$|^0\d+ "
NUMBERED_ADDRESS = r"\b\d{1,4}[A-Z]? [A-Z]{3}|^[A-Z][A-Z ]{6,} \d{1,3}[A-Z]?$"
LONGEST_RANGE = 100
YEARS, MONTHS, DAYS, OLDEST = (1500, 2100), (0, 12), (0, 31), 120

# Shares of a column's values that must fit a description.
FEW = 0.05  # for a mark that only confirms a heading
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
MOST_SEX_CODES = 3  # two, and one for not known
MONTHS_SEEN, DAYS_SEEN, LETTERS_SEEN = 11, 24, 8  # fewer are codes
FEW_NUMBERS, FEW_WORDS, RECORDS_A_VALUE = 12, 15, 4  # a category
MOST_CODES, RECORDS_A_CODE = 40, 20  # a longer list of categories, in a larger file
LONGEST_CODE = 40  # characters, on average; shorter values are not tried as long text
SHORTEST_HASH, SHORTEST_BASE_64, LONGEST_HASH = 8, 22, 128  # characters
MANY_VALUES = 30  # streets and identifiers have more
SURNAME_U = 0.025  # towns, which share their names, agree by chance more often
STREET_WORD_U = 0.005  # the least at which two addresses share their first or last word
OWN_FAMILY = 4  # records of a surname's holders that are not chance, and that a small file makes much of
OVERRULING = 2  # times as many listed surnames as given names, or the reverse, overrule a heading
THINNING = 0.4  # the median house number over the 99th centile; evenly used codes give a half


class ColumnValues:
    """A column's values, read in the several ways that tell kinds apart."""

    def __init__(self, folded: ValueCounts) -> None:
        self.folded = folded

    @cached_property
    def words(self) -> ValueCounts:
        return ValueCounts.of(text.plain(self.folded.values), self.folded.counts)

    @cached_property
    def numbers(self) -> np.ndarray:
        return text.to_numbers(text.clean(self.folded.values, "number"))

    @cached_property
    def are_digits(self) -> bool:
        return self.folded.matching(r"^[-+($ ]*\d[-\d()., /]*(X\d+)?$") > DIGITS

    @cached_property
    def are_letters(self) -> bool:
        """Single letters."""
        return self.words.matching("^[A-Z]$") > ONE_LENGTH

    @cached_property
    def have_a_unit(self) -> bool:
        """As "95 min" has, and "95 Broadway" among other streets has not."""
        if self.folded.matching(r"^\d[\d.,]*( [A-Z]+\.?| ?%)$") <= NEARLY_ALL:
            return False
        units = ValueCounts.of(text.substitute(self.folded.values, r"[\d., ]+", ""), self.folded.counts)
        return units.chance > NEARLY_ALL

    @cached_property
    def are_ranges(self) -> bool:
        """As pages are. The two halves of a code are seldom so near."""
        if self.folded.matching("-") <= MOST:
            return False
        ends = pc.extract_regex(self.folded.values, r"^\D*(?P<low>\d{1,5}) ?-+ ?(?P<high>\d{1,5})\D*$")
        low, high = (text.to_numbers(pc.struct_field(ends, end).fill_null("")) for end in ("low", "high"))
        return self.folded.share((low < high) & (high < low + LONGEST_RANGE)) > MOST

    def are_few(self, most: int) -> bool:
        return self.folded.usual() <= min(most, self.folded.filled / RECORDS_A_VALUE)

    def within(self, low: int, high: int) -> float:
        """The share that are whole numbers in a range."""
        return self.folded.share((self.numbers >= low) & (self.numbers <= high) & (self.numbers % 1 == 0))

    def listed(self, name: str) -> bool:
        return self.words.share(pc.is_in(self.words.values, pa.array(list(spellings(name))))) > NEARLY_ALL


def detect_kind(folded: ValueCounts, hints: Sequence[Hint]) -> Hint:
    """`hints` are what the heading may mean, the likeliest first."""
    values = ColumnValues(folded)
    if folded.mean_length > LONGEST_CODE and are_descriptions(values.words):
        return "description"
    if folded.matching(r"\S@\S") > HALF:
        return "email"
    hint = next((hint for hint in hints if hint in ALLOWS and ALLOWS[hint](values)), None)
    if hint == "date" or (hint not in ("phone", "postcode", "house-number") and _are_dates(folded)):
        return "date"
    if not hint and values.have_a_unit:
        return "number"
    if not hint and values.are_ranges:
        return "text"
    if values.are_digits or hint in ("age", "phone", "number", "year", "day"):
        return hint or _kind_of_digits(values)
    if hints and not hint and values.are_letters:
        return "category"  # the heading names something that they are codes for
    return _kind_of_words(values, hint)


def are_hashes(folded: ValueCounts) -> bool:
    """Whether the values are digests, in hexadecimal or base 64: of one length, with letters among digits."""
    size = round(folded.mean_length)
    if not SHORTEST_HASH <= size <= LONGEST_HASH or folded.matching(r"\d[A-Z]+\d+[A-Z]") < HALF:
        return False
    letters = "A-Z+/=_-" if size >= SHORTEST_BASE_64 else "A-F"
    return folded.matching(f"^[0-9{letters}]{{{size}}}$") > NEARLY_ALL


def could_be_day_numbers(folded: ValueCounts) -> bool:
    """Whether these could be a spreadsheet's dates that lost their format."""
    return folded.matching(r"^-?\d{1,5}(\.\d+)?$") > BULK and folded.matching(r"^[1-5]\d{4}(\.\d+)?$") > MANY


# For each thing that a heading may say, whether the values could be that.
ALLOWS: dict[Hint, Callable[[ColumnValues], bool]] = {
    "date": lambda values: _could_be_dates(values.folded),
    "year": lambda values: (
        values.within(*YEARS) > HALF
        or (values.folded.matching(r"^'?\d\d$") > MOST and values.within(32, 98) > FEW)
    ),
    "month": lambda values: values.within(*MONTHS) > DIGITS or values.listed("months"),
    "day": lambda values: values.within(*DAYS) > DIGITS and not values.are_few(FEW_NUMBERS),
    "age": lambda values: values.folded.share((values.numbers >= 0) & (values.numbers <= OLDEST)) > HALF,
    "number": lambda values: values.folded.share(~np.isnan(values.numbers)) > HALF,
    "sex": lambda values: values.words.usual() <= MOST_SEX_CODES or values.listed("sexes"),
    "phone": lambda values: values.folded.matching(r"(\d\D*){6}") > MOST,
    "postcode": lambda values: min(map(values.words.matching, ("^.{2,10}$", r"\d"))) > DIGITS,
    "house-number": lambda values: values.words.matching(r"^\D{0,4}\d{1,5}(\D|$)") > MOST,
    "flat": lambda values: values.words.matching(r"\d|\b[A-Z]$") > MOST,
    "identifier": lambda values: (
        not values.are_few(MANY_VALUES) and values.folded.matching(" [A-Z]{4}") < HALF
    ),
    "initial": lambda values: values.words.matching("^[A-Z]( ?[A-Z]){0,2}$") > MOST,
    **dict.fromkeys(
        ("street", "organisation", "name"), lambda values: values.words.matching("[A-Z]{2}") > HALF
    ),
    **dict.fromkeys(("place", "birthplace"), lambda values: _could_be_places(values)),
    **dict.fromkeys(
        ("given-name", "middle-name", "surname", "full-name"), lambda values: _could_be_names(values)
    ),
}


def _could_be_dates(folded: ValueCounts) -> bool:
    return (
        could_be_day_numbers(folded) or folded.matching(r"^\d{6}$") > BULK or _are_dates(folded, SOME, HALF)
    )


def _could_be_places(values: ColumnValues) -> bool:
    """Or their codes."""
    are_people = not values.are_few(MANY_VALUES) and given_name_share(values.words) > BULK
    are_addresses = values.words.matching(r"^\d{1,3}[A-Z]? [A-Z]{3}") > MANY
    return (
        not (are_people or are_addresses)
        and values.folded.matching(rf"{POSTCODE_SHAPE}|^\d*\.\d*[1-9]$") < SOME
    )


def _could_be_names(values: ColumnValues) -> bool:
    is_listed = max(given_name_share(values.words), surname_share(values.words)) > HALF
    return values.folded.matching(r"\d") < MANY and (is_listed or not values.are_few(LETTERS_SEEN))


def _are_dates(folded: ValueCounts, shaped: float = MOST, on_calendar: float = READ_AS_DATES) -> bool:
    folded = folded.thinned
    if folded.matching(r"\d") < MOST:
        return False
    if folded.share(pc.match_substring_regex(dates.without_time(folded.values), DATE_SHAPE)) < shaped:
        return False
    return dates.plausible_orders(folded.values, folded.counts)[1] > on_calendar


def _kind_of_digits(values: ColumnValues) -> Hint:
    folded, within = values.folded, values.within
    if folded.matching(r"^0\d{3}") > HALF:  # nobody pads an age or a month so far
        return _kind_of_code(values)
    if within(*YEARS) > NEARLY_ALL:
        return "year"
    if folded.share(values.numbers % 1 > 0) > MANY:
        return "number"
    if within(1, 12) > ALL_BUT_SLIPS and folded.usual() >= MONTHS_SEEN:
        return "month"
    if within(1, 31) > ALL_BUT_SLIPS and folded.usual() >= DAYS_SEEN and within(16, 31) > MANY:
        return "day"
    if values.are_few(FEW_NUMBERS) and within(1000, 99_999) < HALF:
        return "category"
    # House numbers thin out from 1 upwards and have a long tail; ages do neither. Codes leave gaps.
    if within(0, 105) > POSSIBLE_AGES and within(1, 12) < MANY:
        usual = np.sort(values.numbers[: folded.usual()])
        return "age" if (np.diff(usual) <= 1).sum() > HALF * len(usual) else "category"
    return _kind_of_code(values)


def _kind_of_code(values: ColumnValues) -> Hint:
    folded = values.folded
    digits = pc.replace_substring_regex(folded.values, r"\.0$|\D", "")
    by_length = np.bincount(pc.binary_length(digits).to_numpy(), folded.counts)
    length = int(by_length.argmax())
    if length in (10, 11):
        areas = ColumnValues(ValueCounts.of(pc.utf8_slice_codeunits(digits, 0, 3), folded.counts))
        if folded.matching(PHONE_SHAPE) > MANY or (areas.are_few(MOST_CODES) and areas.folded.usual() > 1):
            return "phone"
    if length > 6 or (length > 4 and len(folded.values) > ALL_BUT_SLIPS * folded.filled):
        return "identifier"
    if length >= 4 and by_length[length] > ONE_LENGTH * folded.filled:
        return "postcode"
    middle, top = np.quantile(
        np.nan_to_num(values.numbers), (0.5, 0.99), weights=folded.counts, method="inverted_cdf"
    )
    is_list = folded.usual() <= folded.filled / RECORDS_A_CODE
    return (
        "category"
        if is_list and (folded.usual() <= MOST_CODES or middle > THINNING * top)
        else "house-number"
    )


def _kind_of_words(values: ColumnValues, hint: Hint | None) -> Hint:
    words = values.words
    if values.listed("generations") and words.matching("R$") > MANY:  # I to IV alone are stages
        return "name-suffix"
    if values.listed("sexes") and hint != "initial":
        return "sex"
    if values.listed("months"):
        return "month"
    if words.matching(rf"^({text.FLAT_WORDS}) (\S+ )?\S+$") > MANY and hint in (
        None,
        "flat",
        "house-number",
        "street",
    ):
        return "flat"
    # Codes run from A; initials spread over the alphabet.
    are_initials = words.usual() > LETTERS_SEEN and words.matching("^[M-Z]") > SOME
    if values.are_letters and (hint in ("middle-name", "given-name") or (are_initials and hint is None)):
        return "initial"
    if hint in (None, "name", "full-name") and are_organisations(words):
        return "organisation"
    if hint in ("given-name", "surname"):
        return _given_or_surname(words, hint)
    return hint if hint and hint != "name" else _kind_of_unnamed_words(values, hint)


def _given_or_surname(words: ValueCounts, hint: Hint) -> Hint:
    """The heading's kind, unless the values are plainly of the other: fname may mean family name."""
    as_given, as_surname = given_name_share(words), surname_share(words)
    if len(words.values) < FEW_WORDS:
        return hint
    if as_surname > max(SOME, OVERRULING * as_given):
        return "surname"
    return "given-name" if as_given > max(HALF, OVERRULING * as_surname) else hint


def _kind_of_unnamed_words(values: ColumnValues, hint: Hint | None) -> Hint:
    folded, words = values.folded, values.words
    if folded.matching(POSTCODE_SHAPE) > MOST:
        return "postcode"
    street_types = "|".join(sorted(word for word in word_set("streets") if len(word) > 1))
    streets = rf" ({street_types})\b|(STRASSE|STRAAT|WEG|GATAN)\b|^(RUE|CALLE|VIA|RUA) "
    # Addresses often begin or end with one word, in any language; numbered titles do not.
    ends = (
        ValueCounts.of(text.substitute(words.values, rf"^[\d ]*{one}[\d ]*$", r"\1"), words.counts)
        for one in (r"(\S+).*?", r"(?:.* )?([A-Z]+)")
    )
    is_title = max(end.chance for end in ends) < STREET_WORD_U + 1 / words.filled if words.filled else True
    # A product has its sizes among many words, where an address has its number at one end.
    is_product = have_words(words, 5) and words.matching(r"^(\S+ )?\d") < HALF and folded.matching(",") < HALF
    if words.matching(streets) > KNOWN_WORDS or (
        words.matching(NUMBERED_ADDRESS) > HALF
        and words.usual() > MANY_VALUES
        and not (is_product or is_title)
    ):
        return "street"
    if words.matching(r"\d") > BULK and folded.matching(r"[A-Z]{3} ") < HALF:
        return "identifier" if words.usual() > MANY_VALUES else "category"
    if values.are_letters or (values.are_few(FEW_WORDS) and hint is None):
        return "category"
    if words.matching(r"^(\S+ ){5}") > SOME or _list_people(folded):  # or are sentences
        return "text"
    return _kind_of_phrase(words) if words.matching(" ") > BULK else _kind_of_word(words, hint)


def _list_people(folded: ValueCounts) -> bool:
    """Whether many values are "Ann Lee, Bo Wu", which "Garcia Lopez, Juan Carlos" is not."""
    folded = folded.thinned
    both = pc.extract_regex(folded.values, r"^(?P<one>[^ ,]+) [^,]+(?:, ?| AND | & )(?P<other>[^ ,]+) [A-Z]")
    are_given = [pc.is_in(pc.struct_field(both, name), known_names()[0]) for name in ("one", "other")]
    return folded.share(pc.and_(*are_given)) > MANY


def _kind_of_phrase(words: ValueCounts) -> Hint:
    given, surnames = known_names()
    ends = [text.substitute(words.values, cut, "") for cut in (" .*", ".* ", r"^\S+ | .*")]
    as_given = max(words.share(pc.is_in(end, given)) for end in ends)
    if min(words.share(pc.is_in(end, surnames)) for end in ends[:2]) > max(KNOWN_SURNAMES, as_given):
        return "surname"  # two of them, as in Spain
    last_words = ValueCounts.of(ends[1], words.counts)
    is_named = words.share(pc.or_(pc.is_in(ends[1], given), pc.is_in(ends[1], surnames))) > SOME
    if (
        as_given > KNOWN_WORDS
        and not is_named
        and ColumnValues(last_words).are_few(LETTERS_SEEN)
        and words.matching(r" \S{4,}$") > BULK
    ):
        return "organisation"  # a name and one of a few trades, as in Taylor Bakery
    return "full-name" if as_given > KNOWN_WORDS else "text"


def _kind_of_word(words: ValueCounts, hint: Hint | None) -> Hint:
    as_given, as_surname = given_name_share(words), surname_share(words)
    if words.matching("^[A-Z]$") > MANY:
        return "middle-name"
    if as_given > max(as_surname, MANY):
        return "given-name"
    if max(as_given, as_surname) < SOME and joined_share(words, *known_names()[::-1]) > (
        MANY if hint else MOST
    ):
        return "full-name"  # without a space, as in China
    # Towns and streets share names with people, but there are fewer of them.
    are_many = words.chance < SURNAME_U + OWN_FAMILY / words.filled
    return (
        "surname"
        if words.chance < SOME and as_surname > (FEW if hint else SOME if are_many else MOST)
        else "text"
    )
