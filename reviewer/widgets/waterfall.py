"""How a pair's terms add up to its weight."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from PySide6.QtCore import QEvent, QRect, QRectF, QSettings, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from engine.decide.linkage import Cutoffs
from engine.model.fit import WaterfallStep
from reviewer import theme
from reviewer.widgets import formats
from reviewer.widgets.controls import button
from reviewer.widgets.layout import STRETCH, boxed, column, row
from reviewer.widgets.splitter import Splitter
from reviewer.widgets.text import tooltip

_TOTAL = "The pair's weight. The shaded band is the review region."
_NO_WEIGHT = 0.05  # it moves the odds by a twentieth, and has no bar to see
_WRAPPED = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap


@dataclass(frozen=True)
class Bar:
    title: str
    start: float
    weight: float
    meaning: str


class Waterfall(QWidget):
    """The terms that weigh anything, which may scroll, above their total, which does not."""

    def __init__(self) -> None:
        super().__init__()
        self.terms: Sequence[WaterfallStep] = ()
        self.cutoffs = Cutoffs(0, 0)
        self.steps, self.total = _Bars(self), _Bars(self)
        self._area = QScrollArea(widgetResizable=True)
        self._area.setAccessibleName("How the pair's weight adds up")
        self._area.setWidget(self.steps)
        self.steps.setAutoFillBackground(False)
        self._area.setMinimumHeight(30)
        self.setLayout(column(self._area, self.total, grow=self._area, gap=0))
        self.setMinimumWidth(theme.scaled(200))

    def show_terms(self, terms: Sequence[WaterfallStep], cutoffs: Cutoffs) -> None:
        self.terms, self.cutoffs = terms, cutoffs
        sums = list(accumulate((term.weight for term in terms), initial=0.0))
        steps = [
            Bar(term.title.replace("_", " "), start, term.weight, _meaning(term))
            for term, start in zip(terms, sums, strict=False)
            if abs(term.weight) >= _NO_WEIGHT
        ]
        total = [Bar("Total", 0, sums[-1], _TOTAL)] if terms else []
        self.steps.show_bars(steps)
        self.total.show_bars(total)
        spoken = (f"{bar.title} {formats.weight(bar.weight)}" for bar in steps + total)
        self._area.setAccessibleDescription("; ".join(spoken))


def _meaning(term: WaterfallStep) -> str:
    return f"{term.name}: {term.detail}\n{term.meaning}" if term.detail else term.meaning


class _Bars(QWidget):
    """Rows of a title, a bar and a figure. The total's row takes its columns from the terms' rows."""

    def __init__(self, whole: Waterfall) -> None:
        super().__init__()
        self._whole = whole
        self.bars: list[Bar] = []

    def show_bars(self, bars: list[Bar]) -> None:
        self.bars = bars
        self._fit()

    def boxes(self) -> list[QRect]:
        """Where each title goes. One that is too long takes a second line."""
        metrics, width, top, boxes = self.fontMetrics(), self._title_width(), 0, []
        for bar in self.bars:
            height = metrics.boundingRect(0, 0, width - 6, 0, _WRAPPED, bar.title).height() + 4
            boxes.append(QRect(0, top, width - 6, height))
            top += height
        return boxes

    def sizeHint(self) -> QSize:
        return QSize(theme.scaled(260), self.minimumHeight())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        self._whole.total.update()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            for bar, box in zip(self.bars, self.boxes(), strict=True):
                if box.top() <= event.pos().y() <= box.bottom():
                    QToolTip.showText(event.globalPos(), tooltip(bar.meaning), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        c, cutoffs, steps = theme.colours(), self._whole.cutoffs, self._whole.steps
        titles, width = self._title_width(), steps.width()
        ends = [bar.start + bar.weight for bar in steps.bars]
        low, high = min(0, *ends, cutoffs.lower), max(1, *ends, cutoffs.upper)
        scale = (width - titles - self.fontMetrics().horizontalAdvance("+000.00") - 4) / (high - low)

        def span(one: float, other: float, top: float, height: float) -> QRectF:
            return QRectF(
                titles + (min(one, other) - low) * scale, top, max(abs(one - other) * scale, 1), height
            )

        with QPainter(self) as painter:
            painter.fillRect(span(cutoffs.lower, cutoffs.upper, 0, self.height()), QColor(c.review_soft))
            painter.fillRect(span(0, 0, 0, self.height()), QColor(c.border))
            if self is not steps:
                painter.fillRect(0, 0, width, 1, QColor(c.border))
            painter.setPen(QColor(c.text))
            thickness = 0.7 * self.fontMetrics().height()
            for bar, box in zip(self.bars, self.boxes(), strict=True):
                colour = c.muted if self is not steps else c.match if bar.weight >= 0 else c.nonmatch
                top = box.top() + (box.height() - thickness) / 2
                painter.fillRect(span(bar.start, bar.start + bar.weight, top, thickness), QColor(colour))
                painter.drawText(box, _WRAPPED | Qt.TextFlag.TextDontClip, bar.title)
                right = Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight
                painter.drawText(QRect(0, box.top(), width, box.height()), right, formats.weight(bar.weight))

    def _title_width(self) -> int:
        steps, advance = self._whole.steps, self.fontMetrics().horizontalAdvance
        widest = max(map(advance, ["Total", *(bar.title for bar in steps.bars)]))
        return min(widest + 10, round(steps.width() * 0.6))

    def _fit(self) -> None:
        self.setMinimumHeight(sum(box.height() for box in self.boxes()))
        self.update()


class RecordsAndTerms(QWidget):
    """A pair's records beside its waterfall or, where there is no room for both, either one."""

    def __init__(self, settings: QSettings, records: QWidget, waterfall: Waterfall) -> None:
        super().__init__()
        self._records, self._waterfall = records, waterfall
        self._shows_terms = False
        self.other = button("", self._turn, "quiet")
        self._above = boxed(row(STRETCH, self.other))
        halves = Splitter(settings, "pair", Qt.Orientation.Horizontal, (records, 60), (waterfall, 40))
        self.setLayout(column(self._above, halves, grow=halves, gap=0))

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.scaled(220), theme.scaled(70))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _turn(self) -> None:
        self._shows_terms = not self._shows_terms
        self._arrange()

    def _arrange(self) -> None:
        has_room = self.width() >= theme.scaled(540)
        self._above.setVisible(not has_room)
        self._records.setVisible(has_room or not self._shows_terms)
        self._waterfall.setVisible(has_room or self._shows_terms)
        self.other.setText("Show the records" if self._shows_terms else "Why this weight?")
