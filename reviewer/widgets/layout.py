"""Rows, columns and cards, with the spacing that every screen shares."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from reviewer import theme
from reviewer.widgets.text import Text

GAP = 8
MARGIN = 12
STRETCH = None

LayoutEntry = QWidget | QLayout | None


def row(*items: LayoutEntry, grow: LayoutEntry = None, gap: int = GAP, margin: int = 0) -> QBoxLayout:
    """A horizontal layout. `grow` names the item that takes the spare room; STRETCH leaves it empty."""
    return _fill(QHBoxLayout(), items, grow, gap, margin)


def column(*items: LayoutEntry, grow: LayoutEntry = None, gap: int = GAP, margin: int = 0) -> QBoxLayout:
    return _fill(QVBoxLayout(), items, grow, gap, margin)


def form(*entries: tuple[str, QWidget]) -> QFormLayout:
    """Captioned controls. The caption is also the control's accessible name."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(GAP)
    for caption, control in entries:
        control.setAccessibleName(control.accessibleName() or caption)
        label = Text(caption, tip=control.accessibleDescription())
        label.setContentsMargins(0, 3, 0, 3)  # Qt would set it above the control's own text
        layout.addRow(label, control)
    return layout


def boxed(layout: QLayout) -> QWidget:
    """A layout as a widget, for a tab or a splitter, or to be hidden as one."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def is_narrow(widget: QWidget) -> bool:
    """Whether its window has little room for its text, as a laptop's has at 150%."""
    return widget.window().width() < theme.scaled(1100)


def keep_room(widget: QWidget) -> None:
    """Make a widget keep its space when it is hidden."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


class Compact(QWidget):
    """A panel that shrinks its tables before it makes a scroll area scroll."""

    def heightForWidth(self, width: int) -> int:
        """With any wrapped text inside, Qt would ask for every table's preferred height."""
        layout = self.layout()
        return max(self.minimumSizeHint().height(), layout.minimumHeightForWidth(width) if layout else 0)


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Tab goes to what is in it, which scrolls into view
    content = Compact()
    content.setLayout(layout)
    area.setWidget(content)
    return area


class Pages(QWidget):
    """Shows one of its pages. Unlike Qt's stack, it takes no room for the others."""

    def __init__(self, *pages: QWidget) -> None:
        super().__init__()
        self._pages = pages
        self.setLayout(column(*pages))
        self.turn_to(pages[0])

    def turn_to(self, page: QWidget) -> None:
        for one in self._pages:
            one.setVisible(one is page)


class SideColumn(QScrollArea):
    """Cards beside a screen's main part. Its width is fixed, so that changing figures move nothing."""

    def __init__(self, *items: LayoutEntry, grow: LayoutEntry = None) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        content = Compact()
        content.setLayout(column(*items, grow=grow, gap=6))
        self.setWidget(content)
        theme.current().changed.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        self.setFixedWidth(theme.scaled(250) + 50)


class Card(QFrame):
    """A column on a raised surface, under a heading unless the title is empty."""

    def __init__(self, title: str, *items: LayoutEntry, grow: LayoutEntry = None) -> None:
        super().__init__()
        self.setProperty("look", "card")
        self.setAccessibleName(title)
        heading = [Text(title, "heading")] if title else []
        self.body = column(*heading, *items, grow=grow, margin=MARGIN)
        self.setLayout(self.body)


def _fill(
    layout: QBoxLayout, items: tuple[LayoutEntry, ...], grow: LayoutEntry, gap: int, margin: int
) -> QBoxLayout:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QWidget):
            layout.addWidget(item, int(item is grow))
        else:
            layout.addLayout(item, int(item is grow))
    return layout
