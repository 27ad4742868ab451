"""Any number of links as a list to search and sort. Only the rows that are looked at are put into words."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.export.links import pair_table, with_columns
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.queue import presenter_of
from engine.pipeline.results.decision import Decision
from engine.records.clean.text import fold
from engine.records.table import NO_ROW
from engine.review.cards import Presenter
from engine.review.layout import SIDES, Side

RECORD_COLUMNS = ("record_a", "record_b")  # not in the table: each record in brief
_IDS = ("id_a", "id_b")


@dataclass(frozen=True, eq=False)
class LinkList:
    analysis: Analysis
    table: pa.Table  # with `id_a`, `id_b` and `weight`
    a: Ints  # each link's rows in the present files; NO_ROW where either record has left
    b: Ints

    def __len__(self) -> int:
        return len(self.a)

    @cached_property
    def _presenter(self) -> Presenter:
        return presenter_of(self.analysis)

    def rows(self, at: int) -> tuple[int, int] | None:
        return None if self.a[at] == NO_ROW else (int(self.a[at]), int(self.b[at]))

    def cell(self, at: int, column: str) -> Any:
        if column not in RECORD_COLUMNS:
            return self.table[column][at].as_py()
        side, rows = SIDES[RECORD_COLUMNS.index(column)], self.rows(at)
        return None if rows is None else self._presenter.brief(side, rows[side], address=False)

    def count(self, column: str, value: str) -> int:
        return len(self.table[column].filter(pc.equal(self.table[column], value)))

    def holding(self, query: str) -> "LinkList":
        """The links that have each word somewhere in either record or in the list's own text.

        Letter case and accents do not matter.
        """
        found = self
        for word in sorted(fold(pa.array(query.replace("·", " ").split(), pa.string())).to_pylist(), key=len)[
            ::-1
        ]:
            found = found._some(np.flatnonzero(found._holds(word)))
        return found

    def between(self, sources: tuple[str, str]) -> "LinkList":
        a, b = self.table["source_a"], self.table["source_b"]
        ways = [pc.and_(pc.equal(a, one), pc.equal(b, other)) for one, other in (sources, sources[::-1])]
        return self._some(np.flatnonzero(pc.or_(*ways)))

    def sorted_by(self, column: str, descending: bool = False) -> "LinkList":
        """Ids that are numbers go in order of size, and what is unknown goes last."""
        if column in RECORD_COLUMNS:
            side = SIDES[RECORD_COLUMNS.index(column)]
            names = [name for line in self._presenter.brief_lines[:2] for name in line.columns[side]]
            keys = [pc.utf8_lower(self._cells(side, name)) for name in names] or [self.table[_IDS[side]]]
        elif column in _IDS:
            keys = [pc.utf8_length(self.table[column]), self.table[column]]
        else:
            keys = [self.table[column]]
        table = pa.table(keys, [str(at) for at in range(len(keys))])
        order = [(name, "descending" if descending else "ascending") for name in table.column_names]
        return self._some(pc.sort_indices(table, order).to_numpy())

    def _some(self, links: Ints) -> "LinkList":
        return replace(self, table=self.table.take(links), a=self.a[links], b=self.b[links])

    def _cells(self, side: Side, name: str) -> pa.ChunkedArray:
        rows = (self.a, self.b)[side]
        return self._presenter.records[side].columns[name].take(pa.array(rows, mask=rows == NO_ROW))

    def _holds(self, word: str) -> Flags:
        texts = [column for column in self.table.columns if pa.types.is_string(column.type)]
        cells = (
            self._cells(side, name)
            for side in SIDES
            for name in self._presenter.records[side].columns.column_names
        )
        holds = np.zeros(len(self), bool)
        for column in (*texts, *cells) if len(self) else ():
            holds |= np.asarray(pc.match_substring(fold(column.fill_null("").combine_chunks()), word), bool)
        return holds


def all_links(analysis: Analysis, decision: Decision) -> LinkList:
    links = decision.linkage.links
    a, b = (with_columns(records, (), "") for records in (analysis.a, analysis.b))
    return LinkList(analysis, pair_table(links, decision.rule.name, a, b), links.a, links.b)
