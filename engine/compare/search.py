"""A search that ignores the blocking passes: some records, each with its likeliest partners.

A sample of records is looked up in the whole of the other file under many loose keys at once. A partner is
likely by the number and rarity of the keys that it shares, so no one key has to agree. Text is also looked
up among its nearest neighbours.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from engine.arrays import Flags, Floats, Ints, distinct
from engine.blocking.look_up import best_sums
from engine.blocking.neighbours import nearest_records
from engine.blocking.overlap import Codes, codes_for
from engine.blocking.passes import pass_finds
from engine.compare.chance import measure_fields, record_shares
from engine.compare.comparators import comparator_of
from engine.compare.comparisons import Comparisons
from engine.compare.loop import PairSource, tally_pairs
from engine.compare.patterns import pattern_levels
from engine.compare.pruning import Pruner
from engine.compare.u_probabilities import value_counts
from engine.progress import Progress
from engine.records.lists import each_value
from engine.records.table import EncodedRecords
from engine.spec.blocking import Key, Pass
from engine.threads import in_threads

SAMPLED_RECORDS = 5000  # shows a way of failing that one match in a thousand has
_SAMPLED_FOR_LOSS = 2000  # a loss of 2% shows as dozens of pairs
_PARTNERS_FOR_LOSS = 200  # of each record: a lost match shares few keys, and ranks behind many namesakes
_LONGEST_LOOKUP = 10_000  # a key shared by more records than this says little and costs much
_NEIGHBOURS = 50  # of a text: several times what a proposed pass takes
_ROWS_AT_ONCE = 250


@dataclass(frozen=True, eq=False)
class SearchSample:
    """A small linkage that ignores the passes: sampled records, with their likeliest partners."""

    comparisons: Comparisons  # in which the sampled records are numbered from 0
    a: Ints  # each pair's row in the whole of the first file
    b: Ints
    missed: Flags  # whether no pass finds the pair
    records: int  # that were looked up
    design_weight: float  # how many pairs of the whole files each represents


@dataclass(frozen=True, eq=False)
class LikelyPairs:
    """When deduplicating, `a` is the record that was looked up, and a pair may be found from both ends."""

    rows: Ints  # the records that were looked up, in the smaller file
    asker: Ints  # each pair's place in `rows`
    a: Ints
    b: Ints
    design_weight: float  # how many of all such pairs each represents


def likely_keys(records: EncodedRecords) -> dict[Key, Callable[[], Codes]]:
    """Every key that the fields' comparators think worth trying, field by field, and what codes it."""
    return {
        key: partial(codes_for, one, key)
        for one in records.fields
        for key in comparator_of(one.field).likely_keys(each_value(one))
    }


def search(
    records: EncodedRecords,
    keys: Mapping[Key, Callable[[], Codes]],
    sampled: int,
    partners: int,
    rng: np.random.Generator,
    progress: Progress,
) -> LikelyPairs:
    """Up to `sampled` records drawn at random, each with up to `partners` records of the other file."""
    flipped, size = _looks_up_second(records), min(records.size_a, records.size_b)
    rows = np.sort(rng.choice(size, min(size, sampled), replace=False))
    if not size:
        return LikelyPairs(rows, rows, rows, rows, 1.0)
    asker, partner = _likeliest_partners(keys, rows, flipped, partners, progress)
    for encoded in records.fields:
        if comparator_of(encoded.field).seeks_neighbours:
            more = nearest_records(encoded, rows, flipped, min(partners, _NEIGHBOURS), progress)
            width = max(records.size_a, records.size_b)
            asker, partner = np.divmod(distinct(asker * width + partner, more[0] * width + more[1]), width)
    if records.deduplicating:
        asker, partner = (side[rows[asker] != partner] for side in (asker, partner))
        _, partner, asker = records.allowed(rows[asker], partner, asker)
    a, b = (partner, rows[asker]) if flipped else (rows[asker], partner)
    return LikelyPairs(rows, asker, a, b, size / len(rows) / (2 if records.deduplicating else 1))


def search_sample(
    records: EncodedRecords, passes: Sequence[Pass], seed: int, progress: Progress
) -> SearchSample:
    """A search's pairs, compared and pruned."""
    fields = measure_fields(records, seed, progress)
    keys = likely_keys(records)  # each is coded only when it is needed, since together they are large
    # Not the pilot's records: proposed passes were chosen to keep the matches of those.
    found = search(
        records, keys, _SAMPLED_FOR_LOSS, _PARTNERS_FOR_LOSS, np.random.default_rng([seed, 1]), progress
    )
    a, b = np.divmod(np.sort(found.a * records.size_b + found.b), max(records.size_b, 1))
    pruner = Pruner.of(
        fields, (records.size_a, records.size_b, records.deduplicating), len(a), keep_all=False
    )
    tally = tally_pairs(records, PairSource.listed(a, b), pruner.tally, progress, "Trying a sample")
    missed = np.ones(len(tally.a), bool)
    for one in passes:
        missed &= ~pass_finds(records, one, tally.a, tally.b)
    rows, shares, sampled = (
        [tally.a, tally.b],
        list(record_shares(records, fields)),
        int(_looks_up_second(records)),
    )
    rows[sampled] = np.searchsorted(found.rows, rows[sampled]).astype(np.int32)
    shares[sampled] = shares[sampled].take(found.rows, axis=1)
    patterns = pattern_levels(tally.codes, [len(field.levels) for field in fields])
    pattern = np.searchsorted(tally.codes, tally.code).astype(np.int32)
    small = Comparisons(
        shares[0].shape[1], shares[1].shape[1], False, fields, patterns, tally.counts,
        rows[0], rows[1], pattern, tally.found_by, shares[0], shares[1],
    )  # fmt: skip
    return SearchSample(small, tally.a, tally.b, missed, len(found.rows), found.design_weight)


def _looks_up_second(records: EncodedRecords) -> bool:
    """Records of the smaller file are the likelier to have a match."""
    return records.size_b < records.size_a


def _likeliest_partners(
    keys: Mapping[Key, Callable[[], Codes]], rows: Ints, flipped: bool, most: int, progress: Progress
) -> tuple[Ints, Ints]:
    """Places in `rows`, and the records of the other file that share the most and rarest keys with them."""

    def tables(key: Key) -> tuple[sparse.csr_array, sparse.csr_array]:
        codes = keys[key]()
        ours, theirs = (codes.b, codes.a) if flipped else (codes.a, codes.b)
        ours, counts = ours[rows], _holders(theirs, codes.count)
        asked = (_holders(ours, codes.count) > 0) & (counts > 0) & (counts <= _LONGEST_LOOKUP)
        rarity = np.log(theirs.shape[0] / np.maximum(counts, 1)) / sum(one.field == key.field for one in keys)
        return _indicators(ours, asked, rarity), _indicators(theirs, asked, np.ones(codes.count)).T.tocsr()

    questions, indexes = zip(*in_threads(tables, list(keys), "Indexing the keys", progress), strict=True)
    question, index = sparse.hstack(questions, "csr"), sparse.vstack(indexes, "csr")

    def look_up(first: int) -> tuple[Ints, Ints]:
        starts = question.indptr[first : first + _ROWS_AT_ONCE + 1]
        asked, held = (starts, question.indices, question.data), (index.indptr, index.indices, index.shape[1])
        asker, partner = best_sums(*asked, *held, np.empty(0), most)
        return first + asker, partner

    batches = in_threads(look_up, range(0, len(rows), _ROWS_AT_ONCE), "Looking for likely matches", progress)
    askers, partners = zip(*batches, strict=True)
    return np.concatenate(askers), np.concatenate(partners)


def _holders(codes: Ints | sparse.csr_array, count: int) -> Ints:
    return value_counts(codes if isinstance(codes, np.ndarray) else codes.indices, count)


def _indicators(codes: Ints | sparse.csr_array, asked: Flags, weights: Floats) -> sparse.csr_array:
    """A row for each record and a column for each key value that is asked about."""
    held = codes if isinstance(codes, np.ndarray) else codes.indices
    kept = np.flatnonzero(np.append(asked, False)[held])
    rows = kept if isinstance(codes, np.ndarray) else np.searchsorted(codes.indptr, kept, side="right") - 1
    columns = (np.cumsum(asked, dtype=np.int32) - 1)[held[kept]]
    entries = weights[held[kept]].astype(np.float32), (rows.astype(np.int32), columns)
    return sparse.csr_array(entries, shape=(codes.shape[0], max(asked.sum(), 1)))
