"""A refit against the link: `python -m tests.benchmarks.refit FOLDER...`.

Each folder has truth.csv and a.csv, and perhaps b.csv and more. Labels are simulated from the truth.
The window holds its project open, so its wait is the library call's; the command also starts, and opens it.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.threads import keep_blas_to_one_thread
from tests.benchmarks.timing import PAIRDESK, timed


def label(analysis, truth, size):
    from engine.pipeline.clerical.sampling import draw_sample
    from engine.pipeline.project.labels import record_labels

    pairs = [(draw.id_a, draw.id_b) for draw in draw_sample(analysis, size)]
    rows = (
        table.rows_of(ids)
        for table, ids in zip((analysis.a, analysis.b), zip(*pairs, strict=True), strict=True)
    )
    verdicts = ["match" if one else "nonmatch" for one in truth.is_match(*rows)]
    answers = [(*pair, verdict) for pair, verdict in zip(pairs, verdicts, strict=True)]
    record_labels(analysis.project.folder, "simulated", answers)


def waits(project, truth):
    """Seconds for ten more labels, and for a new λ, after a first refit with fifty; and the command's."""
    from msgspec.structs import replace

    from engine.pipeline.linking.fitting import refit, what_moved
    from engine.pipeline.project.analysis import open_analysis, with_latest_labels
    from engine.pipeline.results.evaluate import read_truth

    analysis, seconds = open_analysis(project), []
    known = read_truth(analysis, truth)
    for labels, label_weight in ((50, None), (10, None), (0, 0.25)):
        if labels:
            label(analysis, known, labels)
        before, start = with_latest_labels(analysis), time.perf_counter()
        analysis = refit(before, replace(before.spec.model, label_weight=label_weight))
        what_moved(before, analysis)
        seconds.append(time.perf_counter() - start)
    label(analysis, known, 10)
    return *seconds[1:], timed(*PAIRDESK, "refit", project).wall


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    keep_blas_to_one_thread()
    print("| Set | Link, s | Ten more labels, s | ÷ link | A new λ, s | ÷ link | `pairdesk refit`, s |")
    print("|---|" + "--:|" * 6)
    for folder in parser.parse_args().folders:
        with TemporaryDirectory() as scratch:
            project = Path(scratch, "project")
            link = timed(*PAIRDESK, "link", *sorted(folder.glob("[a-h].csv")), "--project", project).wall
            *in_window, command = waits(project, folder / "truth.csv")
        shown = " | ".join(f"{one:.2f} | {one / link:.3f}" for one in in_window)
        print(f"| {folder.name} | {link:.1f} | {shown} | {command:.1f} |", flush=True)


if __name__ == "__main__":
    main()
