"""What the paper's panels share."""

from PySide6.QtWidgets import QCheckBox

from engine.spec.model import ModelSpec
from reviewer.widgets.text import explain

IMPORTED = "This project's scores came from another tool, so it has no model of its own."
MODELS = {  # by name in a spec: a title, and a sentence
    "anchored": (
        "Standard",
        "Recommended. It measures chance agreement on all pairs of the files, so your choice of blocking "
        "does not bias it. Saved set-ups and reports call it anchored.",
    ),
    "i0": (
        "Independent, yes or no",
        "Winkler's i0, as in the 1990 census. Each field agrees or does not, whatever the other fields do.",
    ),
    "i1": ("Independent, with blanks", "Winkler's i1. Each field agrees, differs or is blank, on its own."),
    "g0": (
        "Dependent, yes or no",
        "Winkler's g0. Each field agrees or does not, and fields depend on each other in every class.",
    ),
    "g1": (
        "Dependent in nonmatches",
        "Winkler's g1. Among nonmatches, household fields depend on each other, and so do person fields.",
    ),
    "g3": (
        "Dependent in all classes",
        "Winkler's g3. Fields depend on each other among matches too, with two ties between person and "
        "household fields. It needs many labels.",
    ),
    "custom": ("Your own interactions", "Fields are independent but for the interactions that you add."),
}
BASES = (
    (None, "The model's own"),
    (2, "2: agree or not; blank disagrees"),
    (3, "3: agree, blank, disagree"),
    (5, "5: also two degrees of near agreement"),
)
BASE_CAPTION = "Levels in a field"
BASE_TIP = "How many degrees of agreement Winkler's models tell apart in each field. He calls it the base."


def model_title(name: str) -> str:
    """Plain words first, then the name that Winkler's paper uses."""
    if name == ModelSpec().name:  # the default is not in the paper
        return MODELS[name][0]
    return f"{MODELS[name][0]} ({name})" if name in MODELS else name.capitalize()


def check_box(text: str, tip: str, checked: bool = False) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(checked)
    explain(box, tip)
    return box
