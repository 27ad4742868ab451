"""The Review and Team screens, with simulated clerks who slip now and then."""

import random

import pyarrow as pa
import pyarrow.csv
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.clerical.team import cut_batches
from engine.pipeline.linking.request import plan_link
from engine.pipeline.linking.run import run
from engine.pipeline.project.analysis import open_analysis
from engine.review.batches import BatchPlan
from engine.simulation.census import simulate
from engine.spec.files import Source
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.simulated_clerk import sample_truth


def simulate_clerks(project):
    truth, rng = sample_truth(project), random.Random(0)
    for number, count in enumerate((140, 95, 70), 1):
        work = Reviewing(project, f"simulated clerk {number}")
        for _ in range(count):
            for task in work.worklist.upcoming(1):
                verdict = "match" if (task.pair in truth) != (rng.random() < 0.04) else "nonmatch"
                label = work.label(
                    task.pair, "refer" if rng.random() < 0.01 else verdict, "review", task.batch.id
                )
                work.record([replace(label, seconds=rng.uniform(4, 14))])


def wait_for(studio, screen):
    studio.settle()
    while not screen.idle:
        studio.settle()


def shoot_clerk(studio, project):
    screen = studio.window(project, "clerk", clerk=True).screen_named("review")
    wait_for(studio, screen)
    while (
        not screen.view.households.rows
        or sum(bool(line.values[0].marks) for line in screen.view.card.lines) < 2
    ):
        screen.keymap.press("skip")
        wait_for(studio, screen)
    studio.shoot(screen, "review")
    screen.keymap.press("search")
    screen.bench.search.edit.setText(screen.view.card.lines[1].values[1].text.lower())
    screen.bench.search.edit.returnPressed.emit()
    wait_for(studio, screen)
    QTest.keyClick(screen.bench.search.edit, Qt.Key.Key_Down)
    wait_for(studio, screen)
    studio.shoot(screen, "review-search")


def shoot_clusters(studio):
    files, path = simulate(1000), studio.folder / "people.csv"
    pyarrow.csv.write_csv(pa.concat_tables([files.a, files.b]), path)
    spec = Spec(SPEC_VERSION, a=Source(id_column="id"))
    project = run(plan_link([path], spec, studio.folder / "people")).project.folder
    screen = studio.window(project, "clerk", clerk=True).screen_named("review")
    wait_for(studio, screen)
    screen.keymap.press("clusters")
    wait_for(studio, screen)
    studio.shoot(screen, "clusters")


def take(studio):
    project = studio.sample()
    draw_sample(open_analysis(project), 600)
    cut_batches(open_analysis(project), "analyst", BatchPlan(50, 0.3))
    simulate_clerks(project)
    shoot_clerk(studio, project)
    window = studio.window(project)
    window.go_to("team")
    studio.shoot(window, "team")
    team = window.screen_named("team")
    team.tabs.setCurrentWidget(team.adjudication)
    studio.shoot(window, "adjudication")
    shoot_clusters(studio)
