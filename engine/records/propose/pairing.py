"""Which column of one file goes with which of the other: by what seed matches agree on, and else by looks."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from engine.arrays import Floats
from engine.records.clean import text
from engine.records.clean.standardise import share_codes
from engine.records.propose.candidates import VAGUE, Candidate, Pair
from engine.records.propose.evidence import ENOUGH, MOSTLY, shuffled
from engine.records.propose.free_text import WORDED_KINDS
from engine.records.propose.headings import heading_words, is_about_another, is_meaningless
from engine.records.propose.profile import overlap
from engine.records.propose.readings import best_reading, readings
from engine.records.propose.recognition import TIMES
from engine.records.propose.seed_matches import SeedMatches, tokens
from engine.records.table import BLANK_CODE, name_key

# Two columns' likeness is the overlap of their values and of their headings, each from 0 to 1, plus these.
ONE_KIND = 0.5  # which is enough to be paired, until seed matches say otherwise
RELATED_KINDS = 0.3  # also added if both are recognised, and taken off if just one is about a relative
RELATED = ({"given-name", "middle-name", "initial"}, set(TIMES), {"text", *WORDED_KINDS})
SEEDS_SCREENED = 400  # enough to tell which columns are worth a closer look
CLOSER_LOOKS = 3  # for each column; and the standard deviations from chance that earn one


def by_looks(a: Sequence[Candidate], b: Sequence[Candidate]) -> list[Pair]:
    """A pairing by kinds, headings and values, from which to find seed matches."""
    scores = {(left, right): likeness(left, right) for left in a for right in b}
    return _best_first({pair: score for pair, score in scores.items() if score >= ONE_KIND}, a)


def by_evidence(
    a: Sequence[Candidate], b: Sequence[Candidate], seeds: SeedMatches, alike: Sequence[Pair] = ()
) -> list[Pair]:
    """A pairing by how much the seeds agree. Columns that do not look `alike` must agree in most of them."""
    events = [one for one in (*a, *b) if one.content in TIMES]
    scores, read = {}, {}
    tried = [
        pair
        for pair in product(a, b)
        if len(seeds) and (same_heading(*pair) == 1 or _may_be_one_birth(*pair))
    ]
    for pair in dict.fromkeys([*alike, *tried, *_related(a, b, seeds)]):
        if not (ways := readings(*pair, events)):
            continue
        read[pair], looks = best_reading(ways, seeds), likeness(*pair)
        seen = seeds.agreement(read[pair])
        is_shown = max(seen.kappa, seen.weight) > MOSTLY and seen.log_bayes_factor > 2 * np.log(
            len(a) * len(b) + ENOUGH
        )
        if is_shown or (alike and looks >= ONE_KIND):
            scores[pair] = looks + (seen.weight * seen.pairs / len(seeds) if seen.pairs >= ENOUGH else 0)
            if is_shown:
                family = min(one.family for one in read[pair])  # what is known of one is known of the other
                read[pair] = tuple(
                    one if one.family == family else one.in_family(family) for one in read[pair]
                )  # type: ignore[assignment]
    return [read[pair] for pair in _best_first(scores, a)]


def same_heading(left: Candidate, right: Candidate) -> float:
    if is_meaningless(left.column) or left.recipe.part != right.recipe.part:
        return 0.0
    if name_key(left.column) == name_key(right.column):
        return 1.0
    words_a, words_b = (set(heading_words(one.column).split()) for one in (left, right))
    return ONE_KIND * len(words_a & words_b) / len(words_a | words_b)


def likeness(left: Candidate, right: Candidate) -> float:
    """Two columns' score by their kinds, headings and values."""
    contents, recognised = {left.content, right.content}, left.recognised and right.recognised
    shared = overlap(left.tally, right.tally)
    if left.is_worded and right.is_worded:  # two wordings of one thing are seldom equal
        shared = max(shared, overlap(left.tally.vocabulary, right.tally.vocabulary))
    if len(contents) == 1 and left.stands_for == right.stands_for:
        kinship = ONE_KIND if left.content not in VAGUE or (left.named and right.named) else 0.1
    else:
        kinship = RELATED_KINDS * any(contents <= kinds for kinds in RELATED)
    kinship += RELATED_KINDS * (recognised and kinship > 0)
    kinship -= RELATED_KINDS * (is_about_another(left.column) != is_about_another(right.column))
    return shared + kinship + same_heading(left, right)


def _may_be_one_birth(left: Candidate, right: Candidate) -> bool:
    """An age goes with a birth only by way of a third column, so no screen finds the two."""
    ages = [one for one in (left, right) if one.content == "age" and one.recognised]
    return bool(ages) and left.content in TIMES and right.content in TIMES


def _best_first(scores: dict[Pair, float], order: Sequence[Candidate]) -> list[Pair]:
    pairs: list[Pair] = []
    for left, right in sorted(scores, key=lambda pair: -scores[pair]):
        if all(left is not pair[0] and right is not pair[1] for pair in pairs) and readings(left, right):
            pairs.append((left, right))
    return sorted(pairs, key=lambda pair: order.index(pair[0]))


def _related(a: Sequence[Candidate], b: Sequence[Candidate], seeds: SeedMatches) -> list[Pair]:
    """For each column, the few of the other file that go with it among the seeds, in whatever way."""
    if len(seeds) < ENOUGH or not a or not b:
        return []
    rows = shuffled(len(seeds))[:SEEDS_SCREENED]
    ours, theirs = ([seeds.side(side, one).take(rows) for one in some] for side, some in enumerate((a, b)))
    ranks_a, ranks_b = (np.array(list(map(_ranks, cells))) for cells in (ours, theirs))
    in_order = np.maximum(_follows(ranks_a, ranks_b), _follows(ranks_b, ranks_a).T)
    chosen = np.zeros(in_order.shape, bool)
    for signs in (in_order, _share_words([*zip(a, ours, strict=True)], [*zip(b, theirs, strict=True)])):
        places = [(-signs).argsort(axis, kind="stable").argsort(axis) for axis in (0, 1)]
        chosen |= (signs > CLOSER_LOOKS) & (np.maximum(*places) < CLOSER_LOOKS)
    return [(a[i], b[j]) for i, j in np.argwhere(chosen)]


def _ranks(cells: pa.Array) -> Floats:
    """The standardised rank of each value, as a number if most are; NaN where blank."""
    numbers, filled = text.numbers_or_nan(cells), np.asarray(pc.not_equal(cells, ""), bool)
    if np.isfinite(numbers).sum() > MOSTLY * filled.sum():
        cells, filled = pa.array(np.nan_to_num(numbers)), np.isfinite(numbers)
    ranks = pc.rank(cells, tiebreaker="min").to_numpy().astype(float)
    spread = ranks[filled].std() if filled.any() else 0
    return np.where(filled, (ranks - ranks[filled].mean()) / spread, np.nan) if spread else ranks * np.nan


def _follows(ours: Floats, theirs: Floats) -> Floats:
    """(ours, theirs) how far from chance our values are alike in seeds that are neighbours in their order.

    That is so of equal values, and equally of other units, offsets and codes.
    """
    signs = []
    for ranks in theirs:
        ordered = ours[:, np.argsort(ranks, kind="stable")[: np.isfinite(ranks).sum()]]
        products = ordered[:, 1:] * ordered[:, :-1]
        signs.append(np.nansum(products, axis=1) / np.sqrt(np.isfinite(products).sum(axis=1) + 1))
    return np.array(signs).T


def _share_words(ours: list[tuple[Candidate, pa.Array]], theirs: list[tuple[Candidate, pa.Array]]) -> Floats:
    """(ours, theirs) how far from chance the two records of a seed have tokens in common."""
    cut = [tokens(cells, one) for one, cells in ours + theirs]
    distinct, codes = share_codes([(words, np.arange(len(words))) for words, _ in cut])
    column = np.repeat(np.arange(len(cut)), list(map(len, codes)))
    token, seed = np.concatenate(codes), np.concatenate([owners for _, owners in cut])
    filled, seeds = token != BLANK_CODE, len(ours[0][1])

    def in_common(features: np.ndarray) -> Floats:
        numbered = np.unique(features[filled], return_inverse=True)[1]
        held = csr_array((np.ones(len(numbered)), (column[filled], numbered)), (len(cut), len(numbered) + 1))
        return (held[: len(ours)] @ held[len(ours) :].T).toarray()

    expected = in_common(token) / seeds
    return (in_common(seed * np.int64(len(distinct)) + token) - expected) / np.sqrt(expected + 1)
