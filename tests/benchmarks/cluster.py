"""A linkage on a cluster on this machine: `python -m tests.benchmarks.cluster FILES [--workers 2]`.

FILES is a folder that `pairdesk simulate` wrote. Fields and passes are proposed, and a worker is killed while
the pairs are scored. The project is then opened and worked on. Memory is the resident size that is not mapped
from files, sampled ten times a second; the client's is also given with them.
"""

import argparse
import threading
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from engine.decide.linkage import Cutoffs
from engine.distributed.cluster import local_cluster
from engine.pipeline.clerical.desk import Desk
from engine.pipeline.clerical.reviewing import Reviewing
from engine.pipeline.project.analysis import open_analysis, with_latest_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.pipeline.results.evaluate import evaluate, read_truth
from engine.spec.linkage import SPEC_VERSION, Spec
from tests.linked import link_on_cluster


class Watch:
    """Charges time, and peaks of memory and disk, to the stage that was last reported."""

    def __init__(self, project):
        self.project, self.stage, self.finished = project, "Connecting to the cluster", threading.Event()
        self.stages = defaultdict(lambda: defaultdict(float))
        self.cpu, self.victim = {}, None

    def follow(self, stage, done):
        if self.victim and stage == "Scoring the pairs" and (done or 0) > 0.5:
            psutil.Process(self.victim.pid).kill()
            self.victim = None
        self.stage = "Reading" if stage.startswith(("Reading", "Checking")) else stage

    def run(self):
        client, since = psutil.Process(), time.perf_counter()
        while not self.finished.wait(0.1):
            figures, now = self.stages[self.stage], time.perf_counter()
            figures["wall"], since = figures["wall"] + now - since, now
            for process in (client, *client.children(recursive=True)):
                self._measure(process, "client" if process is client else "worker", figures)
            figures["disk"] = max(figures["disk"], self._disk())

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


def work_on(project, watch):
    """As an analyst and then a clerk would."""
    watch.stage = "Opening again"
    analysis = open_analysis(project)
    watch.stage = "Dragging 100 times, and saving"
    for step in range(100):
        cutoffs = Cutoffs(analysis.cutoffs.lower, analysis.cutoffs.upper + step / 100)
        analysis.ranking.tally(cutoffs)
    analysis = set_cutoffs(analysis, cutoffs)
    watch.stage = "Reviewing 100 pairs"
    desk = Desk(Reviewing(project, "clerk"))
    for _ in range(100):
        desk.view()
        desk.decide("nonmatch")
    watch.stage = "Taking in the labels"
    analysis = with_latest_labels(analysis)
    assert len(analysis.labels) == 100
    return analysis


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--project", type=Path, help="a new folder, to keep the project in")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, local_cluster(options.workers) as cluster:
        project, workers = options.project or Path(scratch, "project"), set(cluster.scheduler.workers)
        watch = Watch(project)
        watch.victim = next(iter(cluster.workers.values()))
        watcher = threading.Thread(target=watch.run, daemon=True)
        watcher.start()
        paths = options.files / "a.csv", options.files / "b.csv"
        analysis = link_on_cluster(
            *paths, Spec(SPEC_VERSION), project, cluster.scheduler_address, watch.follow
        )
        seconds, pairs = sum(one["wall"] for one in watch.stages.values()), analysis.comparisons.counts.sum()
        del analysis
        analysis = work_on(project, watch)
        watch.finished.set()
        watcher.join()
        lost = len(workers - set(cluster.scheduler.workers))
        print(
            "| Stage | Wall s | Workers CPU s | Client CPU s | Worker MB | Client MB | With files | Disk MB |"
        )
        print("|---|" + "--:|" * 7)
        for stage, figures in watch.stages.items():
            names = "wall", "worker cpu", "client cpu", "worker", "client", "client mapped", "disk"
            print(f"| {stage} | {' | '.join(f'{figures[name]:,.0f}' for name in names)} |", flush=True)
        result = evaluate(analysis, read_truth(analysis, options.files / "truth.csv"))
        print(
            f"\n{len(analysis.a):,} x {len(analysis.b):,} records, {len(analysis.spec.passes)} passes, "
            f"{pairs:,} pairs, {len(analysis.comparisons):,} retained, "
            f"linked in {seconds:,.0f} s, {lost} workers lost. "
            f"Blocking keeps {result.blocking_recall:.2%} of true pairs; F1 is {result.best_guess.f1:.4f}."
        )


if __name__ == "__main__":
    main()
