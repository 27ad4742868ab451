"""How quickly a clerk gets a first pair, and each next one, in a large project that others are working on.

python -m tests.benchmarks.review --records 1000000 --labels 100000 --folder DIR

The project is made in DIR unless it is there already. The window is measured in a process of its own,
started as a user would start it. Without a display, put `xvfb-run -a` in front.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLLEAGUES = 40
SITTINGS = 10  # of each colleague, so a journal each
PRESSES = 300
MILLISECONDS_A_PAIR = 250  # several times a quick clerk's pace


def make_project(folder, records, labels):
    """Simulated clerks have answered `labels` pairs in batches, and as many again wait in the queue."""
    import numpy as np

    from engine.decide.linkage import Cutoffs
    from engine.pipeline.clerical.team import cut_batches
    from engine.pipeline.linking.example import link_example
    from engine.pipeline.project.analysis import with_latest_labels
    from engine.pipeline.project.labels import record_events
    from engine.pipeline.project.queue import publish_queue
    from engine.pipeline.project.saving import set_cutoffs
    from engine.review.batches import BatchPlan
    from engine.review.events import Assignment, Label, signed
    from tests.simulated_clerk import sample_truth

    analysis = link_example(folder, records=records)
    project, truth = analysis.project.folder, sample_truth(analysis.project.folder)
    weights = analysis.scores.weight[analysis.ranking.linked(analysis.cutoffs)]
    upper = float(np.quantile(weights, min(2.5 * labels / len(weights), 1)))
    analysis = set_cutoffs(analysis, Cutoffs(analysis.cutoffs.lower, upper))
    journals = [[] for _ in range(COLLEAGUES * SITTINGS)]
    for at, batch in enumerate(cut_batches(analysis, "analyst", BatchPlan(100, double_share=0))):
        clerk = f"clerk {at % COLLEAGUES}"
        journal = journals[at % len(journals)]
        journal.append(Assignment(**signed(clerk), batch=batch.id, clerk=clerk))
        for pair in batch.pairs[: max(labels - 100 * at, 0)]:
            verdict = "match" if pair in truth else "nonmatch"
            details = {"batch": batch.id, "fit": analysis.state.fit, "seconds": 5.0}
            journal.append(Label(**signed(clerk), id_a=pair[0], id_b=pair[1], verdict=verdict, **details))
    for journal in journals:
        record_events(project, journal)
    publish_queue(with_latest_labels(analysis))


def be_a_colleague(project):
    """Labels as fast as all the colleagues together, until stopped."""
    from engine.pipeline.clerical.desk import Desk
    from engine.pipeline.clerical.reviewing import Reviewing

    desk = Desk(Reviewing(project, "colleague"))
    print("ready", flush=True)
    while True:
        desk.decide("nonmatch")
        time.sleep(4 / COLLEAGUES)


def clocks():
    return time.perf_counter(), time.process_time()


def since(began):
    return [now - then for now, then in zip(clocks(), began, strict=True)]


def measure(project, launched):
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from reviewer.app import launch, parse_arguments

    application = QApplication([])
    window = launch(parse_arguments([str(project), "--clerk"]), project.parent)
    window.workspace.settings.setValue("reviewer/name", "clerk")

    def wait(finished, every=1):
        loop, timer = QEventLoop(), QTimer(interval=every, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: finished() and loop.quit())
        timer.start()
        loop.exec()
        timer.stop()
        application.processEvents()  # the paint

    wait(lambda: window.workspace.clerk_only and window.workspace.idle, every=10)
    screen = window.screen_named("review")
    wait(screen.bench.pair.isVisible, every=10)
    first = time.time() - launched, time.process_time()
    window.activateWindow()
    waits = []
    for _ in range(PRESSES):
        wait(lambda: True, every=MILLISECONDS_A_PAIR)
        began, before = clocks(), screen.view.card
        QTest.keyClick(window.windowHandle(), Qt.Key.Key_N)
        wait(lambda card=before: screen.bench.pair.card != card)
        waits.append(since(began))
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_F)
    screen.bench.search.edit.setText("john smith")
    began = clocks()
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_Return)
    wait(lambda: screen.bench.search.summary.text() != "Searching…")
    search = since(began)
    window.close()
    ranked = [sorted(clock) for clock in zip(*waits, strict=True)]
    nexts = [[clock[at] for clock in ranked] for at in (PRESSES // 2, PRESSES * 95 // 100, -1)]
    print(json.dumps([first, *nexts, search]))


def run_clerk(project, scratch):
    command = [sys.executable, "-m", __spec__.name, "--folder", project]
    private = {**os.environ, "XDG_STATE_HOME": scratch}
    with subprocess.Popen([*command, "--colleague"], env=private, stdout=subprocess.PIPE) as colleague:
        try:
            colleague.stdout.readline()
            return json.loads(
                subprocess.check_output([*command, "--launched", str(time.time())], env=private)
            )
        finally:
            colleague.kill()


def cut_the_rest(project):
    from engine.pipeline.clerical.team import cut_batches
    from engine.pipeline.project.analysis import open_analysis
    from engine.review.batches import BatchPlan

    cut_batches(open_analysis(project), "analyst", BatchPlan())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--labels", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    parser.add_argument("--colleague", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.colleague:
        be_a_colleague(options.folder)
    elif options.launched:
        measure(options.folder, options.launched)
    else:
        report(options.folder / f"review-{options.records}-{options.labels}", options.records, options.labels)


def report(folder, records, labels):
    from engine.pipeline.project.labels import read_ledger
    from engine.review.events import Label

    queue, batches = folder / "Sample 1", folder / "batches"
    if not batches.exists():
        shutil.rmtree(folder, ignore_errors=True)
        make_project(folder, records, labels)
        cut_the_rest(shutil.copytree(queue, batches))
    columns = []
    for source in (queue, batches):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            model = shutil.ignore_patterns("runs", "fits", "cache")  # a clerk never reads it
            columns.append(
                run_clerk(shutil.copytree(source, Path(scratch, "project"), ignore=model), scratch)
            )
    print(f"{records:,} records a file, {len(read_ledger(queue, False).every(Label)):,} labels\n")
    print("| Step | Open queue, ms | CPU | Batches, ms | CPU |\n|---|---:|---:|---:|---:|")
    nexts = (f"Key to next pair, {which}" for which in ("median", "95th percentile", f"slowest of {PRESSES}"))
    for name, *seconds in zip(
        ("Launch to first pair", *nexts, "Search the other file"), *columns, strict=True
    ):
        print(f"| {name} | {' | '.join(f'{1000 * one:,.0f}' for both in seconds for one in both)} |")


if __name__ == "__main__":
    main()
