"""Dates in any usual spelling to YYYY-MM-DD, with zeros for an unknown part, which is often typed 99.

A mistyped date keeps its digits even where they are off the calendar: they still tell records apart.
"""

import datetime
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.records.clean.text import substitute, to_numbers
from engine.records.clean.words import spellings
from engine.spec.files import DateOrder

EXCEL_EPOCH = datetime.date(1899, 12, 30)
USUAL_CENTURY_END = 2029  # as in spreadsheets; today's date would make results change from year to year
TIME_OF_DAY = r"[T ]\s*\d{1,2}:\d\d.*$"
EAST_ASIAN = r"^(\d{4}) ?(?:NIAN|NYEON) ?(\d\d?) ?(?:YUE|WOL) ?(\d\d?) ?(?:RI|IL)$"  # once transliterated
YEAR_MONTH = r"(?:1[5-9]|20)\d\d(?:0\d|1[0-2]|99)"
THREE_NUMBERS = r"^(?P<first>\d{1,4})[-/. ](?P<second>\d{1,4})[-/. ](?P<third>\d{1,4})$"
LOOKALIKES = str.maketrans("OQILZSGB|", "001125681")
UNKNOWN = (0, 0, 0)
DATES_TRIED = 3000  # to settle a column's order; unusual spellings take a Python loop
NEARLY_ALL = 0.9  # of the dates of six digits
OUTVOTED = 3  # to one, before an order loses: some clerks swap day and month
READS_DIFFERENTLY = 0.05  # of the dates, for two orders to be worth a question
ORDER_WORDS: dict[DateOrder, str] = {
    "ymd": "year first", "dmy": "day first", "mdy": "month first", "excel": "spreadsheet day numbers",
}  # fmt: skip


def to_iso(folded: pa.Array, order: DateOrder, century_ends: int | None = None) -> pa.Array:
    days = without_time(folded).dictionary_encode()
    year, month, day = parse_all(days.dictionary, order)
    if century_ends:
        year = np.where(year, century_ends - (century_ends - year) % 100, 0)
    parts = (
        pc.utf8_lpad(pa.array(part).cast(pa.string()), width, "0")
        for part, width in ((year, 4), (month, 2), (day, 2))
    )
    return pc.if_else(year | month | day != 0, pc.binary_join_element_wise(*parts, "-"), "").take(
        days.indices
    )


def day_range(values: pa.Array) -> tuple[Floats, Floats]:
    """The earliest and the latest day that each standardised date allows, counted from 1 January 1970.

    A date without a year, like a blank, allows any: minus and plus infinity. So does a part that is off the
    calendar, within the parts before it.
    """
    first = _days_allowed(pc.utf8_slice_codeunits(values, 0, 10))
    return first[0], _days_allowed(pc.utf8_slice_codeunits(values, -10))[1]


def _days_allowed(days: pa.Array) -> tuple[Floats, Floats]:
    digits = np.nan_to_num(to_numbers(pc.replace_substring(days, "-", ""))).astype(np.int64)
    year, month, day = digits // 10_000, digits // 100 % 100, digits % 100
    has_month = (month >= 1) & (month <= 12)
    months = (year - 1970) * 12 + np.where(has_month, month - 1, 0)
    first, after = (
        one.astype("datetime64[M]").astype("datetime64[D]").astype(float)
        for one in (months, months + np.where(has_month, 1, 12))
    )
    has_day = has_month & (day >= 1) & (first + day <= after)
    first, last = np.where(has_day, first + day - 1, (first, after - 1))
    return np.where(year > 0, first, -np.inf), np.where(year > 0, last, np.inf)


def spelt_days(days: Floats) -> pa.Array:
    """The reverse of `day_range` for single days; blank for one that is not in the years 1 to 9999."""
    known = (days > -719_163) & (days < 2_932_897)
    return pc.fill_null(
        pa.array(np.where(known, days, 0).astype(np.int32), pa.date32(), ~known).cast(pa.string()), ""
    )


def shifted(values: pa.Array, days: int) -> pa.Array:
    """Whole dates moved by some days. Partial ones stay."""
    first, last = day_range(values)
    return pc.if_else(first == last, spelt_days(first + days), values)


def births_allowed(events: pa.Array, ages: Floats) -> pa.Array:
    """The first and last day of birth, as FIRST/LAST, of people who were of these ages on these dates."""

    def years_before(days: Floats, years: Floats) -> Floats:
        known = np.isfinite(days) & (np.abs(years) < 200)
        day = np.where(known, days, 0).astype("datetime64[D]")
        month = day.astype("datetime64[M]")
        earlier = (month - 12 * np.where(known, years, 0).astype(int)).astype("datetime64[D]")
        return np.where(known, (earlier + (day - month.astype("datetime64[D]"))).astype(float), np.nan)

    first, last = day_range(events)
    ends = spelt_days(years_before(first, ages // 1 + 1) + 1), spelt_days(years_before(last, ages // 1))
    return substitute(pc.binary_join_element_wise(*ends, "/"), "^/.*|.*/$", "")


def are_year_months(folded: pa.Array) -> bool:
    """Whether the dates of six digits are years and months, as 193808 is, and not two digits a part."""
    six = folded.filter(pc.match_substring_regex(folded, r"^\d{6}$"))
    return (pc.mean(pc.match_substring_regex(six, f"^{YEAR_MONTH}$")).as_py() or 0) > NEARLY_ALL


def with_months_padded(folded: pa.Array) -> pa.Array:
    return substitute(folded, f"^({YEAR_MONTH})$", r"\100")


def without_time(folded: pa.Array) -> pa.Array:
    """With Chinese, Japanese and Korean dates in digits, too."""
    return substitute(substitute(folded, TIME_OF_DAY, ""), EAST_ASIAN, r"\1-\2-\3")


def parse(text: str, order: DateOrder) -> tuple[int, int, int]:
    """Year, month and day. A month's name or a leading four-digit year overrules `order`."""
    if re.search("[A-Z]{3}", text):
        words = re.findall(r"[A-Z]+|\d+", text)
        months = [
            spellings("months")[word] for word in words if word.isalpha() and word in spellings("months")
        ]
        if months:
            return _with_named_month(int(months[-1]), [word for word in words if word.isdigit()])
    text = re.sub(r"^(C|CA|ABT|ABOUT|CIRCA)\b\.?\s*|^C(?=\d{4}$)|(?<=^\d{8})\.0$|\.$", "", text)
    if order == "excel" and re.fullmatch(r"-?\d{1,5}(\.\d+)?", text):
        date = EXCEL_EPOCH + datetime.timedelta(int(float(text)))
        return date.year, date.month, date.day
    if sum(map(str.isdigit, text)) < 3 or not re.search("[0-8]", text):
        return UNKNOWN
    parts = re.split(r"\s*[-/.,]\s*|\s+", text.translate(LOOKALIKES))
    if len(parts) == 1:
        parts = _cut_digits(parts[0], order)
    if len(parts) == 2:
        parts = [*parts, ""] if len(parts[0]) == 4 else [parts[1], parts[0], ""] if len(parts[1]) == 4 else []
    elif len(parts) == 3 and len(parts[0]) != 4 and (order in ("dmy", "mdy") or len(parts[2]) == 4):
        parts = [parts[2], parts[0], parts[1]] if order == "mdy" else parts[::-1]
    if len(parts) != 3:
        return UNKNOWN
    return _year(parts[0]), _small(parts[1]), _small(parts[2])


def parse_all(texts: pa.Array, order: DateOrder) -> Ints:
    """(3, texts): each one's `parse`, with no Python loop over those of three numbers, or all digits."""
    year_last = order in ("dmy", "mdy")
    cut, dashed = texts, r"\1-\2-\3"
    if year_last:  # as `_cut_digits` reads them
        cut = substitute(substitute(cut, r"^(\d{7})$", r"0\1"), r"^(\d\d)(\d\d)((?:1[5-9]|20)\d\d)$", dashed)
        cut = substitute(cut, r"^(0\d|1[0-7]|2[1-9]|[3-9]\d)(\d\d)(\d{4})$", dashed)
    found = pc.extract_regex(substitute(cut, r"^(\d{4})(\d\d)(\d\d)$", dashed), THREE_NUMBERS)
    is_usual = np.asarray(pc.and_(found.is_valid(), pc.match_substring_regex(texts, "[0-8]")), bool)
    parts = found.filter(is_usual).flatten()
    number = np.array([part.cast(pa.int64()).to_numpy() for part in parts])
    digits = np.array([pc.binary_length(part).to_numpy() for part in parts])
    is_turned = (digits[0] != 4) & (year_last | (digits[2] == 4))
    turned = [2, 0, 1] if order == "mdy" else [2, 1, 0]
    number, digits = (np.where(is_turned, one[turned], one) for one in (number, digits))
    number[0] = np.where(digits[0] == 2, USUAL_CENTURY_END - (USUAL_CENTURY_END - number[0]) % 100, number[0])
    number[1:] *= (digits[1:] <= 2) & (number[1:] != 99)
    read = np.empty((3, len(texts)), np.int64)
    read[:, is_usual] = number
    others = [parse(text, order) for text in texts.filter(~is_usual).to_pylist()]
    read[:, ~is_usual] = np.reshape(others, (-1, 3)).T
    return read


def from_parts(year: str, month: str = "", day: str = "") -> str:
    """Three cells as one date, spelt year first."""
    return f"{_year(year):04}-{_small(spellings('months').get(month, month)):02}-{_small(day):02}"


def plausible_orders(folded: pa.Array, counts: Ints) -> tuple[list[DateOrder], float]:
    """The orders that read these distinct values best, and the share that they put on the calendar.

    More than one order means that the values cannot settle it.
    """
    step = max(1, len(folded) // DATES_TRIED)
    texts, weights = without_time(folded[::step]), counts[::step]
    orders: tuple[DateOrder, ...] = ("ymd", "dmy", "mdy")
    read = {order: parse_all(texts, order) for order in orders}
    valid = {order: _is_on_calendar(*read[order]) for order in orders}
    if any(
        re.fullmatch(r"\d\d?\D+\d\d?\D+\d{4}", text) for text in texts[:50].to_pylist()
    ) and np.array_equal(read["ymd"], read["dmy"]):
        orders = orders[1:]
    best = max(orders, key=lambda order: weights[valid[order]].sum())
    rivals = [
        order
        for order in orders
        if weights[valid[best] & ~valid[order]].sum() <= OUTVOTED * weights[valid[order] & ~valid[best]].sum()
        and (read[order] != read[best]).any(axis=0).sum() > READS_DIFFERENTLY * len(texts)
    ]
    return [best, *rivals], float(weights[valid[best]].sum() / max(weights.sum(), 1))


def _is_on_calendar(year: Ints, month: Ints, day: Ints) -> Flags:
    return (year >= 1000) & (year <= 2100) & (month <= 12) & (day <= 31)


def _with_named_month(month: int, numbers: list[str]) -> tuple[int, int, int]:
    if len(numbers) == 1:
        return (_year(numbers[0]), month, 0) if len(numbers[0]) > 2 else (0, month, int(numbers[0]))
    if len(numbers) != 2:
        return UNKNOWN
    year, day = numbers if len(numbers[0]) > 2 else numbers[::-1]
    return _year(year), month, _small(day)


def _cut_digits(digits: str, order: DateOrder) -> list[str]:
    if len(digits) == 4:
        return [digits, "", ""]
    year_last = order in ("dmy", "mdy")
    if len(digits) in (5, 7) and year_last:  # a spreadsheet dropped the leading zero
        digits = "0" + digits
    if re.fullmatch(YEAR_MONTH, digits) and digits[2:4] > ("12" if order == "ymd" else "99"):
        return [digits[:4], digits[4:], ""]  # read the other way, it would have no month
    if len(digits) == 6:
        return [digits[:2], digits[2:4], digits[4:]]
    if len(digits) != 8:
        return []
    if year_last and ("15" <= digits[4:6] <= "20" or not "18" <= digits[:2] <= "20"):
        return [digits[:2], digits[2:4], digits[4:]]
    return [digits[:4], digits[4:6], digits[6:]]


def _year(digits: str) -> int:
    if not digits.isdecimal() or len(digits) > 4:
        return 0
    return USUAL_CENTURY_END - (USUAL_CENTURY_END - int(digits)) % 100 if len(digits) == 2 else int(digits)


def _small(digits: str) -> int:
    return int(digits) if digits.isdecimal() and len(digits) <= 2 and digits != "99" else 0
