"""The panes beside the pair under review: its rivals, and both households."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextOption

from engine.pipeline.clerical.desk import Rival
from engine.review.cards import Value
from engine.review.view import VERDICT_WORDS, DeskView
from reviewer import theme
from reviewer.widgets.rich_text import RichText, cell, isolated, marked, muted, plain, table

_MOST_COLUMNS = 5


class RivalsPane(RichText):
    def __init__(self) -> None:
        super().__init__("Rival candidates")
        self.setWordWrapMode(QTextOption.WrapMode.WordWrap)  # narrow columns would break names in two
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._view: DeskView | None = None

    def show_view(self, view: DeskView) -> None:
        before, self._view = self._view, view
        if before is None or (before.rivals, before.chosen_rival) != (view.rivals, view.chosen_rival):
            self.redraw()

    def markup(self) -> str:
        view, colours = self._view, theme.colours()
        if view is None or not view.rivals:
            return muted("Neither record has another candidate.")
        rows = []
        for at, (rival, verdict) in enumerate(view.rivals):
            style = f"background-color:{colours.selection}" if at == view.chosen_rival else ""
            link = f'<a href="#{at}" style="text-decoration:none; color:%s">%s</a>'
            cells = [link % (colours.accent, f"<b>{at + 1}</b>"), muted("right" if rival.side else "left")]
            person = [_marked(value) for value in rival.person]
            if len(person) > _MOST_COLUMNS:  # they would be too narrow to read
                person = [muted(" · ").join(_marked(value) for value in rival.person if value.text)]
            cells += [link % (colours.text, text) for text in person]
            if any(other.address != () for other, _ in view.rivals):
                cells.append(link % (colours.text, _address(rival)))
            if not rival.person and not rival.address:
                cells.append(plain(rival.id))
            if any(given for _, given in view.rivals):
                cells.append(f"<b>{VERDICT_WORDS[verdict]}</b>" if verdict else "")
            rows.append("".join(cell(text, style) for text in cells))
        return table(rows, 3)


def _marked(value: Value) -> str:
    if not value.text:
        return muted("–")
    return isolated(marked(value.text, value.marks, theme.colours().review_soft), value.text)


def _address(rival: Rival) -> str:
    return muted("same address") if rival.address is None else " ".join(map(_marked, rival.address))


class HouseholdsPane(RichText):
    def __init__(self) -> None:
        super().__init__("Both households")
        self._view: DeskView | None = None

    def show_view(self, view: DeskView) -> None:
        before, self._view = self._view, view
        if before is None or before.households != view.households:
            self.redraw()

    def markup(self) -> str:
        if self._view is None or not self._view.households:
            return muted("No one else is listed at either address.")
        rows = [
            cell(muted("With the left record"), "", 'width="48%"')
            + cell("", "", 'width="4%"')
            + cell(muted("With the right record"), "", 'width="48%"')
        ]
        for at, line in enumerate(self._view.households):
            left, right = (plain(text) or muted("" if at else "No one else") for text in line.texts)
            sign = cell(
                "≈" if line.alike else "", f"color:{theme.colours().match}; font-weight:600", 'align="center"'
            )
            rows.append(cell(left) + sign + cell(right))
        return table(rows, 3)
