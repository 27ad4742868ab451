"""How quickly the application answers on a large project.

python -m tests.benchmarks.application --records 1000000 --folder DIR

The project is made in DIR unless it is there already. The window is measured in a process of its own,
started as a user would start it. Without a display, put `xvfb-run -a` in front.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LABELS = 500


def make_project(folder, records):
    from engine.pipeline.linking.example import link_example
    from tests.simulated_clerk import label_a_sample, sample_truth

    analysis = link_example(folder, records=records)
    label_a_sample(analysis, sample_truth(analysis.project.folder), LABELS)


class Stopwatch:
    """Runs the event loop, and notes the longest time for which it did not turn."""

    def __init__(self):
        from PySide6.QtCore import QEventLoop, Qt, QTimer

        self._loop = QEventLoop()
        self._timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def time(self, start, finished):
        """Seconds until `finished()`, and the longest stall on the way."""
        self._finished, self._stall = finished, 0.0
        began = self._last = time.perf_counter()
        start()
        self._timer.start()
        self._loop.exec()
        return time.perf_counter() - began, self._stall

    def _tick(self):
        now = time.perf_counter()
        self._stall, self._last = max(self._stall, now - self._last), now
        if self._finished():
            self._timer.stop()
            self._loop.quit()


def drag_frames(view, side):
    """Seconds from each mouse move, over the whole axis, until the window is painted."""
    from PySide6.QtCore import QPoint, Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    frame, frames = view.frame(), []
    home = QPoint(round(frame.x(getattr(view.cutoffs, side))), round(frame.plot.center().y()))
    QTest.mousePress(view, Qt.MouseButton.LeftButton, pos=home)
    for x in range(round(frame.plot.left()), round(frame.plot.right()), 4):
        began, before = time.perf_counter(), view.cutoffs
        QTest.mouseMove(view, QPoint(x, home.y()))
        QApplication.processEvents()
        QApplication.processEvents()  # a changed text asks for a layout, and that for a paint
        if view.cutoffs != before:
            frames.append(time.perf_counter() - began)
    QTest.mouseMove(view, home)
    QTest.mouseRelease(view, Qt.MouseButton.LeftButton, pos=home)
    return frames


def measure(project, launched):
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from reviewer.app import launch, parse_arguments
    from reviewer.state.projects import open_project

    application = QApplication([])
    window = launch(parse_arguments([]), project.parent)
    QTest.qWaitForWindowExposed(window)
    application.processEvents()
    figures = {"Launch to window": (time.time() - launched, None)}
    workspace, watch = window.workspace, Stopwatch()
    workspace.settings.setValue("reviewer/name", "benchmark")

    def idle():
        return workspace.idle

    def shown():
        return not workspace.busy

    figures["Open the project, straight after launch"] = watch.time(
        lambda: open_project(workspace, project), idle
    )
    workspace.close_project()
    watch.time(lambda: None, idle)
    figures["Open it again"] = watch.time(lambda: open_project(workspace, project), idle)
    page = window.screen_named("model").weights
    frames = sorted(drag_frames(page.histogram, "upper") + drag_frames(page.histogram, "lower"))
    figures["Drag frame, median"] = statistics.median(frames), None
    figures["Drag frame, 99th percentile"] = frames[int(0.99 * len(frames))], None
    figures["Release, save and list the pairs"] = watch.time(lambda: None, idle)

    def refit(value):
        page.label_weight.value.setValue(value or 0)
        page.label_weight.auto.setChecked(value is None)
        page.label_weight.refit.click()

    for value, name in ((None, "Refit with new labels, automatic λ"), (0.5, "λ to 0.5"), (0.0, "λ to 0")):
        figures[name] = watch.time(lambda value=value: refit(value), shown)
        watch.time(lambda: None, idle)
    cancels = []
    for delay in (0.1, 0.3, 0.6, 1.0):
        deadline = time.perf_counter() + delay
        watch.time(lambda: refit(None), lambda end=deadline: time.perf_counter() > end)
        cancels.append(watch.time(window.status.cancel.click, shown))
        watch.time(lambda: None, idle)
    figures["Cancel a refit, slowest of 4"] = max(cancels)
    tabs = window.screen_named("model").pages
    for at in range(1, tabs.count()):
        name = f"Open the tab {tabs.tabText(at)}"
        figures[name] = watch.time(lambda at=at: tabs.setCurrentIndex(at), idle)
    for name in ("check", "review", "team", "results", "files"):
        figures[f"Go to {name.capitalize()}"] = watch.time(lambda name=name: window.go_to(name), idle)
    pairs = len(workspace.analysis.comparisons)
    window.close()
    print(json.dumps({"pairs": pairs, "figures": figures}))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--launched", type=float, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launched:
        measure(options.folder, options.launched)
        return
    folder = options.folder / str(options.records)
    if not (folder / "Sample 1").exists():
        make_project(folder, options.records)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        project = shutil.copytree(folder / "Sample 1", Path(scratch, "project"))
        private = {**os.environ, "XDG_STATE_HOME": scratch}
        command = [sys.executable, "-m", __spec__.name, "--folder", project, "--launched", str(time.time())]
        result = json.loads(subprocess.check_output(command, env=private))
    print(f"{options.records:,} records a file, {result['pairs']:,} retained pairs, {LABELS} labels\n")
    print("| Step | Time, ms | Longest stall, ms |\n|---|---:|---:|")
    for name, (seconds, stall) in result["figures"].items():
        print(f"| {name} | {1000 * seconds:,.0f} | {'' if stall is None else f'{1000 * stall:,.0f}'} |")


if __name__ == "__main__":
    main()
