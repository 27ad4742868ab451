"""Blocking passes: counted before they are built, and refused where they are too large."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.blocking.join import Blocks, CandidatePairs, join
from engine.blocking.keys import key_codes, key_text
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.table import EncodedRecords, field_named
from engine.spec.blocking import Pass
from engine.spec.linkage import MAX_PASSES
from engine.threads import in_threads

MAX_CANDIDATES = 2_000_000_000
_COUNTED_EXACTLY = 2_000_000
_BLOCKS_SHOWN = 3


@dataclass(frozen=True)
class Block:
    values: tuple[str, ...]  # one for each of the pass's keys
    records_a: int
    records_b: int
    pairs: int


@dataclass(frozen=True)
class PassCount:
    blocking_pass: Pass
    pairs: int
    new_pairs: int  # that no earlier pass finds
    new_pairs_estimated: bool  # from a sample of a large pass
    largest: tuple[Block, ...]

    @property
    def too_large(self) -> bool:
        return self.pairs > MAX_CANDIDATES


def pass_blocks(records: EncodedRecords, one: Pass) -> Blocks:
    keys = [key_codes(field_named(records, key.field), key) for key in one.keys]
    return join(keys, records.size_a, records.size_b, records.deduplicating)


def candidate_pairs(
    records: EncodedRecords, passes: Sequence[Pass], progress: Progress = silent
) -> CandidatePairs:
    if not 1 <= len(passes) <= MAX_PASSES:
        raise PairdeskError(f"There must be from 1 to {MAX_PASSES} blocking passes, not {len(passes)}.")
    blocks = in_threads(lambda one: pass_blocks(records, one), passes, "Sorting into blocks", progress)
    return CandidatePairs.of(list(blocks))


def count_passes(
    records: EncodedRecords, passes: Sequence[Pass], progress: Progress = silent
) -> tuple[PassCount, ...]:
    """What each pass would give. A pass of any size can be counted; `compare` refuses one too large."""
    if not passes:
        return ()
    blocks = candidate_pairs(records, passes, progress).passes

    def count(at: int) -> PassCount:
        a, b = blocks[at].draw(_COUNTED_EXACTLY, np.random.default_rng(0))
        drawn, pairs = len(a), blocks[at].pairs
        for earlier in blocks[:at]:
            new = ~earlier.holds(a, b)
            a, b = a[new], b[new]
        largest = largest_blocks(records, passes[at], blocks[at])
        return PassCount(passes[at], pairs, round(len(a) * pairs / max(drawn, 1)), drawn < pairs, largest)

    return tuple(in_threads(count, range(len(passes)), "Counting pairs", progress))


def largest_blocks(records: EncodedRecords, one: Pass, blocks: Blocks) -> tuple[Block, ...]:
    sizes = blocks.stop - blocks.start
    pairs = np.bincount(blocks.stop, sizes)  # a block is known by where it stops
    largest = []
    for stop in np.argsort(-pairs, kind="stable")[:_BLOCKS_SHOWN]:
        if pairs[stop]:
            rows = np.flatnonzero((blocks.stop == stop) & (sizes > 0))
            fields = [field_named(records, key.field) for key in one.keys]
            values = tuple(
                key_text(field.values.take(field.a[rows[:1]]), key)[0].as_py()
                for field, key in zip(fields, one.keys, strict=True)
            )
            # When deduplicating, a block's last record has no later partner.
            sides = [len(rows) + 1] * 2 if records.deduplicating else [len(rows), int(sizes[rows[0]])]
            largest.append(Block(values, sides[0], sides[1], int(pairs[stop])))
    return tuple(largest)


def too_many_pairs(one: Pass, pairs: int, in_largest_block: int, problem: str) -> PairdeskError:
    """The refusal of a pass, with advice. The message may be logged, so it quotes no field values."""
    share = in_largest_block / pairs
    advice = "Add a key to the pass, or remove it."
    if one.keys and share > 0.5:
        advice = (
            f"One block holds {share:.0%} of them. If its value is a placeholder, mark that as missing; "
            "otherwise add a key to the pass, or remove it."
        )
    return PairdeskError(f'{problem} The blocking pass "{one}" gives {pairs:,} pairs. {advice}')
