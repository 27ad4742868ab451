"""Labels taken from a simulation's truth, for tests, benchmarks and screenshots."""

import csv

from engine.pipeline.clerical.record_sample import next_records
from engine.pipeline.clerical.sampling import draw_sample
from engine.pipeline.project.labels import record_labels


def sample_truth(project):
    """The true pairs of a project that `link_example` made."""
    with (project.with_name(f"{project.name} files") / "truth.csv").open(newline="") as file:
        return {(row["id_a"], row["id_b"]) for row in csv.DictReader(file)}


def label_a_sample(analysis, truth, size):
    pairs = [(draw.id_a, draw.id_b) for draw in draw_sample(analysis, size)]
    verdicts = [(*pair, "match" if pair in truth else "nonmatch") for pair in pairs]
    record_labels(analysis.project.folder, "simulated", verdicts)


def check_unlinked_records(analysis, truth, size):
    asked = [pair for question in next_records(analysis, size) for pair in question]
    verdicts = [(*pair, "match" if pair in truth else "nonmatch") for pair in asked]
    record_labels(analysis.project.folder, "simulated", verdicts)
