"""Pairs that any clerk would call matches, found without the blocking passes or the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.blocking.join import Blocks, join
from engine.blocking.keys import KeyCodes
from engine.records.table import EncodedField, EncodedRecords
from engine.spec.fields import Kind

NAME_KINDS: tuple[Kind, ...] = ("given-name", "surname", "full-name")
BIRTH_KINDS: tuple[Kind, ...] = ("date", "year", "age")
_MOST_SEARCHED = 100_000  # records of a file
_MOST_PAIRS = 10_000  # drawn for one key
_MOST_CHANCE = 0.01  # strangers that a record may expect to share its key with
_MOST_WIDER_KEYS = 2


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """Pairs that agree exactly on values which are rare together; in large files, a sample of them."""

    a: Ints
    b: Ints
    design_weight: Floats  # how many such pairs each represents
    by_chance: float  # how many strangers would agree so, if the fields were independent
    fields: tuple[str, ...]  # on which all of them agree

    def among(self, rows_a: Ints, rows_b: Ints, sampled: float) -> "LookAlikes":
        """The same for whole files, where these rows were searched, which hold that share of all pairs."""
        weight, chance = self.design_weight / sampled, self.by_chance / sampled
        return replace(self, a=rows_a[self.a], b=rows_b[self.b], design_weight=weight, by_chance=chance)


def find_look_alikes(records: EncodedRecords) -> LookAlikes:
    keys, rng = _keys(records.fields), np.random.default_rng(0)
    core = [one for one in keys[0] if all(one in key for key in keys)]
    one_in = -(-max(records.size_a, records.size_b) // _MOST_SEARCHED)
    rows_a, rows_b = _searched([one.a for one in core], one_in), _searched([one.b for one in core], one_in)
    earlier: list[Blocks] = []
    found, by_chance = [], 0.0
    for key in keys:
        codes = [KeyCodes(one.a[rows_a], one.b[rows_b], len(one.values)) for one in key]
        blocks, chance = _rare_blocks(codes, records.deduplicating, one_in)
        a, b = blocks.draw(_MOST_PAIRS, rng)
        weight = np.full(len(a), blocks.pairs / max(len(a), 1))
        new = ~np.any([np.zeros(len(a), bool), *(one.holds(a, b) for one in earlier)], axis=0)
        if records.sources is not None:
            new &= records.sources.allows(rows_a[a], rows_b[b])
        found.append((a[new], b[new], weight[new]))
        earlier.append(blocks)
        by_chance += chance
    a, b, weight = map(np.concatenate, zip(*found, strict=True))
    names = tuple(one.field.name for one in core)
    return LookAlikes(a, b, weight, by_chance, names).among(rows_a, rows_b, 1 / one_in)


def _searched(core: list[Ints], one_in: int) -> Ints:
    """A sample of rows, chosen by a hash of their codes so that look-alikes are in or out together."""
    mixed = np.zeros(len(core[0]), np.uint64)
    for codes in core:
        mixed = (mixed + codes.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    return np.flatnonzero((mixed >> np.uint64(32)) % np.uint64(one_in) == 0)


def _keys(fields: Sequence[EncodedField]) -> list[list[EncodedField]]:
    """The full name and birth date; then those with one field more, for the names that are common.

    Without a birth date the one field more is needed. Without a name, every field is.
    """

    def first(*kinds: Kind) -> list[EncodedField]:
        own = [one for one in fields if one.field.role == "person" or one.field.kind in NAME_KINDS]
        return [one for kind in kinds for one in own if one.field.kind == kind][:1]

    name, birth = first("given-name") + first("surname"), first(*BIRTH_KINDS)
    name = name if len(name) == 2 else first("full-name")
    if not name or len(name) == len(fields):
        return [list(fields)]
    others = sorted((one for one in fields if one not in name + birth), key=lambda one: -len(one.values))
    wider = [[*name, *birth, one] for one in others[:_MOST_WIDER_KEYS]]
    return [name + birth, *wider] if birth else wider


def _rare_blocks(codes: list[KeyCodes], deduplicating: bool, one_in: int) -> tuple[Blocks, float]:
    """The pairs that agree on the key where its values are rare together, and how many would by chance."""
    size_a, size_b = len(codes[0].a), len(codes[0].b)
    blocks = join(codes, size_a, size_b, deduplicating)
    # One person who is seen often must not make their own values look common, so a block counts once.
    counted = np.ones(size_b, bool)
    counted[blocks.order] = ~_follows_in_block(blocks, deduplicating)
    strangers = np.full(size_a, one_in * counted.sum() / (2 if deduplicating else 1))
    for one in codes:
        holders = np.bincount(one.b[counted] + 1, minlength=one.count + 1)
        holders[0] = 0  # blank
        strangers *= holders[one.a + 1] / max(counted.sum(), 1)
    rare = strangers <= _MOST_CHANCE
    return replace(blocks, stop=np.where(rare, blocks.stop, blocks.start)), float(strangers[rare].sum())


def _follows_in_block(blocks: Blocks, deduplicating: bool) -> Flags:
    """For each place in `blocks.order`, whether it is in a block with a partner, but not its first."""
    paired = blocks.stop > blocks.start
    size = len(blocks.order) + 1
    opens = np.bincount(blocks.start[paired] + (not deduplicating), minlength=size)
    return np.cumsum(opens - np.bincount(blocks.stop[paired], minlength=size))[:-1] > 0
