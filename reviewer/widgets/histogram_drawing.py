"""How the histogram is drawn: a backdrop that is kept, and the cutoffs over it at each frame."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen, QPolygonF

from engine.arrays import Floats
from engine.decide.histogram import Histogram
from engine.decide.linkage import Cutoffs
from reviewer import theme
from reviewer.state import units
from reviewer.state.cutoffs import CutoffName
from reviewer.widgets import formats

Align = Qt.AlignmentFlag
_FLOOR = -0.5  # log10 of the count at the foot of the plot, so that a single pair has a bar
_SHORT = {
    "All pairs": "All",
    "Expected matches": "Matches",
    "Expected nonmatches": "Nonmatches",
    "Labelled match": "Label: match",
    "Labelled nonmatch": "Label: not",
}


@dataclass(frozen=True)
class Frame:
    """Where weights and counts fall on the widget."""

    plot: QRectF
    low: float
    high: float
    top: float  # log10 of a count
    line: float  # the height of a line of text

    @classmethod
    def fitting(cls, histogram: Histogram, whole: QRectF, line: float) -> "Frame":
        plot = whole.adjusted(4 * line, 3.4 * line, -0.6 * line, -2.5 * line)
        top = math.log10(max(float(histogram.pairs.max()), 10)) + 0.15
        return cls(plot, float(histogram.edges[0]), float(histogram.edges[-1]), top, line)

    def x(self, weight: float) -> float:
        share = (float(weight) - self.low) / (self.high - self.low)
        return self.plot.left() + min(max(share, 0), 1) * self.plot.width()

    def y(self, count: float) -> float:
        share = (math.log10(max(count, 1e-3)) - _FLOOR) / (self.top - _FLOOR)
        return self.plot.bottom() - share * self.plot.height()

    def weight_at(self, x: float) -> float:
        share = (x - self.plot.left()) / self.plot.width()
        return self.low + min(max(share, 0), 1) * (self.high - self.low)

    def band(self, low: float, high: float) -> QRectF:
        return QRectF(QPointF(self.x(low), self.plot.top()), QPointF(self.x(high), self.plot.bottom()))


def draw_backdrop(painter: QPainter, frame: Frame, histogram: Histogram) -> None:
    c = theme.colours()
    _draw_axes(painter, frame)
    edges = histogram.edges
    for at in np.flatnonzero(histogram.pairs):
        bar = frame.band(edges[at], edges[at + 1])
        bar.setTop(frame.y(histogram.pairs[at]))
        painter.fillRect(bar.adjusted(0, 0, -min(1, bar.width() / 4), 0), QColor(c.bars))

    def points(counts: Floats) -> list[QPointF]:
        centres = (edges[:-1] + edges[1:]) / 2
        return [QPointF(frame.x(x), frame.y(y)) for x, y in zip(centres, counts, strict=True)]

    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    _draw_legend(painter, frame, histogram)
    painter.setClipRect(frame.plot)
    for is_match, expected, labelled in (
        (False, histogram.nonmatches, histogram.labelled_nonmatches),
        (True, histogram.matches, histogram.labelled_matches),
    ):
        painter.setPen(_curve_pen(is_match))
        painter.drawPolyline(points(expected))
        for point, count in zip(points(labelled), labelled, strict=True):
            if count:
                _draw_mark(painter, point, is_match)


def draw_cutoffs(painter: QPainter, frame: Frame, cutoffs: Cutoffs, active: CutoffName | None) -> None:
    c = theme.colours()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    tags = tag_boxes(painter.fontMetrics(), frame, cutoffs)
    for which, box in tags.items():
        weight = getattr(cutoffs, which)
        x = frame.x(weight)
        painter.setPen(QPen(QColor(c.accent if which == active else c.text), 2 if which == active else 1.3))
        painter.drawLine(QLineF(x, box.center().y(), x, frame.plot.bottom()))
        painter.setBrush(QColor(c.accent if which == active else c.surface))
        painter.drawRoundedRect(box, 4, 4)
        painter.setPen(QColor(c.on_accent if which == active else c.text))
        painter.drawText(box, Align.AlignCenter, f"{which[0].upper()}  {formats.weight(weight)}")

    painter.setPen(QColor(c.muted))
    left, right = tags["lower"].left() - 8, tags["upper"].right() + 8
    for start, end, side, caption in (
        (frame.plot.left(), left, Align.AlignRight, "← Not links"),
        (tags["lower"].right(), tags["upper"].left(), Align.AlignHCenter, "Review"),
        (right, frame.plot.right(), Align.AlignLeft, "Links →"),
    ):
        if end - start > painter.fontMetrics().horizontalAdvance(caption) + 4:
            room = QRectF(start, tags["lower"].top(), end - start, tags["lower"].height())
            painter.drawText(room, side | Align.AlignVCenter, caption)


def tag_boxes(metrics: QFontMetrics, frame: Frame, cutoffs: Cutoffs) -> dict[CutoffName, QRectF]:
    """The handles. They face away from each other, so that both can be grasped when the cutoffs meet."""
    width = metrics.horizontalAdvance("U  +000.00")
    top, height = frame.plot.top() - 1.6 * frame.line, 1.4 * frame.line
    upper = min(frame.x(cutoffs.upper), frame.plot.right() - width)
    lower = max(min(frame.x(cutoffs.lower), upper) - width, 1)
    return {
        "lower": QRectF(lower, top, width, height),
        "upper": QRectF(max(upper, lower + width), top, width, height),
    }


def _draw_axes(painter: QPainter, frame: Frame) -> None:
    c, plot, line = theme.colours(), frame.plot, frame.line
    for power in range(0, int(frame.top) + 1, math.ceil(1.5 * line * frame.top / max(plot.height(), 1))):
        y = frame.y(10**power)
        painter.setPen(QColor(c.grid))
        painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
        painter.setPen(QColor(c.muted))
        caption = f"{10 ** (power % 3)}{('', 'k', 'M', 'G', 'T')[power // 3]}"
        painter.drawText(
            QRectF(0, y - line, plot.left() - 6, 2 * line), Align.AlignRight | Align.AlignVCenter, caption
        )

    unit = units.current()
    low, high = frame.low * unit.scale, frame.high * unit.scale
    least = (high - low) * 4 * line / max(plot.width(), 1)
    step = next(s for s in (k * 10 ** math.floor(math.log10(least)) for k in (1, 2, 5, 10)) if s >= least)
    for tick in range(math.ceil(low / step), math.floor(high / step) + 1):
        x = frame.x(tick * step / unit.scale)
        painter.drawLine(QLineF(x, plot.bottom(), x, plot.bottom() + 3))
        room = QRectF(x - 3 * line, plot.bottom() + 4, 6 * line, line)
        painter.drawText(room, Align.AlignCenter, f"{tick * step:g}".replace("-", "−"))
    below = QRectF(plot.left(), plot.bottom() + 1.4 * line, plot.width(), 1.1 * line)
    painter.drawText(below, Align.AlignCenter, f"Weight of evidence for a match, in {unit.name}")
    painter.save()
    painter.translate(0, plot.center().y())
    painter.rotate(-90)
    painter.drawText(QRectF(-10 * line, 0, 20 * line, line), Align.AlignCenter, "Pairs (log scale)")
    painter.restore()
    painter.setPen(QColor(c.border))
    painter.drawLine(QLineF(plot.bottomLeft(), plot.bottomRight()))


def _draw_legend(painter: QPainter, frame: Frame, histogram: Histogram) -> None:
    c, line = theme.colours(), frame.line
    entries = [("bar", False, "All pairs"), ("curve", True, "Expected matches")]
    entries.append(("curve", False, "Expected nonmatches"))
    if histogram.labelled_matches.any() or histogram.labelled_nonmatches.any():
        entries += [("mark", True, "Labelled match"), ("mark", False, "Labelled nonmatch")]
    x, y = frame.plot.left(), 0.6 * line
    needed = sum(painter.fontMetrics().horizontalAdvance(caption) + 2.6 * line for *_, caption in entries)
    if needed > frame.plot.width():
        entries = [(shape, is_match, _SHORT[caption]) for shape, is_match, caption in entries]
        x = 0
    for shape, is_match, caption in entries:
        if shape == "bar":
            painter.fillRect(QRectF(x, y - line / 3, line, line / 1.5), QColor(c.bars))
        elif shape == "curve":
            painter.setPen(_curve_pen(is_match))
            painter.drawLine(QLineF(x, y, x + line, y))
        else:
            _draw_mark(painter, QPointF(x + line / 2, y), is_match)
        painter.setPen(QColor(c.muted))
        painter.drawText(QRectF(x + 1.4 * line, y - line, 20 * line, 2 * line), Align.AlignVCenter, caption)
        x += painter.fontMetrics().horizontalAdvance(caption) + 2.6 * line


def _curve_pen(is_match: bool) -> QPen:
    c = theme.colours()
    pen = QPen(QColor(c.match if is_match else c.nonmatch), 1.8)
    if not is_match:
        pen.setDashPattern([2.5, 2])
    return pen


def _draw_mark(painter: QPainter, at: QPointF, is_match: bool) -> None:
    c, size = theme.colours(), theme.scaled(4)
    painter.setPen(QPen(QColor(c.surface), 1))
    painter.setBrush(QColor(c.match if is_match else c.nonmatch))
    if is_match:
        painter.drawEllipse(at, size, size)
    else:
        corners = [QPointF(-size - 1, -size), QPointF(size + 1, -size), QPointF(0, size + 1)]
        painter.drawPolygon(QPolygonF(corners).translated(at))
