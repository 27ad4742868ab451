"""What a person needs beside an export's tables: which of them is the result, and who each id is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.queue import presenter_of
from engine.records.persons import known_ids
from engine.records.sources import source_codes, source_names
from engine.review.layout import SIDES, Side


def result_table(analysis: Analysis) -> str:
    return "clusters" if analysis.deduplicating else "links"


def about_result(analysis: Analysis, suffix: str) -> str:
    holds = "every record, with its person's number" if analysis.deduplicating else "a row for each link"
    if not analysis.deduplicating and any(one.source.person_column for one in (analysis.a, analysis.b)):
        holds = "a line for each row of a linked person"
    return f"The result is {result_table(analysis)}.{suffix}: {holds}."


def names_beside(analysis: Analysis, name: str, rows: pa.Table) -> dict[str, list[str]]:
    """For each column of ids in a few rows of the exported table `name`, its records in brief."""
    own: tuple[Side, ...] = SIDES
    if analysis.deduplicating or name == "unlinked_a":
        own = (0,)
    elif name == "unlinked_b":
        own = (1,)
    sides: dict[str, tuple[Side, ...]] = {"id_a": (0,), "id_b": (1,), "id": own}
    return {
        column: _in_brief(analysis, some, rows, column)
        for column, some in sides.items()
        if column in rows.column_names
    }


def _in_brief(analysis: Analysis, sides: tuple[Side, ...], rows: pa.Table, column: str) -> list[str]:
    """An id is unique only within its source, which a table names wherever it has several."""
    presenter, sources = presenter_of(analysis), source_names(analysis.a, analysis.b)
    source_column = column.replace("id", "source")
    has_source, found = source_column in rows.column_names, {}
    for side in sides:
        table, first = (analysis.a, analysis.b)[side], 0 if analysis.deduplicating else side
        ids, record = known_ids(table)
        at = np.flatnonzero(pc.is_in(ids, rows[column].combine_chunks().cast(ids.type)))
        for own, row, code in zip(
            ids.take(at), record[at].tolist(), source_codes(table, record[at]), strict=True
        ):
            key = own.as_py(), sources[first + code] * has_source
            found[key] = presenter.brief(side, row, address=False) or presenter.brief(side, row)
    named = rows[source_column].to_pylist() if has_source else [""] * len(rows)
    return [found.get(key, "") for key in zip(rows[column].to_pylist(), named, strict=True)]
