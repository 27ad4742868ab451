"""What the paper's panels share."""

from PySide6.QtWidgets import QCheckBox

from reviewer.widgets.text import explain

IMPORTED = "This project's scores came from another tool, so it has no model of its own."
BASES = (
    (None, "The model's own"),
    (2, "2: agree or not; blank disagrees"),
    (3, "3: agree, blank, disagree"),
    (5, "5: also two degrees of near agreement"),
)
BASE_TIP = "How many states of agreement Winkler's models tell apart in each field."


def check_box(text: str, tip: str, checked: bool = False) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    explain(box, tip)
    return box
