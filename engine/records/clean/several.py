"""Cells that hold several values: cutting them apart, and joining a record's values once standardised."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.table import VALUE_BREAK


def cut_apart(cells: pa.Array, separators: Sequence[str]) -> tuple[pa.Array, Ints]:
    """The values in the cells, in order, and the cell of each."""
    longest_first = sorted(separators, key=len, reverse=True)
    if len(separators) == 1 and not any(map(str.isalpha, separators[0])):
        lists = pc.split_pattern(cells, separators[0])
    else:
        lists = pc.split_pattern_regex(cells, "(?i)" + "|".join(map(re.escape, longest_first)))
    return pc.utf8_trim_whitespace(lists.flatten()), pc.list_parent_indices(lists).to_numpy()


def gathered(values: pa.Array, codes: Ints, owners: Ints, count: int) -> tuple[pa.Array, Ints]:
    """For `count` owners of the distinct `values` at `codes`: their distinct lists, and each one's index.

    A list keeps its order, without blanks or repeats.
    """
    _, first = np.unique(owners.astype(np.int64) * (len(values) + 1) + codes + 1, return_index=True)
    first = np.sort(first[codes[first] >= 0])
    first = first[np.argsort(owners[first], kind="stable")]
    ends = np.searchsorted(owners[first], np.arange(count + 1)).astype(np.int32)
    joined = pc.binary_join(pa.ListArray.from_arrays(ends, values.take(codes[first])), VALUE_BREAK)
    lists = joined.dictionary_encode()
    return lists.dictionary, lists.indices.to_numpy()
