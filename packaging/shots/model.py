"""The Model screen."""

from engine.pipeline.project.analysis import open_analysis
from tests.simulated_clerk import check_unlinked_records, sample_truth


def take(studio):
    project = studio.sample(labels=300)
    window = studio.window(project)
    page = window.screen_named("model").weights
    page.label_weight.refit.click()
    studio.settle()
    table = page.pairs.table
    while page.pairs.waterfall.terms[0].weight < 0 and (above := table.currentIndex().row() - 1) >= 0:
        table.selectRow(above)  # to a pair whose first names do not clash
    studio.shoot(window, "model")
    check_unlinked_records(open_analysis(project), sample_truth(project), 100)
    window.workspace.set_analysis(open_analysis(project))
    for panel, name in ((page.error_rates, "error-rates"), (page.held_out, "held-out")):
        page.details.setCurrentWidget(panel)
        studio.shoot(page.details.parentWidget(), name)
