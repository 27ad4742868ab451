"""The panes beside the pair under review: its rivals, and both households."""

from PySide6.QtCore import Qt

from engine.pipeline.clerical.desk import Rival
from engine.review.cards import Value
from engine.review.view import VERDICT_WORDS, DeskView
from reviewer import theme
from reviewer.widgets.rich_text import RichText, cell, isolated, marked, muted, plain, table


class RivalsPane(RichText):
    def __init__(self) -> None:
        super().__init__("Rival candidates")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._view: DeskView | None = None

    def show_view(self, view: DeskView) -> None:
        before, self._view = self._view, view
        if before is None or _of_rivals(before) != _of_rivals(view):
            self.redraw()

    def markup(self) -> str:
        view, colours = self._view, theme.colours()
        if view is None or not view.rivals:
            return muted("Neither record has another likely candidate.")
        rows = []
        for at, (rival, verdict) in enumerate(view.rivals):
            style = f"background-color:{colours.selection}" if at == view.chosen_rival else ""
            link = f'<a href="#{at}" style="text-decoration:none; color:%s">%s</a>'
            # One cell that wraps: columns of their own overprint where the pane is narrow for its text.
            parts = [_marked(value) for value in rival.person if value.text] or [plain(rival.id)]
            text = muted(" · ").join(parts + [_address(rival)] * (rival.address != ()))
            if linked := view.linked_to[at]:
                text += f' <span style="color:{colours.nonmatch}">linked to {plain(linked)}</span>'
            text += f" <b>{VERDICT_WORDS[verdict]}</b>" if verdict else ""
            rows.append(
                cell(link % (colours.accent, f"<b>{at + 1}</b>"), style, 'width="5%"')
                + cell(muted("right" if rival.side else "left"), style, 'width="11%"')
                + cell(link % (colours.text, text), style)
            )
        return table(rows, 3)


def _of_rivals(view: DeskView) -> object:
    return view.rivals, view.chosen_rival, view.linked_to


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
            return ""
        rows = [
            cell(muted("With the left record"), "", 'width="48%"')
            + cell("", "", 'width="4%"')
            + cell(muted("With the right record"), "", 'width="48%"')
        ]
        for line in self._view.households:
            left, right = map(plain, line.texts)
            sign = cell(
                "≈" if line.alike else "", f"color:{theme.colours().match}; font-weight:600", 'align="center"'
            )
            rows.append(cell(left) + sign + cell(right))
        return table(rows, 3)


class MatesPane(RichText):
    """The other records of both clusters, marked where they differ from the record on the other side."""

    def __init__(self) -> None:
        super().__init__("The rest of both clusters")
        self._view: DeskView | None = None

    def show_view(self, view: DeskView) -> None:
        before, self._view = self._view, view
        if before is None or before.mates != view.mates:
            self.redraw()

    def markup(self) -> str:
        if (view := self._view) is None:
            return ""
        return table(
            (
                cell(muted("both" if view.one_cluster else place), "", 'width="16%"')
                + cell(
                    muted(" · ").join(
                        _marked(one) for one in (*mate.person, *(mate.address or ())) if one.text
                    )
                )
                for place, mates in zip(("left", "right"), view.mates, strict=True)
                for mate in mates
            ),
            3,
        )
