"""What runs in the processes that the durability tests kill."""

import multiprocessing
import os
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pandas  # noqa: F401  (pyarrow would load it anew in each forked writer)

from engine.pipeline.clerical.reviewing import Reviewing


def processes():
    """A hundred fresh interpreters would take a minute to start, so fork where that is safe."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    return context


def write_labels(folder, name, pairs, most, line):
    """Resume as a clerk would, and acknowledge each label once it is recorded."""
    work = Reviewing(folder, name)
    for pair in [pair for pair in pairs if not work.ledger.labels(pair)][:most]:
        label = work.label(pair, "nonmatch", "review")
        work.record([label])
        line.send(label.id)
    line.send(None)
    line.recv()


def _job(name):
    from engine.pipeline.linking.fitting import refit
    from engine.pipeline.project.analysis import open_analysis
    from engine.pipeline.results.export import ExportOptions, export

    def fit(folder):
        analysis = open_analysis(folder)
        refit(analysis, analysis.spec.model)

    def write(folder):
        export(open_analysis(folder), folder / "out", ExportOptions(overwrite=True))

    return {"fit": fit, "export": write}[name]


def _die_at(step):
    changes = count()

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writes or event in ("os.rename", "os.remove", "os.rmdir")) and next(changes) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def kill_at_each_step(job, folder, copies):
    """Run the job on copy N, killed just before its Nth change to a file, until one run gets through."""
    job(shutil.copytree(folder, copies / "whole"))
    for step in count():
        copy = shutil.copytree(folder, copies / f"killed-{step}")
        if not (child := os.fork()):
            _die_at(step)
            job(copy)
            os._exit(0)
        if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
            shutil.rmtree(copy)
            sys.exit(status)


if __name__ == "__main__":
    kill_at_each_step(_job(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
