"""The Files screen, on invented files that are laid out differently."""

import csv

from tests.engine.records.registers import invent


def take(studio):
    paths = [studio.folder / "patients.csv", studio.folder / "deaths.csv"]
    for path, table in zip(paths, invent("patients and deaths", 6000)[0], strict=True):
        with path.open("w", newline="", encoding="utf-8") as file:
            key = table.columns.column_names[0]  # which is drawn at random, and so may repeat
            rows = {row[key]: row.values() for row in table.columns.to_pylist()}.values()
            csv.writer(file).writerows([table.columns.column_names, *rows])
    window = studio.window()
    window.workspace.show_screen("files", paths)
    studio.settle()
    screen = window.screen_named("files")
    studio.shoot(window, "files")
    screen.card.lists.fields.selectRow(0)
    screen.card.lists.change.click()
    studio.shoot(window, "fields")
