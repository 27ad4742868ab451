"""Comparing housemates on a cluster, a run of the first file's households at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints, distinct
from engine.compare.comparisons import Comparisons
from engine.compare.housemates import STAGE, best_pairs, housemates_tally, unpaired_housemates
from engine.compare.merging import retaining, with_tally
from engine.compare.patterns import PatternTally, add_tallies
from engine.distributed.cluster import Cluster
from engine.distributed.pair_files import PairFile, with_pairs
from engine.distributed.standard import StandardFiles
from engine.records.households import Households
from engine.spec.blocking import Pass

TASK_HOUSEHOLDS = 200_000


def with_housemates_on_cluster(
    cluster: Cluster,
    compared: Comparisons,
    pair_files: Sequence[PairFile],
    files: StandardFiles,
    passes: Sequence[Pass],
    households: Households,
) -> Comparisons:
    """What `with_housemates` gives. `pair_files` hold the pairs of `compared`."""
    best = cluster.run(STAGE, best_pairs, compared, households)
    firsts = range(0, len(households.first.sizes), TASK_HOUSEHOLDS)
    added = [replace(pair_files[0], path=cluster.scratch / f"housemates-{first}") for first in firsts]
    calls = [
        (compared, files, passes, households, best, range(first, first + TASK_HOUSEHOLDS), file)
        for first, file in zip(firsts, added, strict=True)
    ]
    counted = with_tally(retaining(compared, slice(0)), add_tallies(cluster.results(STAGE, _compare, calls)))
    return replace(with_pairs(cluster, counted, [*pair_files, *added]), households=households)


def _compare(
    compared: Comparisons,
    files: StandardFiles,
    passes: Sequence[Pass],
    households: Households,
    best: tuple[Ints, Ints],
    homes: range,
    file: PairFile,
) -> PatternTally:
    home = households.first.household[best[0]]
    own = (home >= homes.start) & (home < homes.stop)
    a, b = unpaired_housemates(compared, households, best[0][own], best[1][own])
    rows = (distinct(a, b),) * 2 if compared.deduplicating else (distinct(a), distinct(b))
    places = np.searchsorted(rows[0], a), np.searchsorted(rows[1], b)
    tally = housemates_tally(files.of_rows((rows[0], rows[1])), passes, compared.fields, places)
    return file.write(replace(tally, a=rows[0][tally.a], b=rows[1][tally.b]))
