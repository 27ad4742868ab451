"""The files of Stata, SPSS and SAS."""

import datetime
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from engine.errors import PairdeskError
from engine.records.limits import check_size
from engine.records.read.grid import Grid
from engine.records.read.typed_files import as_single, cell_text, unreadable
from engine.records.table import name_key
from engine.spec.files import Source

MOSTLY_LABELLED = 0.9  # of a column's values; a number such as an age has labels for only a few

_1960, _1582 = datetime.datetime(1960, 1, 1), datetime.datetime(1582, 10, 14)


def _months(count: float) -> str:
    year, month = divmod(int(count), 12)
    return f"{1960 + year:04}-{month + 1:02}"


def _stata_week(count: float) -> datetime.datetime:
    year, week = divmod(int(count), 52)
    return datetime.datetime(1960 + year, 1, 1) + datetime.timedelta(weeks=week)


def _seconds(count: float) -> datetime.timedelta:
    return datetime.timedelta(seconds=count)


def _clock(seconds: float) -> str:
    return str(_seconds(seconds)).zfill(8)


# A date is stored as a number, and only its display format tells what that counts. pyreadstat knows fewer
# than half of the formats, and takes the seconds of DTDATE for days. The first that fits a name's start wins.
_COUNTS: dict[str, dict[str, Callable[[float], object]]] = {
    "stata": {
        r"%-?t[cC](?![^#]*[YD])[Hh]{2}": lambda count: _clock(count / 1000 % 86_400),
        r"%-?t[cC]": lambda count: _1960 + _seconds(count / 1000),
        r"%-?t?d": lambda count: _1960 + datetime.timedelta(count // 1),
        r"%-?tw": _stata_week,
        r"%-?tm": _months,
        r"%-?tq": lambda count: _months(3 * count),
        r"%-?th": lambda count: _months(6 * count),
    },
    "spss": {
        r"[AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS": lambda count: _1582 + _seconds(count),
        r"[DM]?TIME": _clock,
    },
    "sas": {
        r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|WEEKV|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
        r"|([BE]|IS)8601(D[NTXZ]|LX))[\d.]*$": lambda count: _1960 + _seconds(count),
        r"(H?DATE|HEBDATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MINGUO|NENGO|MONNAME|MONTH|MONYY|YYMON|YEAR|QTRR?"
        r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPSZ]?|(WEEK|WORD)DAT[EX]|WEEKDAY|(YY)?WEEK[UVW]"
        r"|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|([BE]|IS)8601DA)[\d.]*$": (
            lambda count: _1960 + datetime.timedelta(count // 1)
        ),
        r"(TIME(AMPM)?|TOD|HHMM|HOUR|MMSS|NLTIM(E|AP)|([BE]|IS)8601(T[MXZ]|LZ))[\d.]*$": _clock,
    },
}
_SHOWS_NO_DAY = re.compile(r"MOYR|QYR|(DT)?(MONYY|YEAR|YYQ)|YYMON|MMYY|YYMM(?!DD)|NLDATE(YM|YQ|YR)|...DFMY")


def read_statistical(path: Path, source: Source) -> Grid:
    """Coded values are read as their labels, since two files seldom share codes."""
    columns, about = _stored_values(path, source)
    texts = {}
    for name, cells in columns.items():
        spelt: dict[Any, str] = {cell: cell_text(cell) for cell in set(cells)}
        filled = [cell for cell, text in spelt.items() if text]
        if about.readstat_variable_types[name] == "float":
            spelt |= {cell: cell_text(as_single(cell)) for cell in filled}
        if about.readstat_variable_types[name] != "string":
            spelt |= _dates(filled, str(source.format), about.original_variable_types.get(name) or "")
        labels = about.variable_value_labels.get(name, {})
        labelled = sum(cell in labels for cell in cells) if labels else 0
        if labelled and labelled >= MOSTLY_LABELLED * sum(bool(spelt[cell]) for cell in cells):
            spelt |= labels
        texts[name] = pa.array([spelt[cell] for cell in cells], pa.string())
    table = pa.table(texts)
    return Grid(table, np.arange(len(table)) + 1, source)


def _stored_values(path: Path, source: Source) -> tuple[dict[str, list[Any]], Any]:
    import pyreadstat

    read = {
        "stata": pyreadstat.read_dta,
        "spss": pyreadstat.read_por if path.suffix.lower() == ".por" else pyreadstat.read_sav,
        "sas": pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat,
    }[str(source.format)]
    kind = f"a {str(source.format).upper()} file"
    options: dict[str, object] = {"output_format": "dict", "disable_datetime_conversion": True}
    if source.encoding and read is not pyreadstat.read_por:  # a portable file has its own table of letters
        if name_key(source.encoding).startswith(("utf16", "utf32")):
            raise PairdeskError(
                f"{path.name} is {kind}, which is never in {source.encoding}. Choose another encoding."
            )
        options["encoding"] = source.encoding
    try:
        _, about = read(path, metadataonly=True, **options)
        check_size(path.name, about.number_rows or 0, about.number_columns)
        columns, about = read(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise PairdeskError(
                f"The text in {path.name} is not in the encoding {source.encoding or 'that it claims'}. "
                "Name its encoding (--encoding), such as cp1252."
            ) from error
        raise unreadable(path, kind, error) from error
    return {name: list(cells) for name, cells in columns.items()}, about


def _dates(numbers: list[float], program: str, shown_as: str) -> dict[float, str]:
    """Each number as the date or time that it counts; none, if the format is not of dates."""
    shown_as = shown_as if program == "stata" else shown_as.upper()
    counted = next((one for names, one in _COUNTS[program].items() if re.match(names, shown_as)), None)
    dates = {}
    for number in numbers if counted else ():
        try:
            dates[number] = cell_text(counted and counted(number))
        except (OverflowError, ValueError):
            continue  # no date is so far off: it is a code, or was typed as 19850304
    if _SHOWS_NO_DAY.match(shown_as):  # the first day then stands for a whole year or month
        for unknown in ("-01-01",) * ("YEAR" in shown_as) + ("-01",):
            if all(date.endswith(unknown) for date in dates.values()):
                return {number: date.removesuffix(unknown) for number, date in dates.items()}
    return dates
