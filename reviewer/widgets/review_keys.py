"""The keys that give verdicts, which each reviewer may change, and buttons that show them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QSettings, Signal
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QWidget

from reviewer.commands import command
from reviewer.widgets.controls import Button
from reviewer.widgets.text import explain, literal

KEYS = {  # name: caption, default key
    "match": ("Match", "M"),
    "nonmatch": ("Not a match", "N"),
    "unsure": ("Unsure", "U"),
    "both": ("Both", "B"),
    "undo": ("Undo", "Z"),
    "skip": ("Skip", "S"),
    "refer": ("Refer", "R"),
    "note": ("Note", "T"),
    "reveal": ("Reveal", "V"),
    "previous": ("Previous pair", "Left"),
    "search": ("Search", "F"),
    "history": ("History", "H"),
    "households": ("Households", "W"),
    "unlinked": ("Unlinked", "L"),
    "clusters": ("People", "C"),
    "keys": ("Keys…", "K"),
}
_QUICKEST_FINGER = 5  # milliseconds from lifting to pressing again
_TIPS = {
    "match": "The two records are the same person.",
    "nonmatch": "They are different people.",
    "unsure": "The records don't say enough to tell. The supervisor will look at it.",
    "undo": "Take back your last verdict or note. You can go back as far as you like.",
    "both": "This record, and the one that it replaced, are both the same person as the other.",
    "households": "Set both whole households side by side, and decide all their members at once.",
    "unlinked": "Go through the records that have no link, and search for each one's match.",
    "skip": "Put this pair at the end of your queue.",
    "refer": "Pass this pair to the supervisor. Add a note first to say why.",
    "note": "Add a note to this pair.",
    "reveal": "Show this pair's masked values. Each reveal is logged with your name.",
    "previous": "Look again at the pair that you labelled before this one.",
    "clusters": "See which records have been taken for one person, and join or part them.",
    "keys": "See and change every key.",
}


class _HeldKeys(QObject):
    """Under X11 a held key comes as releases and presses, and a busy Qt fails to flag some as repeats."""

    def __init__(self, owner: QWidget) -> None:
        super().__init__(owner)
        self.repeating = False
        self._released = (0, 0)  # the key, and when
        owner.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(watched, QWidget):
            if event.type() == QEvent.Type.Show and (window := watched.window().windowHandle()):
                window.installEventFilter(self)  # it gets each key before any widget or shortcut does
        elif isinstance(event, QKeyEvent):
            key, when = self._released
            if event.type() == QEvent.Type.KeyRelease:
                self.repeating, self._released = False, (event.key(), event.timestamp())
            elif event.type() == QEvent.Type.ShortcutOverride:
                self.repeating = (
                    event.key() == key and 0 < when <= event.timestamp() < when + _QUICKEST_FINGER
                )
        return False


class Keymap(QObject):
    changed = Signal()

    def __init__(self, owner: QWidget, settings: QSettings) -> None:
        super().__init__(owner)
        self.settings = settings
        self._held = _HeldKeys(owner)
        self._actions: dict[str, list[QAction]] = {name: [] for name in KEYS}

    def key(self, name: str) -> str:
        """A usual key yields to a reviewer's own use of it, and takes Shift."""
        own = {one: str(self.settings.value(f"keys/{one}", "", str)) for one in KEYS}
        return own[name] or ("Shift+" * (KEYS[name][1] in own.values()) + KEYS[name][1])

    def shown(self, name: str) -> str:
        return QKeySequence(self.key(name)).toString(QKeySequence.SequenceFormat.NativeText)

    def bind(self, name: str, run: Callable[[], object], owner: QWidget) -> None:
        """The key works while `owner` is in view."""
        action = command(
            owner, KEYS[name][0], lambda: None if self._held.repeating else run(), *self._keys(name)
        )
        self._actions[name].append(action)

    def press(self, name: str) -> None:
        for action in self._actions[name]:
            owner = action.parent()
            if isinstance(owner, QWidget) and owner.isVisible():
                action.trigger()

    def change(self, keys: dict[str, str]) -> None:
        for name, key in keys.items():
            self.settings.setValue(f"keys/{name}", key)
        self.reload()

    def reload(self) -> None:
        for name, actions in self._actions.items():
            for action in actions:
                action.setShortcuts([QKeySequence(key) for key in self._keys(name)])
        self.changed.emit()

    def _keys(self, name: str) -> list[str]:
        return [self.key(name), *(["Ctrl+Z"] if name == "undo" else [])]


class KeyButton(Button):
    def __init__(self, keymap: Keymap, name: str, look: str = "plain") -> None:
        super().__init__()
        self._keymap, self._name, self._caption = keymap, name, ""
        self.setProperty("look", look)
        self.setAccessibleName(KEYS[name][0])
        explain(self, _TIPS[name])
        self.clicked.connect(self._run)
        keymap.changed.connect(self._show_key)
        self._show_key()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """A double click is one click, or its second half would answer a pair that nobody has read."""

    def set_caption(self, caption: str) -> None:
        """Other words for the key; empty for its usual ones."""
        self._caption = caption
        self.setAccessibleName(caption or KEYS[self._name][0])
        self._show_key()

    def _run(self) -> None:
        self._keymap.press(self._name)

    def _show_key(self) -> None:
        self.setText(literal(f"{self._caption or KEYS[self._name][0]}  [{self._keymap.shown(self._name)}]"))
