"""The Results screen."""


def take(studio):
    window = studio.window(studio.sample())
    window.workspace.show_screen("results")
    studio.settle()
    screen = window.screen_named("results")
    for checklist in (screen.export.columns_a, screen.export.columns_b):
        checklist.tick(["first_name", "last_name"])
    studio.shoot(window, "results")
    screen.pages.setCurrentWidget(screen.population)
    screen.live.run_sampler()
    studio.shoot(window, "population")
