"""Standardising text by what it holds. Every function maps an array of strings to one as long."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

from engine.records.clean.points import standard_points
from engine.records.clean.words import spellings, word_set
from engine.spec.kinds import KINDS, Cleaning, Kind

FLAT_WORDS = "FLAT|APT|APARTMENT|APPT|UNIT|SUITE|STE|STUDIO|ROOM|RM|WOHNUNG|WHG|PISO"
SHORTENED_NUMBER = r"\d([.,]\d{1,5})?E\+(0?[89]|[1-9]\d)"  # as a spreadsheet shows a long one
LAST_DIGITS = r"^((X+|9{5,})\d{4}|\d{1,4})$"  # all that is kept of a standardised number
_ENTITY = re.compile(r"&#?\w+;")


def each(values: pa.Array, change: Callable[[str], str]) -> pa.Array:
    return pa.array(list(map(change, values.to_pylist())), pa.string())


def fold(values: pa.Array) -> pa.Array:
    """Trimmed upper-case ASCII, with punctuation kept."""
    if pc.any(escaped := pc.match_substring(values, "&")).as_py():  # as in text that came from web pages
        read = each(values.filter(escaped), lambda text: _ENTITY.sub(lambda one: html.unescape(one[0]), text))
        values = pc.replace_with_mask(values, escaped, read)
    foreign = pc.invert(pc.string_is_ascii(values))
    if pc.any(foreign).as_py():
        values = pc.replace_with_mask(values, foreign, each(values.filter(foreign), _in_latin_letters))
    return pc.ascii_trim_whitespace(pc.ascii_upper(values))


@lru_cache(2**16)  # a proposal folds each value many times
def _in_latin_letters(text: str) -> str:
    return anyascii(unicodedata.normalize("NFKC", text).upper())


def plain(folded: pa.Array) -> pa.Array:
    """Words of letters and digits, one space apart. An apostrophe joins; other punctuation parts."""

    def tidy(values: pa.Array) -> pa.Array:
        joined = substitute(values, r"['`]|^(\d+)\.0+$", r"\1")
        return pc.ascii_trim_whitespace(substitute(joined, "[^A-Z0-9]{2,}|[^A-Z0-9 ]", " "))

    return _unless_simple(folded, tidy)


def clean(folded: pa.Array, kind: Kind) -> pa.Array:
    """The standard form of any kind of value but a date."""
    return CLEANINGS[KINDS[kind].cleaning].apply(folded)


def last_digits(codes: pa.Array) -> pa.Array:
    """The last four characters, with any leading zeros put back."""
    return pc.utf8_lpad(pc.utf8_slice_codeunits(codes, -4), 4, "0")


def distinct_words(*cells: pa.Array) -> pa.Array:
    """The words of several columns as one text, each once."""
    joined = pc.binary_join_element_wise(*map(plain, cells), " ")
    return each(joined, lambda words: " ".join(dict.fromkeys(words.split())))


def seconds(folded: pa.Array) -> pa.Array:
    """Durations such as 3:45, 1:02:10, 3m 45sec or 1 hr. 35 min., in seconds."""
    units = (
        r"^(?:(?P<h>\d{1,4})(?::| ?H[A-Z]*\.? ?))??(?P<m>\d{1,4})(?::| ?M[A-Z]* ?)(?P<s>\d\d?)(?: ?S[A-Z]*)?$"
    )
    folded = substitute(folded, r"^(\d+ ?H(?:RS?|OURS?))\.?$", r"\1 0 MIN")
    parts = pc.extract_regex(substitute(folded, r"(\d) ?MIN[A-Z]*\.?$|(H[A-Z]* ?\d+) ?M$", r"\1\2:0"), units)
    hours, minutes, rest = (to_numbers(pc.fill_null(pc.struct_field(parts, unit), "")) for unit in "hms")
    return from_numbers(np.nan_to_num(hours) * 3600 + minutes * 60 + rest)


def respell(values: pa.Array, standard: dict[str, str]) -> pa.Array:
    """Replace whole words."""
    lists = pc.split_pattern(values, " ")
    words = lists.flatten()
    known = pa.array(list(standard.values())).take(pc.index_in(words, pa.array(list(standard))))
    return pc.binary_join(pa.ListArray.from_arrays(lists.offsets, pc.coalesce(known, words)), " ")


def to_numbers(cleaned: pa.Array) -> np.ndarray:
    """Standardised numbers as floats, NaN where blank."""
    return pc.if_else(pc.equal(cleaned, ""), "nan", cleaned).cast(pa.float64()).to_numpy()


def numbers_or_nan(values: pa.Array) -> np.ndarray:
    """Standardised values of any kind as floats, NaN where they are no number."""
    return to_numbers(pc.if_else(pc.match_substring_regex(values, r"^-?(\d+\.?\d*|\.\d+)$"), values, ""))


def from_numbers(numbers: np.ndarray) -> pa.Array:
    blank = np.isnan(numbers)
    if ((numbers[~blank] % 1 == 0) & (np.abs(numbers[~blank]) < 2**53)).all():
        return pc.fill_null(
            pa.array(np.nan_to_num(numbers).astype(np.int64), mask=blank).cast(pa.string()), ""
        )
    texts = ["" if np.isnan(number) else np.format_float_positional(number, trim="-") for number in numbers]
    return pa.array(texts, pa.string())


def _number(folded: pa.Array) -> pa.Array:
    """Thousands marks, a decimal comma, a unit and a cited year are understood; anything else is blank."""
    if pc.all(pc.match_substring_regex(folded, r"^(-?\d{1,15}(\.\d{1,15})?)?$"), min_count=0).as_py():
        return from_numbers(to_numbers(folded))
    cited = r"^[(\[]?((?:1[5-9]|20)\d\d)(?:[A-E]?[)\]][.,;:]?|[,;:])$"
    text = substitute(folded, rf"^[$+']\s*|\.$|{cited}", r"\1")
    text = substitute(text, r"(\d)\s+[A-Z%]+$|(\d)(?:Y|YRS?|CM|KG|%)$", r"\1\2")
    grouped = pc.match_substring_regex(text, r"^-?[1-9]\d{0,2}([, ']\d{3})+(\.\d+)?$")
    text = pc.if_else(grouped, substitute(text, "[, ']", ""), text)
    continental = pc.match_substring_regex(text, r"^-?[1-9]\d{0,2}(([. ]\d{3})+,\d+|(\.\d{3}){2,})$")
    text = pc.replace_substring(pc.if_else(continental, substitute(text, "[. ]", ""), text), ",", ".")
    valid = pc.match_substring_regex(text, r"^-?(\d{1,30}(\.\d*)?|\.\d+)(E[+-]?\d{1,2})?$")
    return from_numbers(to_numbers(pc.if_else(valid, text, "")))


def _without_number_format(folded: pa.Array) -> pa.Array:
    """Undo what a spreadsheet does to a code that it takes for a number: 1,955 or 1.955E+03."""

    def spell_out(number: str) -> str:
        return "" if re.fullmatch(SHORTENED_NUMBER, number) else f"{float(number.replace(',', '.')):.0f}"

    grouped = pc.match_substring_regex(folded, r"^[1-9]\d{0,2}([,. ]\d{3})+$")
    folded = pc.replace_with_mask(folded, grouped, substitute(folded.filter(grouped), r"\D", ""))
    exponent = pc.match_substring_regex(folded, r"^\d([.,]\d+)?E\+\d\d?$")
    return pc.replace_with_mask(folded, exponent, each(folded.filter(exponent), spell_out))


def _phone(folded: pa.Array) -> pa.Array:
    """The last ten digits without leading zeros, which leaves out country codes and trunk prefixes."""
    folded = _unless_simple(folded, _without_number_format)
    untidy = pc.invert(pc.ascii_is_decimal(folded))
    digits = substitute(folded.filter(untidy), r"\.0$|\(0\)|\s*(X|EXT)\.?\s*\d+$|\D", "")
    return pc.ascii_ltrim(pc.utf8_slice_codeunits(pc.replace_with_mask(folded, untidy, digits), -10), "0")


def _code(folded: pa.Array) -> pa.Array:
    return plain(_unless_simple(folded, _without_number_format))


def _identifier(folded: pa.Array) -> pa.Array:
    return _without_leading_zeros(pc.replace_substring(_code(folded), " ", ""))


def _postcode(folded: pa.Array) -> pa.Array:
    """Few files give the last four digits of a ZIP code."""
    codes = pc.replace_substring(_code(folded), " ", "")
    long = pc.and_(pc.equal(pc.binary_length(codes), 9), pc.ascii_is_decimal(codes))
    return _without_leading_zeros(pc.if_else(long, pc.utf8_slice_codeunits(codes, 0, 5), codes))


def _flat(folded: pa.Array) -> pa.Array:
    return _without_leading_zeros(substitute(plain(folded), rf"\b({FLAT_WORDS}|NO|NUMBER)\b| ", ""))


def _street(folded: pa.Array) -> pa.Array:
    return substitute(respell(plain(folded), spellings("streets")), r"STRASSE\b", "STR")


def _text(folded: pa.Array) -> pa.Array:
    return plain(_unless_simple(folded, lambda values: substitute(values, r"^(HTTPS?://)?(WWW\.)?", "")))


def _organisation(folded: pa.Array) -> pa.Array:
    forms = "|".join(sorted(word_set("legal-forms")))
    return substitute(pc.replace_substring(_text(folded), " AND ", " "), rf"^THE |( ({forms}))+$", "")


def without_titles(words: pa.Array, keep_alone: bool) -> pa.Array:
    titles, suffixes = ("|".join(sorted(word_set(name))) for name in ("titles", "suffixes"))
    bare = _unless_simple(words, lambda values: substitute(values, rf"^(({titles}) )+|( ({suffixes}))+$", ""))
    if keep_alone:
        return bare
    return pc.if_else(pc.is_in(bare, pa.array(sorted(word_set("titles")))), "", bare)


def _without_leading_zeros(words: pa.Array) -> pa.Array:
    """Numbers without leading zeros, which a spreadsheet may have dropped from one file."""
    bare = pc.ascii_ltrim(words, "0")
    return pc.if_else(pc.ascii_is_decimal(words), pc.if_else(pc.equal(bare, ""), "0", bare), words)


def _unless_simple(values: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Change all but values of one word or number, which are spared a regular expression's cost."""
    untidy = pc.invert(pc.or_(pc.ascii_is_alpha(values), pc.ascii_is_decimal(values)))
    return pc.replace_with_mask(values, untidy, change(values.filter(untidy)))


def substitute(values: pa.Array, pattern: str, replacement: str) -> pa.Array:
    return pc.replace_substring_regex(values, pattern, replacement)


class Cleaner(NamedTuple):
    """One way to standardise folded values."""

    apply: Callable[[pa.Array], pa.Array]
    in_words: str = ""  # for the report


_NO_TITLES, _NO_SPACES = "titles and suffixes removed", "spaces and leading zeros removed"
CLEANINGS: dict[Cleaning, Cleaner] = {
    "plain": Cleaner(plain),
    "name": Cleaner(lambda folded: without_titles(plain(folded), keep_alone=False), _NO_TITLES),
    "surname": Cleaner(lambda folded: without_titles(plain(folded), keep_alone=True), _NO_TITLES),
    "initial": Cleaner(lambda folded: pc.utf8_slice_codeunits(plain(folded), 0, 1), "first letter kept"),
    "suffix": Cleaner(
        lambda folded: respell(plain(folded), spellings("generations")), "spellings made uniform"
    ),
    "date": Cleaner(plain, "read as year, month and day"),  # by `dates`, which needs their order
    "number": Cleaner(_number, "read as a number"),
    "sex": Cleaner(lambda folded: respell(plain(folded), spellings("sexes")), "codes made uniform"),
    "numeral": Cleaner(lambda folded: _without_leading_zeros(plain(folded)), "leading zeros removed"),
    "flat": Cleaner(_flat, "words such as Flat and Apt removed"),
    "house-number": Cleaner(lambda folded: _without_leading_zeros(_code(folded)), "leading zeros removed"),
    "street": Cleaner(_street, "street words made uniform"),
    "postcode": Cleaner(_postcode, _NO_SPACES),
    "point": Cleaner(standard_points, "read as degrees of latitude and longitude; 0, 0 taken as blank"),
    "phone": Cleaner(_phone, "last ten digits kept"),
    "email": Cleaner(lambda folded: substitute(folded, r"^MAILTO:|[^!-~]|[<>]", "")),
    "identifier": Cleaner(_identifier, _NO_SPACES),
    "organisation": Cleaner(_organisation, "legal forms removed"),
    "text": Cleaner(_text),
}
