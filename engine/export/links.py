"""A linkage as the tables that leave the project."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.checks.check import Alarm
from engine.decide.linkage import DecidedPairs
from engine.decide.numbering import CHANGE_NAMES, NO_NUMBER, NumberChanges
from engine.decide.ranking import Ranking
from engine.errors import PairdeskError
from engine.records.sources import SOURCE_COLUMN, own_ids
from engine.records.table import RecordTable
from engine.spec.rules import MAX_RULES, NO_RULE, rule_name


def with_columns(records: RecordTable, names: Sequence[str], prefix: str) -> pa.Table:
    """The ids and the named columns, which get `prefix` so that no two titles are the same."""
    for name in names:
        if name not in records.columns.column_names:
            known = ", ".join(records.columns.column_names)
            raise PairdeskError(f'{records.name} has no column "{name}". Its columns: {known}.')
    chosen = {prefix + name: records.columns[name] for name in records.columns.column_names if name in names}
    source = {"source": records.columns[SOURCE_COLUMN]} if records.stacked else {}
    return pa.table({"id": own_ids(records), **source, **chosen})


def pair_table(pairs: DecidedPairs, decided_by: str, a: pa.Table, b: pa.Table) -> pa.Table:
    """The table of links or of undecided pairs. `a` and `b` come from `with_columns`."""
    left, right = a.take(pairs.a), b.take(pairs.b)
    columns = {
        "id_a": left["id"],
        "id_b": right["id"],
        "weight": pa.array(pairs.weight.round(4) + 0.0, from_pandas=True),  # NaN is a blank; no "-0"
        "probability": pa.array(pairs.probability.round(6), from_pandas=True),
        "decided_by": deciders(pairs, decided_by),
    }
    if "source" in left.column_names:
        columns |= {"source_a": left["source"], "source_b": right["source"]}
    for side in (left, right):
        columns |= {name: side[name] for name in side.column_names if name not in ("id", "source")}
    return pa.table(columns)


def deciders(pairs: DecidedPairs, otherwise: str) -> pa.Array:
    codes = pairs.by_label.astype(np.int8)
    if pairs.rule is not None:
        codes = np.where(pairs.rule == NO_RULE, codes, 2 + pairs.rule)
    return pa.array([otherwise, "label", *map(rule_name, range(MAX_RULES))]).take(codes)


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


def cluster_table(records: pa.Table, entity: Ints, source: pa.ChunkedArray) -> pa.Table:
    """Each record's entity number. The source comes last, since the columns before it were released."""
    own = records.select([name for name in records.column_names if name != "source"])
    return own.add_column(1, "entity", pa.array(entity.astype(np.int64))).append_column("source", source)


def change_table(changes: NumberChanges, shown: Callable[[Ints], Ints]) -> pa.Table:
    """A row for each number that some records no longer have."""
    return pa.table(
        {
            "change": pa.array(CHANGE_NAMES).take(changes.kind),
            "old_entity": changes.old.astype(np.int64),
            "new_entity": pa.array(shown(changes.new).astype(np.int64), mask=changes.new == NO_NUMBER),
            "records": changes.records.astype(np.int64),
        }
    )
