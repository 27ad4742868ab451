"""Two records as typed, aligned field by field, with their differences marked."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine.review.cards import CardLine, PairCard
from reviewer import theme
from reviewer.widgets.rich_text import RichText, cell, isolated, marked, muted, plain, table

if TYPE_CHECKING:
    from engine.pipeline.project.analysis import Analysis

_SIGNS = {"same": "=", "close": "≈", "differs": "≠", "blank": "", "ignored": "∅"}
_ROOMY_LINES = 10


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
            f"<b>{plain(id)}</b> {muted(file)}"
            for id, file in zip(self.card.ids, self.card.files, strict=True)
        )
        # Fixed widths: on the thousandth pair, each field is still where the eye expects it.
        names = 21 if self._large else 27
        head = [("", names), (a, (95 - names) // 2), ("", 5), (b, (95 - names) // 2)]
        rows = ["".join(cell(text, attributes=f'width="{width}%"') for text, width in head)]
        scale, padding = 1.0, 3
        if self._large:
            scale, padding = (1.4, 7) if len(self.card.lines) <= _ROOMY_LINES else (1.15, 3)
        return table(rows + [self._row(line, scale) for line in self.card.lines], padding)

    def _row(self, line: CardLine, scale: float) -> str:
        colours = theme.colours()
        ink, tint = {
            "same": (colours.match, ""),
            "close": (colours.review, colours.review_soft),
            "differs": (colours.nonmatch, colours.nonmatch_soft),
            "blank": (colours.muted, ""),
            "ignored": (colours.muted, ""),
        }[line.agreement]
        size = f"font-size:{self.font().pointSizeF() * (scale if line.compared else 1):.1f}pt"

        def shown(side: int) -> str:
            value, blank = line.values[side], muted("–" if line.in_files[side] else "")
            text = isolated(marked(value.text, value.marks, tint), value.text) if value.text else blank
            return cell(text, size, 'valign="middle"')

        sign = cell(
            _SIGNS[line.agreement], f"{size}; color:{ink}; font-weight:600", 'align="center" valign="middle"'
        )
        name = line.name.replace("_", " ") + " (counts as blank)" * (line.agreement == "ignored")
        return cell(muted(name), "", 'valign="middle"') + shown(0) + sign + shown(1)
