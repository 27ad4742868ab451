"""The slips that people make in writing a value down, for the simulator."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags

LETTERS = b"AAEEEIIOOUBCDFGHKLLMNNPRRSSTTVWY"
DIGITS = b"0123456789"
SUBSTITUTE, DELETE, INSERT, TRANSPOSE = range(4)


def mistype(values: pa.Array, where: Flags, alphabet: bytes, rng: np.random.Generator) -> pa.Array:
    """Make one slip in each chosen ASCII value; seldom in its first character."""
    chosen = np.array(values.filter(where).to_pylist(), dtype="S")
    count, width = len(chosen), chosen.itemsize + 2
    if not count:
        return values
    lengths = np.char.str_len(chosen)
    typed = chosen.astype(f"S{width}").view(np.uint8).reshape(count, width)
    slip = rng.choice(4, count, p=[0.45, 0.22, 0.18, 0.15] if alphabet == LETTERS else [0.75, 0, 0, 0.25])
    slip[lengths < 3] = SUBSTITUTE
    last = lengths - 1 - (slip == TRANSPOSE)
    at = np.where(rng.random(count) < 0.04, 0, np.minimum(1 + rng.random(count) * last, last)).astype(int)

    column, place, kind = np.arange(width - 1), at[:, None], slip[:, None]
    shift = np.select(
        [kind == DELETE, kind == INSERT, kind == TRANSPOSE],
        [1 * (column >= place), -1 * (column > place), 1 * (column == place) - (column == place + 1)],
    )
    typed = np.take_along_axis(typed, column + shift, axis=1)
    struck = np.flatnonzero((slip == SUBSTITUTE) | (slip == INSERT))
    typed[struck, at[struck]] = rng.choice(np.frombuffer(alphabet, np.uint8), len(struck))
    return pc.replace_with_mask(values, where, pa.array(typed.view(f"S{width - 1}").ravel().astype(str)))


def use_nicknames(names: pa.Array, where: Flags) -> pa.Array:
    """Shorten the chosen names; one without a known nickname becomes its initial."""
    formal, short = _nicknames()
    chosen = names.filter(where)
    shortened = pc.coalesce(short.take(pc.index_in(chosen, formal)), pc.utf8_slice_codeunits(chosen, 0, 1))
    return pc.replace_with_mask(names, where, shortened)


@cache
def _nicknames() -> tuple[pa.Array, pa.Array]:
    from nicknames import NickNamer

    lookup = NickNamer().nickname_lookup
    formal = sorted(name for name in lookup if lookup[name])
    short = [min(sorted(lookup[name]), key=len).upper() for name in formal]
    return pc.ascii_upper(pa.array(formal)), pa.array(short)
