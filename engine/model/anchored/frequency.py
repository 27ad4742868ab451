"""Agreement on a rare value says more than agreement on a common one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.compare.comparisons import Comparisons
from engine.kernels import kernel
from engine.kernels.layouts import (
    Bools,
    Float32s,
    Int32s,
    Int64s,
    Table,
)
from engine.model.anchored.priors import OWN_RECORDS, Aspect, aspects_of, known_by_name

# Fields whose values are shared together: by a household, by namesakes, by twins. A pair has a factor each.
_GROUP = {
    Aspect.SURNAME: 0,
    Aspect.HOME: 0,
    Aspect.LOCALITY: 0,
    Aspect.OWN_NAME: 1,
    Aspect.THING_NAME: 1,
    Aspect.BIRTH: 2,
}
_REST = 3
GROUPS = _REST + 1


@dataclass(frozen=True, eq=False)
class TypicalShares:
    """For each field of the files that a model was fitted to; 0 where it is always blank."""

    mean: Floats  # how common a record's value is, on average
    one_record: Floats  # the share that one record is


def typical_shares(comparisons: Comparisons) -> TypicalShares:
    mean, one_record = np.zeros((2, len(comparisons.fields)))
    for column, (share_a, share_b) in enumerate(zip(comparisons.share_a, comparisons.share_b, strict=True)):
        if filled := np.count_nonzero(share_a):
            one_record[column] = 1 / (
                filled + (0 if comparisons.deduplicating else np.count_nonzero(share_b))
            )
            mean[column] = share_a.sum(dtype=np.float64) / filled
    return TypicalShares(mean, one_record)


def value_groups(aspects: Iterable[Aspect]) -> list[bool]:
    """Which groups of fields hold these aspects."""
    groups = {_GROUP.get(aspect, _REST) for aspect in aspects}
    return [group in groups for group in range(GROUPS)]


def value_gains(comparisons: Comparisons, typical: TypicalShares) -> Floats:
    """(size_a, F) what exact agreement on each record's value multiplies the odds by.

    That is the typical share over the value's share. One record is added to both, which shrinks the factor
    in small files.
    """
    mean, one_record = typical.mean.astype(np.float32), typical.one_record.astype(np.float32)
    shares = comparisons.share_a.T + one_record
    return np.divide(mean + one_record, shares, out=np.ones(shares.shape, np.float32), where=mean > 0)


def entity_gains(comparisons: Comparisons, typical: TypicalShares, u: Floats, copies: Floats) -> Floats:
    """The same when deduplicating, without the `copies` of a value that its own entity holds.

    `u` (F,) is the chance that two records of different entities agree, where neither is blank.
    """
    one_record = np.where(typical.mean > 0, typical.one_record, 1.0)
    others = np.maximum(comparisons.share_a.T / one_record - 1 - np.maximum(copies, 1), 0)
    return ((u / one_record + OWN_RECORDS) / (others + OWN_RECORDS)).astype(np.float32)


def rarity_by_group(comparisons: Comparisons, gains: Floats) -> Floats:
    """(N, G) the product of the gains of the fields that agree exactly, for each group of fields."""
    agrees = comparisons.patterns == np.array([field.exact for field in comparisons.fields])
    aspects = aspects_of(comparisons.fields)
    if comparisons.deduplicating and known_by_name(aspects):
        agrees[:, aspects.index(Aspect.THING_NAME)] = False  # a common name is then a large entity's
    group = np.array([_GROUP.get(aspect, _REST) for aspect in aspects])
    other = comparisons.b if comparisons.deduplicating else comparisons.a
    return _multiply(comparisons.a, other, comparisons.pattern, agrees, np.ascontiguousarray(gains), group)


@kernel
def _multiply(
    a: Int32s, other: Int32s, pattern: Int32s, agrees: Table[Bools], gain: Table[Float32s], group: Int64s
) -> Floats:
    rarity = np.ones((len(a), GROUPS), np.float32)
    for pair in range(len(a)):
        for column in range(len(group)):
            if agrees[pattern[pair], column]:  # seldom, and the gains are scattered in memory
                rarity[pair, group[column]] *= max(gain[a[pair], column], gain[other[pair], column])
    return rarity
