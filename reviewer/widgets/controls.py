"""Buttons, choices, number boxes and headline figures."""

from collections.abc import Callable, Iterable
from typing import Any, Literal

from PySide6.QtCore import QLocale, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QPushButton, QWidget

from reviewer.state import units
from reviewer.widgets.layout import STRETCH, column
from reviewer.widgets.text import Text, explain

_LEAST_CHOICE_HEIGHTS = 4  # its least width, which so follows the zoom
_CHOICES_IN_VIEW = 24


class Button(QPushButton):
    """A button that Enter presses while it has the focus, and only then."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text)
        self.setAutoDefault(False)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if is_enter(event):
            self.click()
        else:
            super().keyPressEvent(event)


def is_enter(event: QKeyEvent) -> bool:
    """A held key does not count: it would go on to press whatever has the focus next."""
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not event.isAutoRepeat()


def button(
    text: str,
    run: Callable[[], object],
    look: Literal["plain", "primary", "quiet", "chip"] = "plain",
    *,
    tip: str = "",
) -> QPushButton:
    made = Button(text)
    made.setProperty("look", look)
    made.clicked.connect(lambda: run())
    explain(made, tip)
    return made


class Choice(QComboBox):
    """A drop-down list of (value, caption). Values stay in Python, where Qt cannot convert them."""

    chosen = Signal(object)  # only when the user chooses

    def __init__(self, name: str, options: Iterable[tuple[Any, str]] = (), *, tip: str = "") -> None:
        super().__init__()
        self._values: list[Any] = []
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMaxVisibleItems(_CHOICES_IN_VIEW)
        explain(self, tip)
        self.set_options(options)
        self.activated.connect(self._announce)

    def minimumSizeHint(self) -> QSize:
        """A long caption is cut short before it makes the screen scroll."""
        hint = super().minimumSizeHint()
        return QSize(min(hint.width(), _LEAST_CHOICE_HEIGHTS * hint.height()), hint.height())

    def set_options(self, options: Iterable[tuple[Any, str]]) -> None:
        """Keeps the current value if it is still offered."""
        before, offered = self.value(), list(options)
        self._values = [value for value, _ in offered]
        self.clear()
        self.addItems([caption for _, caption in offered])
        self.set_value(before)

    def value(self) -> Any:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def set_value(self, value: Any) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def showPopup(self) -> None:
        """Qt's list has no scroll bar, and is only as wide as its box."""
        view = self.view()
        view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        wanted = view.sizeHintForColumn(0) + 2 * view.verticalScrollBar().sizeHint().width()
        view.setMinimumWidth(min(wanted, self.window().width() // 2))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a page must not change its settings

    def _announce(self) -> None:
        self.chosen.emit(self.value())


class Number(QDoubleSpinBox):
    """A number box. `valueChanged` comes on Enter, an arrow or leaving the box, not on each digit."""

    def __init__(
        self,
        name: str,
        low: float,
        high: float,
        value: float = 0,
        *,
        decimals: int = 0,
        step: float = 1,
        suffix: str = "",
        tip: str = "",
        trimmed: bool = False,  # no trailing zeros
    ) -> None:
        super().__init__()
        self._trimmed = trimmed
        self.setLocale(QLocale.c())  # a point, as everywhere else in the application
        self.setAccessibleName(name)
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setValue(value)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        explain(self, tip)

    def show_value(self, value: float) -> None:
        """Set the value without signalling."""
        self.blockSignals(True)
        self.setValue(value)
        self.blockSignals(False)

    def textFromValue(self, value: float) -> str:
        text = super().textFromValue(value)
        return text.rstrip("0").rstrip(".") if self._trimmed and self.decimals() else text

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        # Without this a decimal comma is dropped, and "0,5" becomes 5.
        typed = text.replace(",", ".") if self.decimals() else text
        return super().validate(typed.replace("−", "-"), position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class WeightBox(Number):
    """A weight. Its value is always in natural logs; only its text follows the user's unit."""

    def __init__(self, name: str, farthest: float, *, step: float = 0.1, tip: str = "") -> None:
        super().__init__(name, -farthest, farthest, decimals=2, step=step, tip=tip)
        units.current().changed.connect(self._show_unit)
        self._show_unit()

    def textFromValue(self, value: float) -> str:
        return f"{value * units.current().scale:z.{units.current().decimals}f}"

    def valueFromText(self, text: str) -> float:
        if text.removesuffix(self.suffix()) == self.textFromValue(self.value()):
            return self.value()  # or leaving the box would round it
        return super().valueFromText(text) / units.current().scale

    def _show_unit(self) -> None:
        self.setSuffix(" bits" if units.current().bits else "")


class Stat(QWidget):
    """A headline figure under its caption, with a quieter note below."""

    def __init__(self, caption: str, tip: str = "") -> None:
        super().__init__()
        self.figure, self.note = Text("–", "figure"), Text("", "muted")
        self.setLayout(column(Text(caption, "muted"), self.figure, self.note, STRETCH, gap=1))
        self.setAccessibleName(caption)
        explain(self, tip)

    def show_value(self, figure: str, note: str = "") -> None:
        self.figure.setText(figure)
        self.note.setText(note)
