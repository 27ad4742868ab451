"""Blocking passes: counted before they are built, and refused where they are too large."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Ints
from engine.blocking.join import Blocks, CandidatePairs, ListedBlocks
from engine.blocking.keys import key_codes, key_text
from engine.blocking.neighbours import nearest_blocks
from engine.blocking.overlap import codes_for
from engine.blocking.overlap_join import join_any
from engine.errors import PairdeskError
from engine.progress import Progress, silent
from engine.records.table import EncodedRecords, field_named
from engine.spec.blocking import WINDOWS, Pass, check_pass
from engine.spec.fields import Field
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


def pass_blocks(records: EncodedRecords, one: Pass, progress: Progress = silent) -> Blocks:
    check_pass(one)
    if one.is_listed:
        encoded = field_named(records, one.keys[0].field)
        return nearest_blocks(encoded, one.keys[0].length, records.deduplicating, progress)
    keys = [codes_for(field_named(records, key.field), key) for key in one.keys]
    return join_any(keys, records.size_a, records.size_b, records.deduplicating, str(one), progress)


def overlaps(one: Pass, fields: Sequence[Field]) -> bool:
    """Whether a record may be in several of the pass's blocks, so that its pairs must be listed."""
    listing = {field.name for field in fields if field.has_several}
    return one.is_listed or any(key.part in WINDOWS or key.field in listing for key in one.keys)


def pass_finds(records: EncodedRecords, one: Pass, a: Ints, b: Ints) -> Flags:
    """Which pairs a pass finds; when deduplicating, in either order."""
    if one.is_listed:
        rows = (np.minimum(a, b), np.maximum(a, b)) if records.deduplicating else (a, b)
        return pass_blocks(records, one).holds(*rows)
    codes = (codes_for(field_named(records, key.field), key) for key in one.keys)
    return np.all([np.ones(len(a), bool), *(key.agree(a, b) for key in codes)], axis=0)


def candidate_pairs(
    records: EncodedRecords, passes: Sequence[Pass], progress: Progress = silent
) -> CandidatePairs:
    if not 1 <= len(passes) <= MAX_PASSES:
        raise PairdeskError(f"There must be from 1 to {MAX_PASSES} blocking passes, not {len(passes)}.")
    # A listed pass takes long enough to report its own progress.
    fields = [encoded.field for encoded in records.fields]
    listed = {one: pass_blocks(records, one, progress) for one in passes if overlaps(one, fields)}
    blocks = in_threads(
        lambda one: listed.get(one) or pass_blocks(records, one), passes, "Sorting into blocks", progress
    )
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
    fields = [field_named(records, key.field) for key in one.keys]
    block, is_listed = blocks.stop, isinstance(blocks, ListedBlocks)  # a block is known by where it stops
    if is_listed and not overlaps(one, ()):  # each record has a list of its own: gather them by main value
        codes = [key_codes(field, key).a for field, key in zip(fields, one.keys, strict=True)]
        block = np.unique(np.column_stack(codes), axis=0, return_inverse=True)[1].ravel()
    pairs, largest = np.bincount(block, sizes), []
    for at in np.argsort(-pairs, kind="stable")[:_BLOCKS_SHOWN]:
        if pairs[at]:
            rows = np.flatnonzero((block == at) & (sizes > 0))
            values = tuple(
                key_text(field.values.take(field.a[rows[:1]]), key)[0].as_py() or ""
                for field, key in zip(fields, one.keys, strict=True)
            )
            # When deduplicating, a block's last record has no later partner.
            is_square = records.deduplicating and not is_listed
            sides = [len(rows) + 1] * 2 if is_square else [len(rows), int(np.median(sizes[rows]))]
            largest.append(Block(values, sides[0], sides[1], int(pairs[at])))
    return tuple(largest)


def too_many_pairs(one: Pass, pairs: int, in_largest_block: int, problem: str) -> PairdeskError:
    """The refusal of a pass, with advice. The message may be logged, so it quotes no field values."""
    share = in_largest_block / pairs
    advice = "Add a key to the pass, or remove it."
    if one.is_listed:
        advice = "Ask for fewer neighbours, or remove the pass."
    elif one.keys and share > 0.5:
        advice = (
            f"One block holds {share:.0%} of them. If its value is a placeholder, mark that as missing; "
            "otherwise add a key to the pass, or remove it."
        )
    return PairdeskError(f'{problem} The blocking pass "{one}" gives {pairs:,} pairs. {advice}')
