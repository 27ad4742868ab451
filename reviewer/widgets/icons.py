"""The application's icon, and line icons in the theme's colours."""

from PySide6.QtGui import QColor, QIcon, QPainter

from engine.assets import resource


def icon(name: str) -> QIcon:
    return QIcon(str(resource("icons", f"{name}.svg")))


def tinted_icon(name: str, colour: str) -> QIcon:
    pixmap = icon(name).pixmap(96)
    with QPainter(pixmap) as painter:
        painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_SourceIn)
        painter.fillRect(pixmap.rect(), QColor(colour))
    return QIcon(pixmap)
