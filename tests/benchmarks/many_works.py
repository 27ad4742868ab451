"""Large clusters of duplicates: `python -m tests.benchmarks.many_works [--out FOLDER]`.

Each row is one work of an invented author, and works come in series. It times `pairdesk link` on 13,000 rows
whose authors have up to 500 works, and then on ten authors of 50 and of 500 works among 2,000 other rows.
"""

import argparse
import csv
import datetime
import random
from pathlib import Path
from tempfile import TemporaryDirectory

from faker import Faker

from tests.benchmarks.timing import PAIRDESK, f1_of, timed

COLUMNS = "id", "first_name", "last_name", "town", "sponsor", "title", "coauthors", "filed"


def skewed_sizes(rows, most, rng):
    """Most authors have a work or two, and a few have hundreds."""
    sizes = [most]
    while (left := rows - sum(sizes)) > 0:
        sizes.append(min(int(rng.paretovariate(0.9)), most, left))
    return sizes


def works_of(count, sponsors, fake, rng):
    first, last, town, sponsor = fake.first_name(), fake.last_name(), fake.city(), rng.choice(sponsors)
    circle = [fake.last_name() for _ in range(4 + count // 10)]
    for at in range(count):
        if not at or rng.random() < 0.4:  # a new series
            theme, team = fake.catch_phrase(), rng.sample(circle, rng.randint(1, 3))
            day = datetime.date(1995, 1, 1) + datetime.timedelta(rng.randrange(9000))
            sponsor = rng.choice(sponsors) if rng.random() < 0.1 else sponsor
        day += datetime.timedelta(rng.randrange(60))
        given = first[0] if rng.random() < 0.05 else first
        yield given, last, town, sponsor, f"{theme} {fake.word()}", "; ".join(team), day.isoformat()


def write_works(folder, sizes, rng):
    fake = Faker("en_US")
    fake.seed_instance(0)
    sponsors = [fake.company() for _ in range(len(sizes) // 5 + 1)]
    rows = [(author, row) for author, size in enumerate(sizes) for row in works_of(size, sponsors, fake, rng)]
    rng.shuffle(rows)
    folder.mkdir(parents=True, exist_ok=True)
    tables = {
        "a.csv": [COLUMNS, *((f"w{at}", *row) for at, (_, row) in enumerate(rows))],
        "truth.csv": [("id", "entity"), *((f"w{at}", author) for at, (author, _) in enumerate(rows))],
    }
    for name, table in tables.items():
        with (folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(table)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="only write the three sets, into this folder")
    options, rng = parser.parse_args(), random.Random(0)
    others = skewed_sizes(2000, 10, rng)
    sets = {
        "skewed": skewed_sizes(13_000, 500, rng),
        "ten-of-50": [50] * 10 + others,
        "ten-of-500": [500] * 10 + others,
    }
    with TemporaryDirectory() as scratch:
        for name, sizes in sets.items():
            write_works((options.out or Path(scratch)) / name, sizes, rng)
        if options.out:
            return
        print("| Set | Rows | True pairs | Wall s | CPU s | Peak MB | F1 |\n|---|" + "--:|" * 6)
        for name, sizes in sets.items():
            folder, pairs = Path(scratch, name), sum(size * (size - 1) // 2 for size in sizes)
            cost = timed(*PAIRDESK, "link", folder / "a.csv", "--project", folder / "project")
            f1 = f1_of(folder / "project", folder / "truth.csv")
            print(f"| {name} | {sum(sizes):,} | {pairs:,} | {cost} | {f1:.4f} |", flush=True)


if __name__ == "__main__":
    main()
