"""A linkage on a cluster on this machine: `python -m tests.benchmarks.cluster FILES [--workers 2]`.

FILES is a folder that `pairdesk simulate` wrote. Fields and passes are proposed, and a worker is killed while
the pairs are scored. The application then opens the project, in a process of its own, and takes in a clerk's
labels while it shows Results. Memory is the resident size that is not mapped from files, sampled ten times a
second; the client's is also given with them.
"""

import argparse
import multiprocessing
import os
import threading
import time
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil


class Watch:
    """Charges time, and peaks of memory and disk, to the stage that was last reported."""

    def __init__(self, project):
        self.project, self.stage, self.finished = project, "Connecting to the cluster", threading.Event()
        self.stages = defaultdict(lambda: defaultdict(float))
        self.cpu, self.victim = {}, None
        self._thread = threading.Thread(target=self.run, daemon=True)
        self._thread.start()

    def report(self):
        self.finished.set()
        self._thread.join()
        names = "wall", "worker cpu", "client cpu", "worker", "client", "client mapped", "disk"
        for stage, figures in self.stages.items():
            print(f"| {stage} | {' | '.join(f'{figures[name]:,.0f}' for name in names)} |", flush=True)

    def follow(self, stage, done):
        if self.victim and stage == "Scoring the pairs" and (done or 0) > 0.5:
            psutil.Process(self.victim.pid).kill()
            self.victim = None
        self.stage = "Reading" if stage.endswith(".csv") else stage

    def run(self):
        client, since = psutil.Process(), time.perf_counter()
        for tick in count():
            if self.finished.wait(0.1):
                return
            figures, now = self.stages[self.stage], time.perf_counter()
            figures["wall"], since = figures["wall"] + now - since, now
            if tick % 20 == 0:  # these two are slow
                workers, disk = client.children(recursive=True), self._disk()
            for process in (client, *workers):
                self._measure(process, "client" if process is client else "worker", figures)
            figures["disk"] = max(figures["disk"], disk)

    def _measure(self, process, role, figures):
        try:
            memory, cpu = process.memory_info(), sum(process.cpu_times()[:2])
        except psutil.NoSuchProcess:
            return
        figures[f"{role} cpu"] += cpu - self.cpu.get(process.pid, cpu)
        self.cpu[process.pid] = cpu
        figures[role] = max(figures[role], (memory.rss - getattr(memory, "shared", 0)) / 2**20)
        figures[f"{role} mapped"] = max(figures[f"{role} mapped"], memory.rss / 2**20)

    def _disk(self):
        try:
            return sum(path.stat().st_size for path in self.project.rglob("*")) / 2**20
        except FileNotFoundError:  # renamed meanwhile
            return 0


def link(files, project, workers):
    from engine.distributed.cluster import local_cluster
    from engine.pipeline.results.evaluate import evaluate, read_truth
    from engine.spec.linkage import SPEC_VERSION, Spec
    from tests.linked import link_on_cluster

    with local_cluster(workers) as cluster:
        watch, before = Watch(project), set(cluster.scheduler.workers)
        watch.victim = next(iter(cluster.workers.values()))
        paths = files / "a.csv", files / "b.csv"
        analysis = link_on_cluster(
            *paths, Spec(SPEC_VERSION), project, cluster.scheduler_address, watch.follow
        )
        watch.report()
        lost = len(before - set(cluster.scheduler.workers))
    result = evaluate(analysis, read_truth(analysis, files / "truth.csv"))
    print(
        f"\n{len(analysis.a):,} x {len(analysis.b):,} records, {len(analysis.spec.passes)} passes, "
        f"{analysis.comparisons.counts.sum():,} pairs, {len(analysis.comparisons):,} retained, linked in "
        f"{sum(one['wall'] for one in watch.stages.values()):,.0f} s, {lost} workers lost. "
        f"Blocking keeps {result.blocking_recall:.2%} of true pairs; F1 is {result.best_guess.f1:.4f}.\n",
        flush=True,
    )


def review(project):
    from engine.pipeline.clerical.desk import Desk
    from engine.pipeline.clerical.reviewing import Reviewing

    watch = Watch(project)
    watch.stage = "A clerk reviews 100 pairs"
    desk = Desk(Reviewing(project, "clerk"))
    for _ in range(100):
        desk.view()
        desk.decide("match")
    watch.report()


def use_window(project):
    from PySide6.QtWidgets import QApplication

    from engine.pipeline.project.analysis import with_latest_labels
    from engine.pipeline.results.export import export
    from reviewer.app import launch, parse_arguments
    from reviewer.state.projects import open_project
    from tests.benchmarks.application import Stopwatch

    with TemporaryDirectory(dir=project.parent) as scratch:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["XDG_CONFIG_HOME"] = scratch
        application, watch = QApplication([]), Watch(project)
        watch.stage = "The window starts"
        window = launch(parse_arguments([]), project.parent)
        workspace = window.workspace
        workspace.settings.setValue("reviewer/name", "benchmark")

        def do(stage, start):
            watch.stage = stage
            Stopwatch().time(start, lambda: workspace.idle)
            application.processEvents()

        do("The window opens the project", lambda: open_project(workspace, project))
        do("It shows Results", lambda: window.go_to("results"))
        watch.stage = "It waits for the clerk"
        apart(review, project)
        do("It takes in the labels", lambda: workspace.change("", lambda now, _: with_latest_labels(now)))
        assert len(workspace.analysis.labels) > 90
        do("It exports", lambda: export(workspace.analysis, Path(scratch, "export")))
        watch.report()
        window.close()


def apart(work, *arguments):
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--project", type=Path, help="a new folder, to keep the project in")
    options = parser.parse_args()
    print("| Stage | Wall s | Workers CPU s | Client CPU s | Worker MB | Client MB | With files | Disk MB |")
    print("|---|" + "--:|" * 7, flush=True)
    with TemporaryDirectory() as scratch:
        project = options.project or Path(scratch, "project")
        apart(link, options.files, project, options.workers)
        apart(use_window, project)


if __name__ == "__main__":
    main()
