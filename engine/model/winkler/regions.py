"""Separate parameters for each region (section 2.4), pooled where a region is small."""

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.errors import PairdeskError
from engine.model.family import RegionCodes
from engine.records.table import RecordTable

LEAST_MATCHES = 200  # expected in a region before it gets parameters of its own
WHOLE_FILE = -1


def region_codes(records: RecordTable, column: str) -> RegionCodes:
    """The regions' names in order, and each record's region. Case and outer spaces make no new region."""
    if column not in records.columns.column_names:
        names = ", ".join(records.columns.column_names)
        raise PairdeskError(f'{records.name} has no column "{column}" to give regions. Its columns: {names}.')
    values = pc.utf8_trim_whitespace(records.columns[column])
    keys = pc.utf8_upper(values)
    codes = np.asarray(pc.index_in(keys, pc.unique(keys).sort()))
    return RegionCodes(values.take(np.unique(codes, return_index=True)[1]).to_pylist(), codes)


def pool_regions(matches: Floats) -> Ints:
    """Each region's group, given its expected matches.

    A large region is a group by itself and the small ones share one more. Where even that pool is small,
    they keep the parameters of the whole file.
    """
    large = matches >= LEAST_MATCHES
    pool = large.sum() if large.any() and matches[~large].sum() >= LEAST_MATCHES else WHOLE_FILE
    return np.where(large, np.cumsum(large) - 1, pool)
