"""Timing whole commands from outside, so that start-up counts. Needs Linux or macOS."""

import os
import re
import subprocess
import sys
import time
from typing import NamedTuple

PAIRDESK = sys.executable, "-c", "from engine.cli.main import main; main()"


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        return f"{self.wall:.1f} | {self.cpu:.1f} | {self.megabytes:,.0f}"


def peak_megabytes(usage):
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def timed(*command):
    """A child's peak is never given as under its parent's, so the caller must stay small."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_megabytes(usage))


def f1_of(project, truth):
    """By the F-score rule."""
    printed = subprocess.check_output([*PAIRDESK, "evaluate", project, "--truth", truth], text=True)
    return float(re.findall(r"F1 ([\d.]+)", printed)[-1])


def megabytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20
