"""What a reviewer can be told of a token: a short name for it, and how many records share it."""

import re

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.tokens.headings import FURTHER_BREAK

_MOST_LISTED = 300
_NAME = re.compile(r"^\.*T?([0-9A-F]{6})")
IN_WORDS = {
    "same": "agree",
    "compatible": "agree as far as known",
    "close": "partly agree",
    "differs": "differ",
}


class Rarity(msgspec.Struct, frozen=True):
    """It travels with a batch, which has too few records to count."""

    common: tuple[tuple[str, int], ...]  # names of tokens, each with N: one record in N has it
    rest: int  # no other token is commoner than one in this many

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Rarity":
        filled = cells.filter(pc.starts_with(cells, "T"))
        counted = pc.utf8_slice_codeunits(filled, 1, 7).value_counts()
        counts = counted.field("counts")
        top = counted.take(pc.array_sort_indices(counts, "descending")[:_MOST_LISTED]).to_pylist()
        common = tuple((one["values"].lower(), _round(len(filled) / one["counts"])) for one in top)
        return cls(common, common[-1][1] if common else 1)

    def described(self, names: str) -> str:
        """The first of a record's tokens, with its rarity."""
        name = names.partition(" ")[0]
        if not name or name.startswith("~"):
            return name and "partly known"
        one_in = dict(self.common).get(name)
        if one_in == 1:
            return f"most records ({name})"
        return f"1 in {one_in:,} ({name})" if one_in else f"1 in {self.rest:,} or rarer ({name})"


def short_names(cell: str) -> str:
    """Of each value in the cell. One that is partly known starts with ~."""
    found = filter(None, map(_NAME.match, cell.split(FURTHER_BREAK)))
    return " | ".join("~" * one[0].startswith(".") + one[1].lower() for one in found)


def _round(number: float) -> int:
    return round(float(f"{number:.2g}"))
