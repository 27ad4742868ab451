"""Recognising a file's id by its values, whatever its heading."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from engine.records.ids import has_row_ids, with_id
from engine.records.propose.headings import heading_words, hints_of, is_national_number
from engine.records.table import RecordTable

_ROWS_TRIED = 1000
_HEADING = r"(id|key|\bno|\bnr|\bnum|number|nummer|numero|\bref|reference|\bmrn|\burn|serial|code)\b"
_CODE = r"^[\pL\d_./#:-]*\d[\pL\d_./#:-]*$"
# A decimal, a date or a social security number
_VALUE = r"^(-?\d+\.\d+|\d{1,4}[./-]\w{1,3}[./-]\d{2,4}|(19|20)\d\d[01]\d[0-3]\d)$"


def likely_id(table: RecordTable, unused: Iterable[str]) -> str | None:
    """The column to know the records by, if they have none yet and the analyst has not asked for none.

    It is one that is `unused`, and so no evidence of a match, and that gives every record a code of its own.
    Ids leave in every export, so a national number, a phone or a date is never taken.
    """
    if table.source.id_column is not None:
        return None
    names = [name for name in unused if set(hints_of(name)) <= {"identifier"} or says_id(name)]
    signs = {name: _signs(table, name) for name in names if not _is_personal(name)}
    ranked = sorted((name for name in signs if any(signs[name])), key=lambda name: signs[name], reverse=True)
    return next((name for name in ranked if with_id(table, name) is not None), None)


def mistakable_rows(*tables: RecordTable) -> str:
    """A sentence, if a table was saved with bare row numbers for ids although it has ids of its own."""
    for table in tables:
        is_bare = table.source.id_column is None and not has_row_ids(table)
        if is_bare and (name := likely_id(table, table.columns.column_names)):
            return (
                f'The ids of {table.name} in this project are row numbers, and not those of "{name}". Link '
                "again to have it known by its own ids; labels and person numbers follow."
            )
    return ""


def says_id(name: str) -> bool:
    return bool(re.search(_HEADING, heading_words(name)))


def _is_personal(name: str) -> bool:
    return is_national_number(name) or not {"phone", "postcode", "house-number", "flat"}.isdisjoint(
        hints_of(name)
    )


def _signs(table: RecordTable, name: str) -> tuple[bool, ...]:
    """What sets an id apart from an amount that happens never to repeat, the strongest sign first."""
    cells = pc.utf8_trim_whitespace(table.columns[name][:_ROWS_TRIED]).combine_chunks()

    def all_match(pattern: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(cells, pattern)).as_py())

    if not all_match(_CODE) or all_match(_VALUE):
        return ()
    padded = pc.utf8_lpad(cells, pc.max(pc.utf8_length(cells)).as_py())
    in_order = len(cells) > 2 and pc.all(pc.less(padded[:-1], padded[1:])).as_py()
    has_prefix = all_match(r"^\pL") and len(pc.unique(pc.utf8_slice_codeunits(cells, 0, 1))) == 1
    return says_id(name), name == table.columns.column_names[0], has_prefix, in_order
