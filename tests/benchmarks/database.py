"""Reading from PostgreSQL against reading the same CSV: `python -m tests.benchmarks.database [--records N]`.

It starts a server of its own. Times are the least of three runs, from the name of the file or table to
checked records.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.csv

from engine.databases import connected
from engine.records.read.files import read_records
from engine.simulation.census import simulate
from engine.spec.origins import DatabaseTable
from tests.databases import postgres_server


def timed(origin):
    wall, cpu = time.perf_counter(), time.process_time()
    records = read_records(origin)
    return time.perf_counter() - wall, time.process_time() - cpu, records


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    people = simulate(parser.parse_args().records).a
    with TemporaryDirectory() as folder, postgres_server() as url:
        path = Path(folder, "people.csv")
        pyarrow.csv.write_csv(people, path)
        with connected(url, writing=True) as connection:
            connection.exec_driver_sql(f"CREATE TABLE people ({' text, '.join(people.column_names)} text)")
            with connection.connection.cursor().copy("COPY people FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(path.read_bytes())
        runs = [(timed(path), timed(DatabaseTable(url, "people"))) for _ in range(3)]
    file, table = (min(some, key=lambda one: one[0]) for some in zip(*runs, strict=True))
    assert file[2].columns.equals(table[2].columns)
    for name, (wall, cpu, _) in (("CSV", file), ("PostgreSQL", table)):
        print(f"{name}: {wall:.2f} s, {cpu:.2f} s of this process's CPU")
    print(f"{len(people):,} rows of {people.num_columns} columns: {table[0] / file[0]:.1f} times as long")


if __name__ == "__main__":
    main()
