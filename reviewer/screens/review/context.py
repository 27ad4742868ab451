"""The pane beside the pair under review: the rest of both people, the rivals, and both households."""

from PySide6.QtGui import QResizeEvent

from engine.review.view import VERDICT_WORDS, DeskView, Housemates
from reviewer import theme
from reviewer.widgets.record_grid import Entry, heading, in_columns, in_rows
from reviewer.widgets.rich_text import RichText, muted, plain

SIDE_WORDS = ("left", "right")
_RIVAL_WIDTH = 105
_LETTERS_ACROSS = 13  # that fit in that width


class ContextPane(RichText):
    def __init__(self) -> None:
        super().__init__("Rivals and households")
        self._view: DeskView | None = None
        self._across = 0

    def show_view(self, view: DeskView) -> None:
        before, self._view = self._view, view
        if before is None or _shown(before) != _shown(view):
            self.redraw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if (across := max(self.width() // theme.scaled(_RIVAL_WIDTH) - 1, 1)) != self._across:
            self._across = across
            self.redraw()

    def markup(self) -> str:
        if (view := self._view) is None or view.card is None:
            return ""
        if any(view.mates):
            return _mates(view, self._across) + self._rivals(view)
        return self._rivals(view) + (_households(view.households) if view.households else "")

    def _rivals(self, view: DeskView) -> str:
        if not view.rivals:
            return heading("Rivals", "None: no other record is a likely match.")
        colours, entries = theme.colours(), []
        for at, ((rival, verdict), linked) in enumerate(zip(view.rivals, view.linked_to, strict=True)):
            number = f'<a href="#{at}" style="text-decoration:none; color:{colours.accent}"><b>{at + 1}</b>'
            remarks = [f'<span style="color:{colours.nonmatch}">linked to {plain(linked)}</span>'] * bool(
                linked
            )
            remarks += [f"<b>{VERDICT_WORDS[verdict]}</b>"] if verdict else []
            title = f"{number}  for the {SIDE_WORDS[rival.side]}</a>"
            entries.append(Entry(title, rival.values, " ".join(remarks), at == view.chosen_rival))
        hint = "Press a number to try one in the pair."
        return heading("Rivals", hint) + in_columns(view.headings, entries, max(self._across, 1))


def _shown(view: DeskView) -> object:
    return view.card is None, view.rivals, view.chosen_rival, view.linked_to, view.mates, view.households


def _mates(view: DeskView, across: int) -> str:
    entries = [Entry(muted(SIDE_WORDS[mate.side]), mate.values) for mates in view.mates for mate in mates]
    widths = [
        max(len(value.text) for value in column)
        for column in zip(*(one.values for one in entries), strict=True)
    ]
    if sum(widths) <= _LETTERS_ACROSS * (across + 1):
        return heading("Their other records") + in_rows(view.headings, entries)
    return heading("Their other records") + in_columns(view.headings, entries, max(min(across, 2), 1))


def _households(homes: Housemates) -> str:
    sides = zip(SIDE_WORDS, homes.remarks, strict=True)
    why = (
        homes.remarks[0]
        if len(set(homes.remarks)) == 1
        else "; ".join(f"{side}: {why.lower()}" for side, why in sides if why)
    )
    entries = [
        Entry(muted(SIDE_WORDS[member.side]), member.values, goes_on=member is left and right is not None)
        for left, right in homes.rows
        for member in (left, right)
        if member is not None
    ]
    return heading("At the same address", why) + (in_rows(homes.headings, entries) if entries else "")
