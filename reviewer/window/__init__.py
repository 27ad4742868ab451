"""The one window: rail, screens, menus and status bar."""

from reviewer.window.frame import Window

__all__ = ["Window"]
