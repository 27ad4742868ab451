"""Two records, or two whole people, aligned field by field, with their differences marked."""

from __future__ import annotations

from itertools import zip_longest
from typing import TYPE_CHECKING

from engine.review.cards import CardLine, PairCard
from reviewer import theme
from reviewer.widgets.layout import is_narrow
from reviewer.widgets.record_grid import caption, heading, value_markup
from reviewer.widgets.rich_text import RichText, cell, muted, plain, table

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_SIGNS = {"same": "=", "compatible": "(=)", "close": "≈", "differs": "≠", "blank": "", "ignored": "∅"}
_ROOMY_LINES = 10
_MOST_VALUES = 4  # of one person on one line; the list of records has the rest


class PairView(RichText):
    def __init__(self, *, large: bool = False) -> None:
        super().__init__("The two records")
        self.card: PairCard | None = None
        self._large = large

    def show_pair(self, analysis: Analysis, row_a: int, row_b: int) -> None:
        """Show a pair to the analyst, with no column masked or hidden."""
        from engine.pipeline.project.queue import (
            pair_card,  # loads the model's code, which a clerk does without
        )

        self.show_card(pair_card(analysis, int(row_a), int(row_b)))

    def show_card(self, card: PairCard | None) -> None:
        if card == self.card:
            return
        self.card = card
        self.redraw()
        spoken = (
            (
                f"{line.name}, {line.agreement}: {line.values[0].text}; {line.values[1].text}."
                for line in card.lines
            )
            if card
            else ()
        )
        self.setAccessibleDescription(" ".join(spoken))

    def clear(self) -> None:
        self.show_card(None)

    def markup(self) -> str:
        if self.card is None:
            return ""
        a, b = (
            f"<b>{plain(id)}</b> {muted(file if size == 1 else f'and {size - 1:,} more')}"
            for id, file, size in zip(self.card.ids, self.card.files, self.card.sizes, strict=True)
        )
        # Fixed widths: on the thousandth pair, each field is still where the eye expects it.
        names = 23 if self._large else 27
        width = (93 - names) // 2
        head = "".join(
            cell(text, attributes=f'width="{share}%"')
            for text, share in (("", names), (a, width), ("", 7), (b, width))
        )
        shared = [
            line
            for line in self.card.lines
            if all(line.in_files) and (line.compared or any(value.text for value in line.values))
        ]
        scale, padding = 1.0, 3
        if self._large and not is_narrow(self):
            is_short = (
                sum(1 + min(max(map(len, line.others)), _MOST_VALUES) for line in self.card.lines)
                <= _ROOMY_LINES
            )
            scale, padding = (1.4, 7) if is_short else (1.1, 3)
        rows = [head, *(self._row(line, scale) for line in shared)]
        return table(rows, padding) + _one_files_own(self.card, (names, width + 7))

    def _row(self, line: CardLine, scale: float) -> str:
        colours = theme.colours()
        ink, tint = {
            "same": (colours.match, ""),
            "compatible": (colours.match, ""),
            "close": (colours.review, colours.review_soft),
            "differs": (colours.nonmatch, colours.nonmatch_soft),
        }.get(line.agreement, (colours.muted, ""))
        size = f"font-size:{self.font().pointSizeF() * (scale if line.compared else 1):.1f}pt"
        top = f'valign="{"top" if any(line.others) else "middle"}"'

        def shown(side: int) -> str:
            values = (line.values[side], *line.others[side])
            texts = [
                value_markup(value, tint or colours.review_soft)
                + muted(f" ×{value.count}" * (value.count > 1))
                for value in values[:_MOST_VALUES]
            ]
            texts += [muted(f"and {len(values) - _MOST_VALUES:,} more")] * (len(values) > _MOST_VALUES)
            note = line.note
            if line.agreement == "ignored":
                note = f"{'both count' if line.values[0] == line.values[1] else 'one counts'} as blank"
            aside = f'  <span style="font-size:{self.font().pointSizeF() * 0.9:.1f}pt">{muted(note)}</span>'
            return cell("<br>".join(texts) + aside * bool(note and side), size, top)

        sign = cell(
            _SIGNS[line.agreement],
            f"{size}; color:{ink}; font-weight:600; white-space:pre",
            f'align="center" {top}',
        )
        return cell(muted(caption(line.name)), "", top) + shown(0) + sign + shown(1)


def _one_files_own(card: PairCard, widths: tuple[int, int]) -> str:
    """The columns that one file alone has, each side without gaps, and related ones side by side."""
    own = [
        [line for line in card.lines if line.in_files[side] and not line.in_files[1 - side]]
        for side in (0, 1)
    ]
    related = ({line.beside for line in own[0]} & {line.beside for line in own[1]}) - {0}
    stacks = [
        sorted(
            (line for line in lines if line.beside in related or line.values[side].text),
            key=lambda line: (line.beside not in related, line.beside * (line.beside in related)),
        )
        for side, lines in enumerate(own)
    ]
    rest = (100 - sum(widths)) // 2

    def cells(line: CardLine | None, side: int) -> str:
        texts = (muted(caption(line.name)), value_markup(line.values[side])) if line else ("", "")
        shares = (rest, rest) if side else widths
        return "".join(
            cell(text, attributes=f'width="{share}%"') for text, share in zip(texts, shares, strict=True)
        )

    rows = [cells(left, 0) + cells(right, 1) for left, right in zip_longest(*stacks)]
    return heading("In one file only") + table(rows, 2) if rows else ""
