"""What stands beside the pair: its rivals, and both households."""

from engine.review.sheets import Rival
from engine.review.view import VERDICT_WORDS, DeskView
from reviewer import theme
from reviewer.widgets.rich_text import RichText, cell, isolated, marked, muted, plain, table


class RivalsPane(RichText):
    def __init__(self) -> None:
        super().__init__("Rival candidates")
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
            link = f'<a href="#{at}" style="text-decoration:none; color:{colours.accent}"><b>{at + 1}</b></a>'
            said = f"  <b>{VERDICT_WORDS[verdict]}</b>" if verdict else ""
            rows.append(
                cell(link, style, 'width="4%" align="center"')
                + cell(muted("right" if rival.side else "left"), style, 'width="8%"')
                + cell(
                    f'<a href="#{at}" style="text-decoration:none; color:{colours.text}">{_values(rival)}</a>{said}',
                    style,
                )
            )
        return table(rows, 3)


def _values(rival: Rival) -> str:
    tint = theme.colours().review_soft
    parts = (isolated(marked(value.text, value.marks, tint), value.text) for value in rival.values)
    return muted(" · ").join(parts) or plain(rival.id)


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
        for line in self._view.households:
            sign = cell(
                "≈" if line.alike else "", f"color:{theme.colours().match}; font-weight:600", 'align="center"'
            )
            rows.append(cell(plain(line.texts[0])) + sign + cell(plain(line.texts[1])))
        return table(rows, 3)
