"""Record tables made in memory, and the same records in disguise."""

import dataclasses
import datetime
from functools import cache

import numpy as np
import pyarrow as pa

from engine.records.read.files import ID_NAME
from engine.records.table import RecordTable
from engine.simulation.census import simulate
from engine.spec.files import Source


def records(name="a.csv", /, source=None, **columns):
    table = pa.table({key: pa.array(list(cells), pa.string()) for key, cells in columns.items()})
    ids = pa.chunked_array([[str(row + 1) for row in range(len(table))]])
    return RecordTable(name, ids, table, source or Source(), name)


def with_columns(table, **columns):
    """Add or replace columns; None drops one."""
    cells = table.columns.to_pydict() | columns
    return records(table.name, **{name: column for name, column in cells.items() if column is not None})


@cache
def people(size=1200):
    """Two simulated files with birth dates for ages. Row i is one person in both, for the first 3/4."""
    made = simulate(size, seed=3, difficulty="suburban")
    days = np.random.default_rng(0).integers(0, 30_000, size + size // 4)
    born = [str(datetime.date(1930, 1, 1) + datetime.timedelta(int(day))) for day in days]
    matches, tables = len(made.truth), []
    for side, table, dates in (("a", made.a, born[:size]), ("b", made.b, born[:matches] + born[size:])):
        matched = [int(one[1:]) - 1 for one in made.truth[f"id_{side}"].to_pylist()]
        cells = table.take(matched + sorted(set(range(size)) - set(matched))).to_pydict()
        kept = {
            name: column for name, column in cells.items() if name != "age" and not ID_NAME.fullmatch(name)
        }
        tables.append(records(f"{side}.csv", **kept, birth_date=dates))
    return tuple(tables)


def renamed(table, seed=0):
    order = np.random.default_rng(seed).permutation(table.columns.num_columns)
    columns = table.columns.select(order.tolist()).rename_columns([f"c{at + 1}" for at in range(len(order))])
    return dataclasses.replace(table, columns=columns)


def respelled(table, spelling):
    """Every date that is on the calendar, spelt another way. Mistyped ones stay as they were."""

    @cache
    def respell(cell):
        for pattern in ("%Y-%m-%d", "%m/%d/%Y", "%Y%m%d") if len(cell) in (8, 10) else ():
            try:
                date = datetime.datetime.strptime(cell, pattern)
            except ValueError:
                continue
            return date.strftime(spelling) if date.strftime(pattern) == cell else cell
        return cell

    columns = {}
    for name, cells in table.columns.to_pydict().items():
        dated = sum(respell(cell) != cell for cell in cells[:200]) > 100
        columns[name] = [respell(cell) for cell in cells] if dated else cells
    return dataclasses.replace(table, columns=pa.table(columns))


def early_in_the_month(table):
    return with_columns(
        table,
        birth_date=[
            f"{cell[:8]}{int(cell[8:]) % 12 + 1:02}" for cell in table.columns["birth_date"].to_pylist()
        ],
    )


DISGUISES = {
    "last renamed": lambda tables: [*tables[:-1], renamed(tables[-1])],
    "first renamed": lambda tables: [renamed(tables[0], 1), *tables[1:]],
    "all renamed": lambda tables: [renamed(table, seed + 2) for seed, table in enumerate(tables)],
    "31.12.1999": lambda tables: [*tables[:-1], respelled(tables[-1], "%d.%m.%Y")],
    "December 31, 1999": lambda tables: [respelled(tables[0], "%B %d, %Y"), *tables[1:]],
}
