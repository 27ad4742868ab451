"""The preview of an export: its tables, which of them is the result, and who each id is."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.queue import presenter_of
from engine.pipeline.results.decision import Decision
from engine.pipeline.results.export import holding_values, pair_tables, people_tables, result_tables
from engine.pipeline.results.numbers import number_people
from engine.pipeline.results.people import columns_of_people
from engine.records.persons import known_ids
from engine.records.sources import source_codes, source_names
from engine.review.layout import SIDES, Side

PREVIEW_ROWS = 200
MOST_PREVIEWED = 500_000  # records; to number the people of more takes seconds, and in the end gigabytes


@dataclass(frozen=True, eq=False)
class Preview:
    tables: dict[str, pa.Table] = field(default_factory=dict)
    holding: tuple[str, ...] = ()  # the export's tables that hold values from the records
    is_whole: bool = True  # else it has only the tables of pairs, and their first rows


def preview(
    analysis: Analysis,
    decision: Decision,
    columns_a: tuple[str, ...],
    columns_b: tuple[str, ...],
    evidence: bool,
) -> Preview:
    """What an export would write now. Nothing is saved."""
    chosen = columns_a, columns_b
    if len(analysis.a) + len(analysis.b) * (not analysis.deduplicating) <= MOST_PREVIEWED:
        people = people_tables(analysis, number_people(analysis, decision), *chosen)
        tables = dict([*result_tables(analysis, decision, *chosen, evidence), *people])
        return Preview(tables, tuple(holding_values(tables)))
    links, undecided = (
        one.first(PREVIEW_ROWS) for one in (decision.linkage.links, decision.linkage.undecided)
    )
    first = replace(decision, linkage=replace(decision.linkage, links=links, undecided=undecided))
    tables = dict(pair_tables(analysis, first, *chosen, evidence))
    unseen = {
        "unlinked_a": columns_a,
        "unlinked_b": not analysis.deduplicating and columns_b,
        "clusters": analysis.deduplicating and columns_a,
        "people": columns_of_people(analysis, chosen),
    }
    return Preview(tables, (*holding_values(tables), *(name for name in unseen if unseen[name])), False)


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
