"""A linkage as the tables that leave the project."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.checks.check import Alarm
from engine.decide.linkage import DecidedPairs
from engine.decide.ranking import Ranking
from engine.errors import PairdeskError
from engine.records.table import RecordTable


def with_columns(records: RecordTable, names: Sequence[str], prefix: str) -> pa.Table:
    """The ids and the named columns, which get `prefix` so that no two titles are the same."""
    for name in names:
        if name not in records.columns.column_names:
            known = ", ".join(records.columns.column_names)
            raise PairdeskError(f'{records.name} has no column "{name}". Its columns: {known}.')
    chosen = {prefix + name: records.columns[name] for name in records.columns.column_names if name in names}
    return pa.table({"id": records.ids, **chosen})


def pair_table(pairs: DecidedPairs, decided_by: str, a: pa.Table, b: pa.Table) -> pa.Table:
    """The table of links or of undecided pairs. `a` and `b` come from `with_columns`."""
    left, right = a.take(pairs.a), b.take(pairs.b)
    columns = {
        "id_a": left["id"],
        "id_b": right["id"],
        "weight": pa.array(pairs.weight.round(4) + 0.0, from_pandas=True),  # NaN is a blank; no "-0"
        "probability": pa.array(pairs.probability.round(6), from_pandas=True),
        "decided_by": pa.array([decided_by, "label"]).take(pairs.by_label.astype(np.int8)),
    }
    for side in (left, right):
        columns.update(zip(side.column_names[1:], side.columns[1:], strict=True))
    return pa.table(columns)


def suspect_table(alarms: Sequence[Alarm], ranking: Ranking, a: pa.Table, b: pa.Table) -> pa.Table:
    """The pairs behind failed checks. One that is no candidate has no weight or probability."""
    tables = []
    for alarm in alarms:
        pair, weight, probability = ranking.look_up(alarm.a, alarm.b)
        rows = DecidedPairs(alarm.a, alarm.b, pair, weight, probability, np.zeros(len(pair), bool))
        tables.append(pair_table(rows, alarm.check.name, a, b).rename_columns({"decided_by": "check"}))
    return pa.concat_tables(tables)


def unlinked_table(records: pa.Table, linked: Ints, undecided: Ints) -> pa.Table:
    """The records that are not among the rows `linked`, marked where a pair of theirs awaits review."""
    rows = np.flatnonzero(np.bincount(linked, minlength=len(records)) == 0)
    waiting = np.bincount(undecided, minlength=len(records))[rows]
    return records.take(rows).add_column(1, "undecided_pairs", pa.array(waiting))


def cluster_table(records: pa.Table, entity: Ints) -> pa.Table:
    return records.add_column(1, "entity", pa.array(entity.astype(np.int64) + 1))
