"""The steps of the tutorial."""

from engine.simulation.census import simulate, write_simulation


def take(studio):
    files = studio.folder / "sample"
    write_simulation(simulate(2000), files)
    window = studio.window()
    studio.shoot(window, "welcome")
    window.go_to("files", [files / "a.csv", files / "b.csv"])
    studio.settle()
    setup = window.screen_named("files")
    setup.tabs.setCurrentWidget(setup.fields)
    studio.shoot(window, "tutorial-fields")
    setup.link.click()
    studio.shoot(window, "tutorial-model")
    window.go_to("review")
    studio.settle()
    window.screen_named("team").batches.add_sample.click()
    studio.shoot(window, "tutorial-review")
    window.go_to("results")
    studio.shoot(window, "tutorial-results")
