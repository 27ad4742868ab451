"""The one loop that compares pairs and prunes them, whatever they come from."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.blocking.join import CHUNK_PAIRS, CandidatePairs
from engine.compare.cache import LevelCache, fingerprints, pack, unpack
from engine.compare.comparer import RecordComparer, comparer_for
from engine.compare.patterns import PatternTally, add_tallies
from engine.errors import PairdeskError
from engine.progress import Progress
from engine.records.table import EncodedRecords
from engine.threads import in_threads

MAX_RETAINED = 100_000_000  # pairs; the fit needs about 130 bytes for each

Pairs = tuple[Ints, Ints, Ints]  # rows of the first file, rows of the second, and the passes that find them
Retain = Callable[[Ints, Ints, Ints, Sequence[Ints]], PatternTally]  # from pairs and each field's levels


@dataclass(frozen=True, eq=False)
class PairSource:
    """Pairs of some records, which are listed a chunk at a time."""

    count: int  # at most
    chunks: Sequence[range]
    pairs: Callable[[range], Pairs]

    @classmethod
    def of_passes(
        cls,
        records: EncodedRecords,
        candidates: CandidatePairs,
        pairs: Callable[[range], Pairs] | None = None,
    ) -> "PairSource":
        """The candidates that the records' sources allow. `pairs` may list a chunk in their own way."""

        def allowed(chunk: range) -> Pairs:
            a, b, found_by = records.allowed(*(pairs or candidates.pairs)(chunk))
            return a, b, found_by

        return cls(sum(one.pairs for one in candidates.passes), candidates.chunks(), allowed)

    @classmethod
    def listed(cls, a: Ints, b: Ints) -> "PairSource":
        """Just these pairs, as if the first pass found them."""

        def pairs(chunk: range) -> Pairs:
            some = slice(chunk.start, chunk.stop)
            return a[some].astype(np.int64), b[some].astype(np.int64), np.ones(len(chunk), np.uint32)

        every = range(len(a))
        return cls(len(a), [every[at : at + CHUNK_PAIRS] for at in every[::CHUNK_PAIRS]] or [every], pairs)


def tally_pairs(
    records: EncodedRecords,
    source: PairSource,
    retain: Retain,
    progress: Progress | None,
    stage: str = "Comparing pairs",
    cache: tuple[LevelCache, CandidatePairs] | None = None,
) -> PatternTally:
    """Every pair's pattern counted, and the pairs that are retained, in the source's order.

    With no `progress` it keeps to one thread, as a cluster's task should. A `cache`, with the candidates that
    the source lists, spares comparing a field again while it and they stay the same.
    """

    def each(work: Callable, items: Sequence, stage: str) -> Iterator:
        return map(work, items) if progress is None else in_threads(work, items, stage, progress)

    comparers = list(each(lambda one: comparer_for(records, one), records.fields, "Preparing the fields"))
    comparer = RecordComparer(comparers, source.count)
    keys = fingerprints(cache[1], comparers, progress) if cache and progress else []
    with ExitStack() as files:
        readers = {at: read for at, key in enumerate(keys) if cache and (read := cache[0].read(key, files))}
        writers = {
            at: cache[0].write(key, files) for at, key in enumerate(keys) if cache and at not in readers
        }

        def compare_chunk(chunk: int) -> tuple[PatternTally, list[bytes]]:
            a, b, found_by = source.pairs(source.chunks[chunk])
            found = comparer.levels(a, b, skip=readers)
            found |= {at: unpack(read(chunk), len(a)) for at, read in readers.items()}
            levels = [found[at] for at in range(len(comparers))]
            return retain(a, b, found_by, levels), [pack(levels[at]) for at in writers]

        def tallies() -> Iterator[PatternTally]:
            retained = 0
            for tally, packed in each(compare_chunk, range(len(source.chunks)), stage):
                check_retained(retained := retained + len(tally.a), MAX_RETAINED)
                for write, data in zip(writers.values(), packed, strict=True):
                    write(data)
                yield tally

        total = add_tallies(tallies())
    if cache:
        cache[0].keep_only(keys)
    return total


def check_retained(pairs: int, limit: int) -> None:
    if pairs > limit:
        raise PairdeskError(
            f"More than the limit of {limit:,} pairs would have to be kept. Look for a placeholder that many "
            "records share, add keys to the largest blocking passes, or link the files region by region."
        )
