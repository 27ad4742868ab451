"""How quickly a clerk's search answers in a large simulated file, and whether it finds a misspelt record.

python -m tests.benchmarks.search --records 1000000
"""

import argparse
import random
import time

import numpy as np

from engine.records.table import RecordTable
from engine.review.cards import Presenter
from engine.review.layout import ReviewSettings
from engine.review.lines import lines_for
from engine.review.search import prepare_search, search
from engine.simulation.census import simulate
from engine.spec.files import Source

QUERIES = 50
FORMS = (
    "{first_name} {misspelt}",
    "{first_name} last:{misspelt} {age}",
    "{misspelt} {house_number} {street_name}",
    "{phone}",
)


def misspelt(word, rng):
    at = rng.randrange(len(word))
    return word[:at] + rng.choice("AEIOUKST") + word[at + 1 :]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    table, rng = simulate(parser.parse_args().records, records_b=10).a, random.Random(0)
    records = RecordTable("a.csv", table["id"], table.drop_columns("id"), Source(), "")
    presenter = Presenter((records, records), lines_for((), records, records), ReviewSettings())
    began = time.process_time()
    prepare_search(presenter, 0)
    print(f"{len(records):,} records, indexed in {time.process_time() - began:.1f} s of CPU\n")
    rows = (rng.randrange(len(records)) for _ in range(10 * QUERIES))
    people = [(row, one) for row in rows if all((one := table.slice(row, 1).to_pylist()[0]).values())]
    print("| Query | Median, ms of CPU | Slowest | Among those shown |\n|---|---:|---:|---:|")
    for form in FORMS:
        waits, found = [], []
        for row, person in people[:QUERIES]:
            query = form.format(misspelt=misspelt(person["last_name"], rng), **person)
            began = time.process_time()
            hits = search(presenter, 0, query, like="a record").hits
            waits.append(1000 * (time.process_time() - began))
            found.append(row in [hit.row for hit in hits])
        print(f"| `{form}` | {np.median(waits):.0f} | {max(waits):.0f} | {np.mean(found):.0%} |")


if __name__ == "__main__":
    main()
