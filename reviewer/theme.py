"""Colours and text size, for the whole application."""

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from engine.assets import resource

APPEARANCES = {"system": "Follow the system", "light": "Light", "dark": "Dark", "contrast": "High contrast"}
ZOOMS = (0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0)


@dataclass(frozen=True)
class Colours:
    """Match, nonmatch and review are blue, vermilion and amber, to suit colour-blind eyes."""

    window: str
    surface: str  # cards, tables, plots and inputs
    hover: str
    border: str
    grid: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selection: str
    bars: str
    match: str
    match_soft: str  # the soft colours are backgrounds for `text`
    nonmatch: str
    nonmatch_soft: str
    review: str
    review_soft: str
    good: str
    good_soft: str


LIGHT = Colours(
    window="#f3f5f8", surface="#ffffff", hover="#e8ecf2", border="#d3d9e2", grid="#e9edf2",
    text="#1b2430", muted="#586577", accent="#1565b8", on_accent="#ffffff", selection="#d8e8fa",
    bars="#b9c3d1", match="#0b6bb5", match_soft="#e1eefa", nonmatch="#bf4a08", nonmatch_soft="#fce7db",
    review="#8a6100", review_soft="#fdf2d0", good="#08775a", good_soft="#dcf3ea",
)  # fmt: skip
DARK = Colours(
    window="#171b21", surface="#21262e", hover="#2e3540", border="#3a4350", grid="#2c333d",
    text="#e6eaf0", muted="#a0abba", accent="#6cb2f5", on_accent="#0d1a29", selection="#28435f",
    bars="#566274", match="#6cb8f0", match_soft="#1f374d", nonmatch="#f5945c", nonmatch_soft="#4d2f1f",
    review="#ecc455", review_soft="#403820", good="#54cfa6", good_soft="#1b3d34",
)  # fmt: skip
CONTRAST = Colours(
    window="#000000", surface="#000000", hover="#303030", border="#ffffff", grid="#555555",
    text="#ffffff", muted="#e6e6e6", accent="#ffe600", on_accent="#000000", selection="#0040a0",
    bars="#909090", match="#66d4ff", match_soft="#003a57", nonmatch="#ffa569", nonmatch_soft="#612800",
    review="#ffe600", review_soft="#403a00", good="#5cffc4", good_soft="#00402b",
)  # fmt: skip


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.appearance = "system"
        self.zoom = 1.0
        self.colours = LIGHT
        self._sheet = ""
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

    def apply(self, appearance: str, zoom: float) -> None:
        self.appearance, self.zoom = appearance, zoom
        self.colours = _colours_for(appearance)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont)
        font.setPointSizeF(font.pointSizeF() * zoom)
        self._sheet = _style_sheet(self.colours, font)
        windows = [one for one in QApplication.topLevelWidgets() if one.styleSheet()]
        for window in windows:
            window.setStyleSheet("")  # replacing one sheet by another takes Qt five times as long
        QApplication.setFont(font)
        QApplication.setPalette(_palette(self.colours))
        for window in windows:
            self.dress(window)
        self.changed.emit()

    def dress(self, window: QWidget) -> None:
        """Style a window and its dialogs, from now on.

        With a sheet on the whole application, Qt would restyle a screen at each step of nesting its parts.
        """
        window.setStyleSheet(self._sheet)

    def _follow_system(self) -> None:
        self.apply(self.appearance, self.zoom)


@cache
def current() -> Theme:
    return Theme()


def colours() -> Colours:
    """The current colours. Read them when painting: they change while the application runs."""
    return current().colours


def scaled(pixels: float) -> int:
    """A length that follows the zoom."""
    return round(pixels * current().zoom)


def _colours_for(appearance: str) -> Colours:
    if appearance == "system":
        return DARK if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else LIGHT
    return {"light": LIGHT, "dark": DARK, "contrast": CONTRAST}[appearance]


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.surface), QColor(c.window))
    for colour, roles in (
        (c.surface, (role.Base, role.ToolTipBase)),
        (c.window, (role.AlternateBase,)),
        (c.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)),
        (c.muted, (role.PlaceholderText,)),
        (c.accent, (role.Link, role.Accent)),
        (c.selection, (role.Highlight,)),
        (c.border, (role.Mid,)),
    ):
        for one in roles:
            palette.setColor(one, QColor(colour))
    for one in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, one, QColor(c.bars))
    return palette


def _style_sheet(c: Colours, font: QFont) -> str:
    sizes = {"body": 1.0, "heading": 1.1, "large": 1.35, "title": 1.65}
    points = {name: f"{font.pointSizeF() * factor:.1f}pt" for name, factor in sizes.items()}
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    return sheet.substitute(asdict(c), **points, icons=resource("icons").as_posix())
