"""The sample from which blocking passes are proposed, where the files are too large for one worker.

Two random samples of large files have hardly anyone in common. So some of the sampled records are looked up
in the whole of the other file, and their likeliest partners join the sample. Those are found by knockout:
each part of the file gives its best few for each record, and the winners meet in the same way.
"""

import math

import numpy as np

from engine.arrays import Ints, distinct
from engine.compare.pilot import Askers
from engine.compare.search import SAMPLED_RECORDS, drawn_askers, likeliest_partners, likely_keys
from engine.distributed import standard
from engine.distributed.cluster import Cluster
from engine.distributed.standard import StandardFiles, encode, take_rows
from engine.progress import silent

STAGE = "Choosing blocking passes"
_WINNERS = 5  # for each record: its match, and the housemates and namesakes who may outrank that


def pilot_sample(
    cluster: Cluster, files: StandardFiles, seed: int
) -> tuple[tuple[Ints, Ints], Askers | None]:
    """Each file's rows and, unless those are all, the ones to look up."""
    rows, (size_a, size_b, alone) = files.for_one_worker(seed), files.shape
    if files.share_of_pairs(rows) == 1:
        return rows, None
    ours, others = int(size_b < size_a), max(size_a, size_b)
    asked = rows[ours][drawn_askers(len(rows[0]), len(rows[1]), SAMPLED_RECORDS, seed)]
    most = max(standard.PART_RECORDS, 4 * _WINNERS * len(asked))  # so that each round leaves fewer
    left: Ints | range = range(others)
    while True:
        count = math.ceil(len(left) / most)
        heats = [left[len(left) * at // count : len(left) * (at + 1) // count] for at in range(count)]
        (left,) = cluster.joined(STAGE, _winners, [(files, ours, asked, heat) for heat in heats])
        if count <= 1 or not len(left):
            break
    theirs = distinct(rows[1 - ours], left)
    if alone:
        return (theirs, theirs), Askers(np.searchsorted(theirs, asked), others)
    both = (theirs, rows[1]) if ours else (rows[0], theirs)
    return both, Askers(np.searchsorted(rows[ours], asked), others)


def _winners(files: StandardFiles, ours: int, asked: Ints, heat: Ints | range) -> tuple[Ints]:
    rows = np.arange(heat.start, heat.stop) if isinstance(heat, range) else heat
    tables = take_rows(files.sides[ours], asked), take_rows(files.sides[-1 - ours], rows)
    keys = likely_keys(encode(files.fields, tables), silent)
    _, partners = likeliest_partners(keys, np.arange(len(asked)), False, _WINNERS, silent)
    return (rows[distinct(partners)],)
