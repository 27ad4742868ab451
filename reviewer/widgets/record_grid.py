"""Several records as a grid of marked values, for panes of rich text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.review.cards import Value
from reviewer import theme
from reviewer.widgets.rich_text import cell, escaped, isolated, marked, muted, table


class Entry(NamedTuple):
    """One record in a grid."""

    title: str  # markup, as is `remark`
    values: Sequence[Value]
    remark: str = ""
    chosen: bool = False
    goes_on: bool = False  # the next entry belongs with this one


def caption(name: str) -> str:
    """A column's name in words, so that it can wrap: "dateOfBirth" gives "date of birth"."""
    spaced = re.sub(r"(?<=[a-z])[A-Z](?=[a-z])", lambda found: f" {found[0].lower()}", name)
    return spaced.replace("_", " ")


def heading(text: str, hint: str = "") -> str:
    style = f"margin-top:{theme.scaled(10)}px; margin-bottom:2px"
    return f'<p style="{style}"><b>{escaped(text)}</b>&nbsp; {muted(hint)}</p>'


def value_markup(value: Value, tint: str = "") -> str:
    if not value.text:
        return muted("–")
    return isolated(marked(value.text, value.marks, tint or theme.colours().review_soft), value.text)


def in_rows(headings: Sequence[str], entries: Sequence[Entry], padding: float = 2) -> str:
    """A row for each record."""
    filled, has_remarks = _filled(headings, entries), any(entry.remark for entry in entries)
    rows = ["".join(map(cell, ["", *(muted(caption(headings[at])) for at in filled), *[""] * has_remarks]))]
    for entry in entries:
        style = _background(entry) + "border-bottom:0px;" * entry.goes_on
        texts = [*(value_markup(entry.values[at]) for at in filled), *[entry.remark] * has_remarks]
        rows.append(
            cell(entry.title, f"{style} white-space:pre") + "".join(cell(text, style) for text in texts)
        )
    return table(rows, padding)


def in_columns(headings: Sequence[str], entries: Sequence[Entry], across: int) -> str:
    """A column for each record, in bands of `across`."""
    bands, share = [], 100 // (across + 1)
    for start in range(0, len(entries), across):
        band = entries[start : start + across]
        lines = [("", [entry.title for entry in band])]
        lines += [
            (headings[at], [value_markup(entry.values[at]) for entry in band])
            for at in _filled(headings, band)
        ]
        lines += [("", [entry.remark for entry in band])] * any(entry.remark for entry in band)
        width = f'width="{share}%"'
        rows = (
            cell(muted(caption(name)), "", width)
            + "".join(cell(text, _background(entry), width) for text, entry in zip(texts, band, strict=True))
            + cell("", "", width) * (across - len(band))
            for name, texts in lines
        )
        bands.append(table(rows, 2))
    return '<p style="font-size:4pt; margin:0">&nbsp;</p>'.join(bands)


def _filled(headings: Sequence[str], entries: Sequence[Entry]) -> list[int]:
    return [at for at in range(len(headings)) if any(entry.values[at].text for entry in entries)]


def _background(entry: Entry) -> str:
    return f"background-color:{theme.colours().selection};" * entry.chosen
