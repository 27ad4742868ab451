"""The Files screen, on invented files that are laid out differently."""

import csv

from tests.engine.records.registers import invent


def take(studio):
    paths = [studio.folder / "patients.csv", studio.folder / "deaths.csv"]
    for path, table in zip(paths, invent("patients and deaths", 6000)[0], strict=True):
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = [row.values() for row in table.columns.to_pylist()]
            csv.writer(file).writerows([table.columns.column_names, *rows])
    window = studio.window()
    window.workspace.show_screen("files", paths)
    studio.settle()
    screen = window.screen_named("files")
    screen.panes[0].views.setCurrentIndex(1)
    for at, name in enumerate(("files", "fields")):
        screen.tabs.setCurrentIndex(at)
        studio.shoot(window, name)
