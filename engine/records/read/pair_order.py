"""Which file each id of a scored pair belongs to, checked against the records themselves.

Splink orders a pair by its data sets' names, and two files may well use the same ids. Read the wrong way
round, every id is then found, and every pair is of two strangers.
"""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.errors import PairdeskError
from engine.records.read.pair_table import PairColumns, PairTable
from engine.records.table import RecordTable, name_key

Ids = tuple[pa.ChunkedArray, pa.ChunkedArray]
Rows = tuple[Ints, Ints]

_BEST = (20, 100, 500)  # pairs looked at; however few the matches are, they fill one of these
_DECISIVE = 3.5  # standard errors
_BEYOND_CHANCE = 2.5


def orientation(
    pairs: PairTable, columns: PairColumns, ids: Ids, score: Floats, a: RecordTable, b: RecordTable
) -> tuple[Flags, Flags, list[str]]:
    """Which pairs join the two files, which of them name the second file's record first, and any notes."""
    datasets = pairs.datasets
    if len(datasets) > 2:
        raise PairdeskError(f"{pairs.name} links {len(datasets)} data sets; import two at a time.")
    in_a, in_b = ([table.rows_of(side) for side in ids] for table in (a, b))
    if pairs.dataset_column and len(datasets) == 2:
        left, right = pairs.sides(pairs.dataset_column)
        joins, turned = pc.not_equal(left, right).to_numpy(), pc.not_equal(left, datasets[0]).to_numpy()
    elif pc.any(pc.is_in(a.ids, b.ids)).as_py():  # an id does not tell its file, so the table turns as one
        joins, turned = np.ones(len(score), bool), np.zeros(len(score), bool)
    else:
        within = [(rows[0] >= 0) & (rows[1] >= 0) for rows in (in_a, in_b)]
        return ~(within[0] | within[1]), (in_a[1] >= 0) & (in_b[0] >= 0), []

    ways = turned, ~turned
    rows = [(np.where(way, in_a[1], in_a[0]), np.where(way, in_b[0], in_b[1])) for way in ways]
    unknown = [int(np.sum(joins & ((first < 0) | (second < 0)))) for first, second in rows]
    if any(unknown):
        shown: int | None = int(unknown[1] < unknown[0])
    else:
        best = _best(np.flatnonzero(joins & pc.not_equal(*ids).to_numpy()), score)
        shown = _shown_by_records(pairs, best, ways, rows, a, b)
    if len(datasets) == 2:
        return joins, ways[_first_dataset(pairs, columns.first_dataset, shown, a, b)], []
    if shown is None and pairs.from_splink and joins.any():
        raise PairdeskError(
            f"Both files use the same ids, and nothing in {pairs.name} or the records shows which of "
            f'"{columns.id_a}" and "{columns.id_b}" names {a.name}. Save the predictions with their '
            "source_dataset columns. If they are duplicates within one file, give that file alone."
        )
    notes = [f'The records show that "{columns.id_b}" names {a.name}, so the pairs were turned round.']
    return joins, ways[shown or 0], notes if shown else []


def _first_dataset(pairs: PairTable, stated: str | None, shown: int | None, *files: RecordTable) -> int:
    datasets, first = pairs.datasets, files[0].name
    if stated is not None and shown is not None and datasets[shown] != stated:
        raise PairdeskError(
            f'The records show that {first} is the data set "{datasets[shown]}" of {pairs.name}, and not '
            f'"{stated}". Check the order of the files.'
        )
    if stated is not None:
        return datasets.index(stated)
    if shown is not None:
        return shown
    keys, stems = list(map(name_key, datasets)), [name_key(Path(table.name).stem) for table in files]
    if stems[0] != stems[1] and stems in (keys, keys[::-1]):
        return int(stems != keys)
    raise PairdeskError(
        f"{pairs.name} calls its data sets {' and '.join(datasets)}, both files use the same ids, and the "
        f"records do not settle it. Say which of them is {first}, the first data set."
    )


def _shown_by_records(
    pairs: PairTable, best: Ints, ways: tuple[Flags, Flags], rows: list[Rows], a: RecordTable, b: RecordTable
) -> int | None:
    """The way round in which Splink's copies are the records' values, or the best pairs are more alike."""
    taken = [(first[best], second[best]) for first, second in rows]
    copies = [_copies_agree(pairs, best, way[best], one, a, b) for way, one in zip(ways, taken, strict=True)]
    if copies[0].all() != copies[1].all():
        return int(copies[1].all())
    support = [_shared_words(one, a, b) + agree.sum(axis=0) for one, agree in zip(taken, copies, strict=True)]
    lead = max(_leads(support[1] - support[0]), key=abs)
    return int(lead > 0) if abs(lead) > _DECISIVE else None


def _copies_agree(pairs: PairTable, at: Ints, turned: Flags, rows: Rows, *files: RecordTable) -> Flags:
    """(values, pairs) whether each value that Splink copied into the table is the record's own."""
    sample, agree = PairTable(pairs.name, pairs.table.take(at), pairs.lines[at]), []
    for table, own, on_right in zip(files, rows, (turned, ~turned), strict=True):
        for name in pairs.paired_columns:
            if name in table.columns.column_names and not pa.types.is_nested(sample.table[f"{name}_l"].type):
                left, right = sample.sides(name)
                values = pc.utf8_trim_whitespace(table.columns[name].take(own))
                agree.append(pc.equal(pc.if_else(on_right, right, left), values).to_numpy())
    return np.array(agree, bool).reshape(len(agree), len(at))


def check_one_file(pairs: PairTable, ids: Ids, records: RecordTable) -> None:
    """Refuse pairs between two files, unless the one file holds both and says which record is from which."""
    advice = f"so they are not duplicates within {records.name}. Give both files."
    if pairs.from_splink and len(pairs.datasets) < 2 and pc.any(pc.equal(*ids)).as_py():
        raise PairdeskError(f"Some of Splink's pairs in {pairs.name} have the same id twice, {advice}")
    if (column := pairs.dataset_column) is None or len(pairs.datasets) < 2:
        return
    if column in records.columns.column_names:
        own = (records.columns[column].take(np.maximum(records.rows_of(side), 0)) for side in ids)
        if all(pc.all(pc.equal(*both)).as_py() for both in zip(own, pairs.sides(column), strict=True)):
            return
    raise PairdeskError(
        f"The pairs in {pairs.name} join the data sets {' and '.join(pairs.datasets)}, {advice}"
    )


def likeness_doubts(
    pairs: PairTable, rows: Rows, score: Floats, a: RecordTable, b: RecordTable | None
) -> list[str]:
    """Whether the best pairs are strangers. Splink scores likeness, so its pairs are then refused."""
    best = _best(np.arange(len(score)), score)
    if len(best) < _BEST[0]:
        return []
    first, second = rows[0][best], rows[1][best]
    strangers = np.random.default_rng(0).integers(len(b or a), size=len(best))
    own, others = (_shared_words((first, partners), a, b or a) for partners in (second, strangers))
    if max(_leads(own - others)) > _BEYOND_CHANCE:
        return []
    doubt = (
        f"The records of the best pairs in {pairs.name} are no more alike than records taken at random. "
        "Check that the right files and id columns are chosen, and that matches have the higher scores."
    )
    if pairs.from_splink:
        raise PairdeskError(doubt)
    return [doubt]


def _best(among: Ints, score: Floats) -> Ints:
    return among[np.argsort(-score[among], kind="stable")[: _BEST[-1]]]


def _leads(differences: Ints) -> list[float]:
    """By how many standard errors the first few differences add up to more than nothing."""
    return [float(differences[:n].sum() / np.sqrt(max(np.square(differences[:n]).sum(), 1))) for n in _BEST]


def _shared_words(rows: Rows, a: RecordTable, b: RecordTable) -> Ints:
    """In any column, since the two files may name and split their columns differently."""

    def words(table: RecordTable, at: Ints) -> list[set[str]]:
        cells = zip(*(column.to_pylist() for column in table.columns.take(at).columns), strict=True)
        return [set(re.findall(r"\w+", " ".join(record).casefold())) for record in cells]

    return np.array([len(x & y) for x, y in zip(words(a, rows[0]), words(b, rows[1]), strict=True)], int)
