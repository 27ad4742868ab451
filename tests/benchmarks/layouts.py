"""F1 with no spec on invented files in many layouts, as given and with their columns' names hidden.

python -m tests.benchmarks.layouts [LAYOUT ...]
"""

import sys

import numpy as np

from engine.decide.truth import TrueEntities, TruePairs
from tests.benchmarks.disguises import f1
from tests.engine.records.examples import DISGUISES
from tests.engine.records.registers import LAYOUTS, invent


def truth_of(people):
    if len(people) == 1:
        return TrueEntities(np.array(people[0]))
    _, rows_a, rows_b = np.intersect1d(*people, return_indices=True)
    return TruePairs(np.sort(rows_a * len(people[1]) + rows_b), len(people[1]))


def main():
    print(f"{'layout':24}{'as given':>10}{'last renamed':>14}")
    for name in sys.argv[1:] or LAYOUTS:
        tables, people = invent(name)
        truth = truth_of(people)
        hidden = DISGUISES["last renamed"](tables)
        print(f"{name:24}{f1(tables, truth):10.4f}{f1(hidden, truth):14.4f}", flush=True)


if __name__ == "__main__":
    main()
