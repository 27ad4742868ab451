"""How much more often two fields agree together, among all pairs, than if they were independent."""

import math

import numpy as np

from engine.arrays import Ints
from engine.compare.u_probabilities import pairs_between
from engine.records.table import EncodedRecords

_MOST_RECORDS = 20_000  # of each file: every two fields cost a sort of this many
_PRIOR_PAIRS = 30.0  # shrinks a ratio of small counts towards 1


def joint_agreement_ratios(
    records: EncodedRecords, rows_a: Ints, rows_b: Ints, seed: int
) -> list[tuple[float, ...]]:
    """Each field's ratio of joint to independent agreement with each earlier one, in the seed's rows."""
    alone = records.deduplicating
    rows_a, rows_b = (rows[:: max(math.ceil(len(rows) / _MOST_RECORDS), 1)] for rows in (rows_a, rows_b))
    codes = [np.append(one.a[rows_a], one.b[rows_b]).astype(np.int64) for one in records.fields]

    def agreeing(key: Ints) -> int:
        """Pairs with equal keys; a negative key is blank."""
        keys, group = np.unique(key, return_inverse=True)
        a, b = (np.bincount(side, minlength=len(keys))[keys >= 0] for side in np.split(group, [len(rows_a)]))
        return pairs_between(a, b, alone)

    each, all_pairs = [agreeing(key) for key in codes], max(pairs_between(len(rows_a), len(rows_b), alone), 1)

    def ratio(one: int, other: int) -> float:
        key = frozenset((records.fields[one], records.fields[other])), seed
        if key not in records.made:
            both = agreeing(codes[one] << 32 | codes[other])  # a blank's sign bit survives
            records.made[key] = (both + _PRIOR_PAIRS) / (each[one] * each[other] / all_pairs + _PRIOR_PAIRS)
        return records.made[key]

    return [tuple(ratio(one, other) for other in range(one)) for one in range(len(codes))]
