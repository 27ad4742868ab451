"""The histogram of weights, with cutoffs that move by mouse or keyboard."""

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
)
from PySide6.QtWidgets import QToolTip, QWidget

from engine.decide.histogram import Histogram
from engine.decide.linkage import Cutoffs
from reviewer import theme
from reviewer.state import units
from reviewer.state.cutoffs import CutoffName, moved_to
from reviewer.widgets import formats
from reviewer.widgets.histogram_drawing import Frame, draw_backdrop, draw_cutoffs, tag_boxes
from reviewer.widgets.text import tooltip

_REACH = 7  # pixels from a cutoff's line within which it can be grasped
_SIDE_KEYS: dict[int, CutoffName] = {
    Qt.Key.Key_L: "lower", Qt.Key.Key_Down: "lower", Qt.Key.Key_U: "upper", Qt.Key.Key_Up: "upper",
}  # fmt: skip
_ARROWS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_PAGES: dict[int, int] = {Qt.Key.Key_PageDown: -1, Qt.Key.Key_PageUp: 1}
_HELP = (
    "Drag a cutoff, or press L or U and then the left and right arrows (with Shift for large steps). "
    "Click a bar, or press Page Up and Page Down, to see its pairs. View › Weights in bits changes the unit."
)


class HistogramView(QWidget):
    moved = Signal(object)  # the cutoffs, at each step of a drag
    released = Signal(str)  # the side that was moved
    bar_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.histogram: Histogram | None = None
        self.cutoffs = Cutoffs(0, 0)
        self.bar: int | None = None
        self.side: CutoffName = "upper"
        self._before: Cutoffs | None = None  # while a cutoff is being moved
        self._grip = 0.0  # from the pointer to the line, in pixels
        self._backdrop: QPixmap | None = None
        self.setMinimumSize(400, 150)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Histogram of pair weights, with the lower and upper cutoffs")
        self.setAccessibleDescription(_HELP)
        theme.current().changed.connect(self._redraw)
        units.current().changed.connect(self._redraw)

    def show_histogram(self, histogram: Histogram) -> None:
        self.histogram = histogram
        self._redraw()

    def show_cutoffs(self, cutoffs: Cutoffs) -> None:
        self.cutoffs = cutoffs
        self.update()

    def show_bar(self, bar: int | None) -> None:
        self.bar = bar
        self.update()

    def frame(self) -> Frame:
        assert self.histogram is not None
        return Frame.fitting(self.histogram, QRectF(self.rect()), self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.histogram is None:
            return
        frame, c = self.frame(), theme.colours()
        with QPainter(self) as painter:
            painter.fillRect(frame.band(self.cutoffs.lower, self.cutoffs.upper), QColor(c.review_soft))
            if self.bar is not None and self.bar < len(self.histogram.pairs):
                painter.fillRect(
                    frame.band(*self.histogram.edges[self.bar : self.bar + 2]), QColor(c.selection)
                )
            painter.drawPixmap(0, 0, self._drawn_backdrop(self.histogram))
            draw_cutoffs(painter, frame, self.cutoffs, self.side if self.hasFocus() else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.histogram is None or event.button() != Qt.MouseButton.LeftButton:
            return
        if side := self._side_at(event.position()):
            self.side, self._before = side, self.cutoffs
            self._grip = self.frame().x(getattr(self.cutoffs, side)) - event.position().x()
            self.update()
        elif (bar := self._bar_at(event.position())) is not None:
            self.bar_chosen.emit(bar)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._before is not None and event.buttons() & Qt.MouseButton.LeftButton:
            weight = self.frame().weight_at(event.position().x() + self._grip)
            self.moved.emit(moved_to(self._before, self.side, weight))
        elif self.histogram is not None:
            grasps = self._side_at(event.position()) is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if grasps else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._let_go()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _SIDE_KEYS:
            self._let_go()
            self.side = _SIDE_KEYS[event.key()]
            self.update()
        elif event.key() in _ARROWS:
            step = 1.0 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 0.1
            self._before = self._before or self.cutoffs
            weight = getattr(self.cutoffs, self.side) + _ARROWS[event.key()] * step / units.current().scale
            self.moved.emit(moved_to(self._before, self.side, weight))
        elif event.key() in _PAGES and self.histogram is not None:
            start = bar_of(self.histogram, getattr(self.cutoffs, self.side)) if self.bar is None else self.bar
            self.bar_chosen.emit(min(max(start + _PAGES[event.key()], 0), len(self.histogram.pairs) - 1))
        elif event.key() == Qt.Key.Key_Escape and self._before is not None:
            self.moved.emit(self._before)
            self._let_go()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() in _ARROWS and not event.isAutoRepeat():
            self._let_go()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._let_go()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), tooltip(self._describe(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def _describe(self, point: QPointF) -> str:
        shown = self.histogram
        if shown is None or self._side_at(point) or (bar := self._bar_at(point)) is None:
            return _HELP
        return (
            f"{describe_bar(shown, bar)}\n{formats.counted(int(shown.pairs[bar]), 'pair')}, of which "
            f"{formats.estimate(shown.matches[bar])} are expected to be matches\n"
            f"Labelled: {shown.labelled_matches[bar]:,.0f} match, "
            f"{shown.labelled_nonmatches[bar]:,.0f} nonmatch"
        )

    def _let_go(self) -> None:
        if self._before is not None:
            self._before = None
            self.released.emit(self.side)

    def _side_at(self, point: QPointF) -> CutoffName | None:
        frame = self.frame()
        lower, upper = frame.x(self.cutoffs.lower), frame.x(self.cutoffs.upper)
        for side, box in tag_boxes(self.fontMetrics(), frame, self.cutoffs).items():
            if box.contains(point):
                return side
        if min(abs(point.x() - lower), abs(point.x() - upper)) > _REACH:
            return None
        return "lower" if point.x() < (lower + upper) / 2 else "upper"

    def _bar_at(self, point: QPointF) -> int | None:
        if self.histogram is None or not self.frame().plot.contains(point):
            return None
        return bar_of(self.histogram, self.frame().weight_at(point.x()))

    def _redraw(self) -> None:
        self._backdrop = None
        self.update()

    def _drawn_backdrop(self, histogram: Histogram) -> QPixmap:
        size = self.size() * self.devicePixelRatioF()
        if self._backdrop is None or self._backdrop.size() != size:
            self._backdrop = QPixmap(size)
            self._backdrop.setDevicePixelRatio(self.devicePixelRatioF())
            self._backdrop.fill(Qt.GlobalColor.transparent)
            with QPainter(self._backdrop) as painter:
                painter.setFont(self.font())
                draw_backdrop(painter, self.frame(), histogram)
        return self._backdrop


def bar_of(histogram: Histogram, weight: float) -> int:
    return int(np.searchsorted(histogram.edges[1:-1], weight, "right"))


def describe_bar(histogram: Histogram, bar: int) -> str:
    low, high = map(formats.weight, histogram.edges[bar : bar + 2])
    return f"Weights {low} to {high}" if bar else f"Weights below {high}"
