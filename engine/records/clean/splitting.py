"""Cutting a full name or an address line into its parts."""

import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean.text import FLAT_WORDS, plain, substitute, without_titles
from engine.records.clean.words import spellings, word_set
from engine.spec.fields import Part

SURNAME_PARTICLES = "VAN|VON|DE|DEL|DELA|DELLA|DER|DEN|DI|DA|DOS|DU|LA|LE|ST|MC|MAC|BIN|AL|EL|TEN|TER"
SURNAME = rf"(?:(?:{SURNAME_PARTICLES}) )*\S+"
HOUSE_NUMBER = r"\d+[A-Z]?"
DWELLING = r"(?:(?:FLAT|APT|APARTMENT|UNIT|SUITE|STE|STUDIO)\b\.? ?#?|#) ?(?:\d\w*|[A-Z]\d*)\b"
# Wider than what the other parts leave out, which saved specs depend on.
FLAT = rf"(?:\b(?:{FLAT_WORDS})\b\.? ?(?:#|NO\b\.?|NUMBER)?|#) ?(?:\d\w*|[A-Z]\d*)\b"
# British, Canadian, Dutch, Polish, and those of digits alone.
POSTCODE = (
    r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|"
    r"\d{4} ?[A-Z]{2}|\d\d-\d{3}|\d{4,6}(?:-\d{3,4})?"
)


def split(folded: pa.Array, part: Part, surname_first: bool = False) -> pa.Array:
    if part in ("first", "middle", "last"):
        return _of_name(folded, part, surname_first)
    if part == "suffix":  # never the first word, where SR is a title
        return _group(plain(folded), rf" (?P<suffix>{'|'.join(spellings('generations'))})\b", part)
    if part == "flat":
        return _group(folded, rf"(?P<flat>{FLAT})", part)
    return _of_address(folded, part)


def remainder(whole: str, *parts: str) -> str:
    """The words of a value that its parts lack, such as the middle names in a full name."""
    words = whole.split()
    for word in " ".join(parts).split():
        if word in words:
            words.remove(word)
    return " ".join(words)


def _of_name(folded: pa.Array, part: Part, surname_first: bool) -> pa.Array:
    """Both "SMITH, ANN MAY" and a hospital's "SMITH^ANN^MAY" are read as "ANN MAY SMITH"."""
    suffixes = "|".join(sorted(word_set("suffixes")))
    names = substitute(folded, rf",?\s+({suffixes})\.?$|,({suffixes})\.?$", "")
    if surname_first:
        names = substitute(names, rf"^({SURNAME})([^,^]*)$", r"\1,\2")
    # A hyphen holds a double name together until the parts are cut, as it does all that is before a comma.
    names = pc.replace_substring(names, "-", "0HYPHEN0")
    turned = r"^(?P<surname>[^,^]+)[,^](?P<rest>.*\w.*)$"
    surname = substitute(
        without_titles(plain(_group(names, turned, "surname")), keep_alone=True), " ", "0HYPHEN0"
    )
    both = pc.binary_join_element_wise(_group(names, turned, "rest"), surname, " ")
    words = without_titles(plain(pc.if_else(pc.equal(surname, ""), names, both)), keep_alone=True)
    pattern = rf"^(?P<first>\S*)(?: (?P<middle>.*?))??(?: (?P<last>{SURNAME}))?$"
    return pc.replace_substring(_group(words, pattern, part), "0HYPHEN0", " ")


def _of_address(folded: pa.Array, part: Part) -> pa.Array:
    """As in "FLAT 2, 12 HIGH ST, LEEDS LS1 4AB" or "CALLE MAYOR, 12, 28013 MADRID"."""
    line = substitute(substitute(folded, r"[\r\n;]+", ","), DWELLING, "")
    line = substitute(line, rf"^[\s,]*({HOUSE_NUMBER})\s*,|^[\s,]+", r"\1 ")
    line = substitute(line, r"^([^,\d]+),\s*(\d{1,3}[A-Z]?)\s*(,|$)", r"\1 \2\3")
    if part == "postcode":
        ending = _group(line, rf"\d.* (?P<code>{POSTCODE})$", "code")
        return pc.if_else(pc.equal(ending, ""), _group(line, rf",.*\b(?P<code>{POSTCODE})\b", "code"), ending)
    if part == "town":
        town = _group(substitute(line, rf"\b({POSTCODE})\b", ""), r",[\s,]*(?P<town>[^,]*)", "town")
        return substitute(plain(town), " [A-Z]{2}$", "")  # a state
    words = substitute(plain(substitute(line, ",.*", "")), rf"^(\D+) ({HOUSE_NUMBER})$", r"\2 \1")
    return _group(words, rf"^(?:(?P<number>{HOUSE_NUMBER})(?: |$))?(?P<street>.*)$", part)


def _group(values: pa.Array, pattern: str, name: str) -> pa.Array:
    return pc.fill_null(pc.struct_field(pc.extract_regex(values, pattern), name), "")
