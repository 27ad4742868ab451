"""A pilot linkage that needs neither blocking nor truth: some records, each with its likeliest partners.

A sample of records is looked up in the whole of the other file under many loose keys at once. A quick
model then says which of the pairs found are matches, and those show what blocking has to keep.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints
from engine.blocking.keys import KeyCodes
from engine.compare.candidates import prepare_fields
from engine.compare.comparisons import BLANK, DISAGREE, FieldLevels
from engine.compare.u_probabilities import value_counts
from engine.progress import Progress
from engine.records.table import EncodedRecords
from engine.spec.blocking import Key
from engine.threads import in_threads

_SAMPLED_RECORDS = 5000  # shows a way of failing that one match in a thousand has
_PARTNERS = 40  # kept for each record: room for its household, its namesakes and its duplicates
_LONGEST_LOOKUP = 10_000  # a key shared by more records than this says little and costs much
_ROWS_AT_ONCE = 100  # bounds the memory of a look-up
# The quick model only has to tell plain matches from the rest.
_ITERATIONS = 12  # of EM, which starts near the answer
_FIRST_M = (0.05, 0.15, 0.8)  # disagreement, partial agreement and exact agreement in a typical match
_PRIOR_MATCHES = 20  # the weight of that guess, which holds m in place where few records match
_NEGLIGIBLE = 1e-3  # a probability under which a pair is left out of the result


@dataclass(frozen=True, eq=False)
class Pilot:
    """Pairs of rows that are likely to be matches."""

    a: Ints
    b: Ints
    matches: Floats  # each pair's probability times its design weight


def run_pilot(records: EncodedRecords, keys: dict[Key, KeyCodes], seed: int, progress: Progress) -> Pilot:
    # Records of the smaller file are the likelier to have a match.
    flipped = records.size_b < records.size_a
    size, other_size = sorted((records.size_a, records.size_b))
    rows = np.sort(np.random.default_rng(seed).choice(size, min(size, _SAMPLED_RECORDS), replace=False))
    if not len(rows):
        return Pilot(rows, rows, np.empty(0))
    asker, partner = _likeliest_partners(keys, rows, flipped, progress)
    if records.deduplicating:
        asker, partner = (side[rows[asker] != partner] for side in (asker, partner))
    a, b = (partner, rows[asker]) if flipped else (rows[asker], partner)
    comparers, fields, _ = prepare_fields(records, seed, progress)
    levels = list(in_threads(lambda one: one.levels(a, b), comparers, "Trying a sample", progress))
    probability = _quick_model(fields, levels, asker, len(rows), other_size, records.deduplicating)
    likely = probability > _NEGLIGIBLE
    design_weight = size / len(rows) / (2 if records.deduplicating else 1)
    return Pilot(a[likely], b[likely], probability[likely] * design_weight)


def _likeliest_partners(
    keys: dict[Key, KeyCodes], rows: Ints, flipped: bool, progress: Progress
) -> tuple[Ints, Ints]:
    """Places in `rows`, and the records of the other file that share the most and rarest keys with them."""

    def tables(key: Key) -> tuple[sparse.csr_array, sparse.csr_array]:
        codes = keys[key]
        ours, theirs = (codes.b, codes.a) if flipped else (codes.a, codes.b)
        ours, counts = ours[rows], value_counts(theirs, codes.count)
        asked = (value_counts(ours, codes.count) > 0) & (counts > 0) & (counts <= _LONGEST_LOOKUP)
        rarity = np.log(len(theirs) / np.maximum(counts, 1)) / sum(one.field == key.field for one in keys)
        return _indicators(ours, asked, rarity), _indicators(theirs, asked, np.ones(codes.count)).T.tocsr()

    questions, indexes = zip(*in_threads(tables, list(keys), "Indexing the keys", progress), strict=True)
    question, index = sparse.hstack(questions, "csr"), sparse.vstack(indexes, "csr")

    def look_up(first: int) -> list[Ints]:
        scores = question[first : first + _ROWS_AT_ONCE] @ index
        best = []
        for start, stop in zip(scores.indptr, scores.indptr[1:], strict=False):
            found = scores.indices[start:stop]
            if len(found) > _PARTNERS:
                found = found[np.argpartition(scores.data[start:stop], -_PARTNERS)[-_PARTNERS:]]
            best.append(found.astype(np.int64))
        return best

    batches = in_threads(look_up, range(0, len(rows), _ROWS_AT_ONCE), "Looking for likely matches", progress)
    partners = [found for batch in batches for found in batch]
    return np.repeat(np.arange(len(rows)), list(map(len, partners))), np.concatenate(partners)


def _indicators(codes: Ints, asked: Flags, weights: Floats) -> sparse.csr_array:
    """A row for each record and a column for each key value that is asked about."""
    rows = np.flatnonzero(np.append(asked, False)[codes]).astype(np.int32)
    columns = (np.cumsum(asked, dtype=np.int32) - 1)[codes[rows]]
    entries = weights[codes[rows]].astype(np.float32)
    return sparse.csr_array((entries, (rows, columns)), shape=(len(codes), max(asked.sum(), 1)))


def _quick_model(
    fields: tuple[FieldLevels, ...], levels: list[Ints], asker: Ints, askers: int, others: int, several: bool
) -> Floats:
    """Each pair's probability by two-class EM with u fixed; one match a record unless `several`."""
    starts = [_first_guess(field) for field in fields]
    m, matched = starts, 0.5
    for _ in range(_ITERATIONS):
        weight = np.zeros(len(asker))
        for field, level, shares in zip(fields, levels, m, strict=True):
            weights = np.log(shares * (1 - field.u[BLANK] + 1e-12) / field.u)
            weights[BLANK] = 0
            weight += weights[level]
        if several:
            probability = expit(weight + np.log(matched / others))
        else:
            odds = np.exp(np.minimum(weight, 500)) * matched / (1 - matched) / others
            probability = odds / (1 + np.bincount(asker, odds, askers))[asker]
        matched = (probability.sum() + 1) / (askers + 2)
        counts = [
            np.bincount(level, probability, len(start)) for level, start in zip(levels, starts, strict=True)
        ]
        m = [
            _filled_shares(count + _PRIOR_MATCHES * start)
            for count, start in zip(counts, starts, strict=True)
        ]
    return probability


def _first_guess(field: FieldLevels) -> Floats:
    disagree, partial, exact = _FIRST_M
    m = np.full(len(field.u), partial / len(field.u))
    m[DISAGREE], m[-1] = disagree, exact
    return _filled_shares(m)


def _filled_shares(counts: Floats) -> Floats:
    """Shares among the levels that are not blank."""
    return np.maximum(counts, 1e-12) / counts[DISAGREE:].sum()
