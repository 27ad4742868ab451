"""A matplotlib figure in the application's colours. Importing this loads matplotlib, which is slow."""

from collections.abc import Callable

from matplotlib.backends.backend_qtagg import FigureCanvasQTAgg
from matplotlib.colors import same_color
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication

from reviewer import theme


class Plot(FigureCanvasQTAgg):
    def __init__(self, name: str) -> None:
        super().__init__(Figure(layout="constrained", dpi=96))
        self._paint: Callable[[Figure], object] = lambda figure: None
        self.setAccessibleName(name)
        self.setMinimumSize(160, 120)
        theme.current().changed.connect(self._repaint)
        self._repaint()

    def show_figure(self, paint: Callable[[Figure], object]) -> None:
        """`paint` draws on a cleared figure, now and whenever the theme changes."""
        self._paint = paint
        self._repaint()

    def sizeHint(self) -> QSize:
        return QSize(420, 240)

    def _repaint(self) -> None:
        self.figure.clear()
        self._paint(self.figure)
        _restyle(self.figure)
        self.draw_idle()


def _restyle(figure: Figure) -> None:
    """Done to the finished figure, since matplotlib's settings are shared with jobs that draw reports."""
    c, size = theme.colours(), QApplication.font().pointSizeF()
    figure.set_facecolor(c.surface)
    for axes in figure.axes:
        axes.set_facecolor(c.surface)
        axes.spines[:].set_color(c.border)
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(which="both", color=c.border, labelcolor=c.muted, labelsize=size, grid_color=c.grid)
        for axis in (axes.xaxis, axes.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatter):  # these write mathematics
                axis.set_major_formatter("{x:,.10g}")
                axis.set_minor_formatter(NullFormatter())
    for legend in figure.findobj(Legend):
        legend.set_frame_on(False)
    for text in figure.findobj(Text):
        text.set_parse_math(False)  # a user's "$" is not mathematics
        text.set_fontsize(size)
        if same_color(text.get_color(), "black"):
            text.set_color(c.text)
