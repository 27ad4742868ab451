"""`pairdesk-gui --self-check`: shows that an installation works, by taking a sample through every screen."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QTabWidget

from engine.streams import write_utf_8
from reviewer.state.projects import open_sample
from reviewer.widgets.sections import Sections
from reviewer.window.frame import Window
from reviewer.window.rail import STOPS

_MILLISECONDS_A_STEP = 30


def self_check(window: Window, scratch: Path) -> list[str]:
    """The errors met on the way. The window is closed afterwards."""
    write_utf_8()
    errors: list[str] = []
    for signal in (window.crashes.crashed, window.crashes.refused, window.workspace.failed):
        signal.connect(errors.append)
    for step in _tour(window, scratch):
        print(step, flush=True)
        _wait_for_work(window)
        if errors:
            break
    window.shut_down()
    window.hide()
    return errors


def _tour(window: Window, scratch: Path) -> Iterator[str]:
    window.workspace.settings.setValue("reviewer/name", "self-check")
    open_sample(window.workspace, scratch)
    yield "Linking a sample"
    for name in STOPS:
        window.go_to(name)
        yield name.capitalize()
        for tabs in window.screen_named(name).findChildren(QTabWidget):
            for at in filter(tabs.isTabVisible, (*range(1, tabs.count()), 0)):
                tabs.setCurrentIndex(at)
                yield f"  {tabs.tabText(at)}"
                for sections in filter(Sections.isVisible, tabs.findChildren(Sections)):
                    for page in sections.pages:
                        sections.turn_to(page)
                        yield f"    {sections.choice.currentText()}"


def _wait_for_work(window: Window) -> None:
    loop, timer = QEventLoop(), QTimer(interval=_MILLISECONDS_A_STEP)
    timer.timeout.connect(lambda: loop.quit() if window.workspace.idle else None)
    timer.start()
    loop.exec()
    timer.stop()
