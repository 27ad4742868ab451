"""The Register screen and Find, on a sample that has taken a delivery."""

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.pipeline.linking.deliveries import add_delivery
from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.rules import set_rules
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import open_analysis
from engine.simulation.census import simulate
from engine.spec.linkage import SPEC_VERSION, Spec
from engine.spec.rules import PairRule


def take(studio):
    files, folder = simulate(3000), studio.folder
    visits: pd.DataFrame = files.b.to_pandas()
    files.a.to_pandas().to_csv(folder / "residents.csv", index=False)
    for at, name in enumerate(("visits", "february", "march")):
        visits[at::3].to_csv(folder / f"{name}.csv", index=False)
    paths = folder / "residents.csv", folder / "visits.csv"
    analysis = run(plan_link(paths, Spec(SPEC_VERSION), folder / "register"))
    analysis = set_rules(
        analysis, [PairRule("never", ("sex", "age")), PairRule("always", ("first_name", "phone"))]
    )
    for name in ("february", "march"):
        add_delivery(open_analysis(analysis.project.folder), folder / f"{name}.csv", "visits")
    window = studio.window(analysis.project.folder)
    window.go_to("register")
    studio.shoot(window, "deliveries")
    screen = window.screen_named("register")
    screen.pages.setCurrentWidget(screen.rules)
    studio.settle()
    screen.rules.rules.selectRow(0)
    studio.shoot(window, "rules")
    QTest.keyClick(window, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    studio.settle()
    QTest.keyClicks(window.query, f"{visits.first_name[0]} {visits.last_name[0]}".lower())
    QTest.keyClick(window.query, Qt.Key.Key_Return)
    studio.shoot(window, "find")
