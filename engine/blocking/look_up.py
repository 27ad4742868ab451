"""Looking records up in an inverted index, by the rarity of the keys that they share."""

import numpy as np

from engine.arrays import Ints
from engine.kernels import kernel
from engine.kernels.layouts import Float32s, Int32s

_STEPS = 4095  # a sum fits two bytes, so that a million records' sums stay in the processor's cache


@kernel
def best_sums(
    starts: Int32s,
    key: Int32s,
    rarity: Float32s,
    holders_at: Int32s,
    holders: Int32s,
    size: int,
    lengths: Float32s,
    most: int,
) -> tuple[Ints, Ints]:
    """For each asker's keys, the `most` holders with the largest sums of rarity, to one part in _STEPS.

    Given the holders' `lengths` as vectors, each sum is divided by its holder's, as in a cosine.
    """
    asker, partner = (
        np.empty((len(starts) - 1) * most, np.int64),
        np.empty((len(starts) - 1) * most, np.int64),
    )
    total, met, counts, kept = (
        np.zeros(size, np.uint16),
        np.empty(size + 1, np.int32),
        np.empty(_STEPS + 1, np.int32),
        0,
    )
    for row in range(len(starts) - 1):
        whole, found = np.float32(1e-9), 0
        for at in range(starts[row], starts[row + 1]):
            whole += rarity[at]
        keys = starts[row + 1] - starts[row]
        for at in range(starts[row], starts[row + 1]):
            steps = (
                np.uint16(1 + rarity[at] / whole * max(_STEPS - keys, 0))
                if at - starts[row] < _STEPS
                else np.uint16(0)
            )
            for place in range(np.uint64(holders_at[key[at]]), np.uint64(holders_at[key[at] + 1])):
                holder = np.uint32(holders[place])
                met[np.uint64(found)] = holder
                found += (total[holder] == 0) & (steps > 0)
                total[holder] += steps
        for at in range(found if len(lengths) else 0):
            holder = np.uint32(met[at])
            total[holder] = np.uint16(min(total[holder] * np.sqrt(whole) / lengths[holder], _STEPS))
        counts[:] = 0
        for at in range(found):
            counts[total[np.uint32(met[at])]] += 1
        least, room = _STEPS, most
        while least and counts[least] < room:
            room -= counts[least]
            least -= 1
        for at in range(found):
            holder = np.uint32(met[at])
            if total[holder] > least or (total[holder] == least and room):
                room -= total[holder] == least
                asker[kept], partner[kept] = row, holder
                kept += 1
            total[holder] = 0
    return asker[:kept], partner[:kept]
