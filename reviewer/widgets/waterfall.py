"""How a pair's terms add up to its weight."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from PySide6.QtCore import QEvent, QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from engine.decide.linkage import Cutoffs
from engine.model.fit import WaterfallStep
from reviewer import theme
from reviewer.widgets import formats
from reviewer.widgets.text import tooltip

_TOTAL = "The pair's weight. The shaded band is the review region."


class Waterfall(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.terms: Sequence[WaterfallStep] = ()
        self._cutoffs = Cutoffs(0, 0)
        self.setAccessibleName("How the pair's weight adds up")

    def show_terms(self, terms: Sequence[WaterfallStep], cutoffs: Cutoffs) -> None:
        self.terms, self._cutoffs = terms, cutoffs
        self.setAccessibleDescription(
            "; ".join(f"{row.name} {formats.weight(row.weight)}" for row in self._rows())
        )
        self.updateGeometry()
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.scaled(220), len(self._rows()) * (self.fontMetrics().height() + 1))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            at = int(event.pos().y() / self._row_height())
            for row in self._rows()[at : at + 1]:
                text = f"{row.name}: {row.detail}\n{row.meaning}" if row.detail else row.meaning
                QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.terms:
            return
        c, metrics, rows, height = theme.colours(), self.fontMetrics(), self._rows(), self._row_height()
        names = min(max(metrics.horizontalAdvance(row.name) for row in rows) + 10, self.width() * 0.55)
        figures = metrics.horizontalAdvance("+000.00")
        ends = list(accumulate(term.weight for term in self.terms))
        low, high = min(0, *ends, self._cutoffs.lower), max(1, *ends, self._cutoffs.upper)

        def span(one: float, other: float, top: float, bottom: float) -> QRectF:
            scale = (self.width() - names - figures - 4) / (high - low)
            left = names + (min(one, other) - low) * scale
            return QRectF(left, top, max(abs(one - other) * scale, 1), bottom - top)

        with QPainter(self) as painter:
            foot = height * len(rows)
            painter.fillRect(span(self._cutoffs.lower, self._cutoffs.upper, 0, foot), QColor(c.review_soft))
            painter.fillRect(span(0, 0, 0, foot), QColor(c.border))
            painter.setPen(QColor(c.border))
            painter.drawLine(QLineF(0, foot - height, self.width(), foot - height))
            painter.setPen(QColor(c.text))
            for at, (row, start) in enumerate(zip(rows, [0, *ends[:-1], 0], strict=True)):
                line = QRectF(0, at * height, self.width(), height)
                colour = c.muted if row is rows[-1] else c.match if row.weight >= 0 else c.nonmatch
                bar = span(start, start + row.weight, line.top() + height / 5, line.bottom() - height / 5)
                painter.fillRect(bar, QColor(colour))
                name = metrics.elidedText(
                    row.name.replace("_", " "), Qt.TextElideMode.ElideRight, int(names) - 6
                )
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, name)
                painter.drawText(
                    line,
                    Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                    formats.weight(row.weight),
                )

    def _rows(self) -> list[WaterfallStep]:
        total = WaterfallStep("Total", "", sum(term.weight for term in self.terms), _TOTAL)
        return [*(replace(term, name=term.title) for term in self.terms), total] if self.terms else []

    def _row_height(self) -> float:
        return min(self.height() / max(len(self._rows()), 1), self.fontMetrics().height() + 9)
