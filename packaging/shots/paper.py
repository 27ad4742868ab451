"""The paper's panels on the Model screen, and the dialog for scored pairs."""

import csv

from reviewer.widgets import dialogs
from reviewer.widgets.import_pairs import ask_for_scored_pairs


def take(studio):
    project = studio.sample()
    files = project.with_name(f"{project.name} files")
    window = studio.window(project)
    pages = window.screen_named("model").pages

    def panel(title):
        pages.setCurrentIndex([pages.tabText(at) for at in range(pages.count())].index(title))
        studio.settle()
        return pages.currentWidget().panel

    options = panel("Model settings")
    options.model.set_value("g1")
    options.model.chosen.emit("g1")
    studio.shoot(window, "model-settings")

    comparison = panel("Compare models")
    ask, dialogs.choose_file = dialogs.choose_file, lambda *_: files / "truth.csv"
    comparison.judge.chosen.emit("choose")
    dialogs.choose_file = ask
    comparison.start.click()
    studio.shoot(window, "compare-models")

    scores = studio.folder / "scores.csv"
    with (files / "truth.csv").open() as truth, scores.open("w", newline="") as out:
        rows = [[*row, 0.9] for row in csv.reader(truth)][1:]
        csv.writer(out).writerows([["id_a", "id_b", "probability"], *rows])
    dialog = ask_for_scored_pairs(window, window.workspace)
    for box, path in zip(
        (dialog.pairs, *dialog.files), (scores, files / "a.csv", files / "b.csv"), strict=True
    ):
        box.edit.setText(str(path))
        box.edit.editingFinished.emit()
    studio.shoot(dialog, "scored-pairs")
    dialog.reject()
