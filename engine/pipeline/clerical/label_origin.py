"""Which version of a project's files a table of labels was filled in for.

A sample that was written in January may come back in February, when its ids name other people.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.errors import PairdeskError
from engine.pipeline.project.lineage import Lineages, Tables, key_of
from engine.records.propose.id_columns import mistakable_rows
from engine.records.table import NO_ROW
from engine.store.project import Project, State
from engine.store.samples import load_rounds

_LEAST_AGREEMENT = 1 / 3  # of the cells shown; a spreadsheet respells dates and numbers, but not names


def version_labelled(project: Project, table: pa.Table) -> State:
    """The version with the records that the table shows, or else the one that handed out all its pairs.

    With nothing to go on, it is the present one.
    """
    present = project.state()
    lineages = Lineages(project)
    earlier = [state for key, state in lineages.versions.items() if key != key_of(present)]
    states = [present, *(state for state in earlier[::-1] if lineages.has(key_of(state)))]
    shares = [_agreement(table, project.load_files(one.records_a, one.records_b)) for one in states]
    best = max((share for share in shares if share is not None), default=None)
    if best is not None and best < _LEAST_AGREEMENT:
        raise PairdeskError(
            "The records that it shows are not those that have its ids in this project, now or earlier."
        )
    if best is not None:
        return states[shares.index(best)]
    pairs = set(zip(table["id_a"].to_pylist(), table["id_b"].to_pylist(), strict=True))
    rounds = load_rounds(project)

    def handed_out(state: State) -> bool:
        draws = (draw for one in rounds if one.records == key_of(state) for draw in one.draws)
        return pairs <= {(draw.id_a, draw.id_b) for draw in draws}

    found = next(filter(handed_out, states), None)
    if found is None and (doubt := mistakable_rows(*lineages.tables(key_of(present)))):
        raise PairdeskError(doubt)
    return found or present


def _agreement(table: pa.Table, files: Tables) -> float | None:
    """The share of the shown cells, in columns such as a.surname, that the records have. None if none is."""
    agreeing = shown = 0
    for side, records in zip("ab", files, strict=True):
        rows = records.rows_of(table[f"id_{side}"].to_pylist())
        found = np.flatnonzero(rows != NO_ROW)
        for name in records.columns.column_names:
            if f"{side}.{name}" in table.column_names:
                cells, own = table[f"{side}.{name}"].take(found), records.columns[name].take(rows[found])
                filled = np.array(pc.not_equal(cells, ""), bool)
                same = pc.equal(pc.utf8_trim_whitespace(cells), pc.utf8_trim_whitespace(own))
                agreeing, shown = (
                    agreeing + int((np.array(same, bool) & filled).sum()),
                    shown + int(filled.sum()),
                )
    return agreeing / shown if shown else None
