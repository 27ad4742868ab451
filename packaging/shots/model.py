"""The path through a sample: Check, Model and Results."""

from PySide6.QtTest import QTest

from engine.pipeline.project.analysis import open_analysis
from tests.simulated_clerk import check_unlinked_records, sample_truth


def take(studio):
    project = studio.sample()
    window, truth = studio.window(project), sample_truth(project)
    window.go_to("check")
    studio.settle()
    check = window.screen_named("check")
    check.outcome.start.click()
    studio.settle()
    while check.session.questions:
        if len(check.session.given) == 15:
            studio.shoot(window, "check")
        QTest.keyClick(window.focusWidget(), "m" if check.session.questions[0].ids in truth else "n")
        studio.settle()
    window.go_to("model")
    studio.shoot(window, "model")
    window.go_to("results")
    studio.shoot(window, "results")
    results = window.screen_named("results")
    results.pages.setCurrentWidget(results.counting)
    results.live.run_sampler()
    studio.shoot(window, "population")
    check_unlinked_records(open_analysis(project), truth, 100)
    window.go_to("model")
    model = window.screen_named("model")
    model.pages.setCurrentIndex(1)
    studio.shoot(model.error_rates.parentWidget(), "error-rates")
