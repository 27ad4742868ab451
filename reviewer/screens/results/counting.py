"""The Population page: the estimates first, and the sampler and the noise behind them a click deeper."""

from PySide6.QtWidgets import QWidget

from reviewer.widgets.layout import STRETCH, column, row, scrolling
from reviewer.widgets.sections import Unfold


class CountingPage(QWidget):
    def __init__(self, estimates: QWidget, sampler: QWidget, noise: QWidget) -> None:
        super().__init__()
        self.more_on_sampler = Unfold("The sampler's settings, and whether it settled", sampler.setVisible)
        self.more_on_noise = Unfold("How noisy each field is", noise.setVisible)
        self._area = scrolling(
            column(
                estimates,
                row(self.more_on_sampler, STRETCH),
                sampler,
                row(self.more_on_noise, STRETCH),
                noise,
                grow=estimates,
            )
        )
        self.setLayout(column(self._area))
        sampler.hide()
        noise.hide()
