"""Our Jaro-Winkler and edit distance against rapidfuzz's, on pairs of surnames as blocking gives them.

python -m tests.benchmarks.strings
"""

import time
from functools import partial

import numpy as np
from rapidfuzz.distance import OSA, JaroWinkler
from rapidfuzz.process import cpdist

from engine.compare.measures.strings import Strings, edits, jaro_winkler
from engine.simulation.people import surname_frequencies

PAIRS, PARTNERS = 1_000_000, 20


def least_seconds(work):
    times = []
    for _ in range(4):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main():
    values, rng = surname_frequencies()[0], np.random.default_rng(0)
    x = rng.integers(len(values), size=PAIRS // PARTNERS, dtype=np.int32).repeat(PARTNERS)
    y = rng.integers(len(values), size=PAIRS, dtype=np.int32)
    strings, names = Strings.of(values), np.array(values.to_pylist(), object)
    for measure, scorer, limit in ((jaro_winkler, JaroWinkler.similarity, 0.66), (edits, OSA.distance, 3)):
        ours = least_seconds(partial(measure, strings, x, strings, y, limit))
        theirs = least_seconds(partial(cpdist, names[x], names[y], scorer=scorer, score_cutoff=limit))
        print(f"{measure.__name__}: rapidfuzz takes {theirs / ours:.0f} times as long")


if __name__ == "__main__":
    main()
