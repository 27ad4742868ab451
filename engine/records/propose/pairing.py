"""Which column of one file goes with which of the other."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import (
    ENOUGH,
    both_filled,
    commonest_gap,
    equality,
    nearness,
    shifted,
    translation,
)
from engine.records.propose.free_text import WORDED_KINDS, vocabulary
from engine.records.propose.headings import heading_words, is_about_another, is_meaningless
from engine.records.propose.profile import ValueCounts
from engine.records.propose.seed_matches import SeedMatches, cells_of
from engine.records.table import name_key

VAGUE = ("text", "category", "number", "identifier", *WORDED_KINDS)
CODED = {"sex", "category"}
GIVEN = {"given-name", "middle-name", "initial"}

# Two columns' score is the overlap of their values (0 to 1) and the likeness of their headings, plus these.
GOOD_ENOUGH = 0.5  # to be paired: one definite kind reaches it alone, and so does one heading
SAME_KIND = 0.5
SAME_VAGUE_KIND = 0.1  # any two columns of codes are "categories"
BOTH_RECOGNISED = 0.3  # a birth date should meet a birth date first
GIVEN_AND_MIDDLE = 0.3  # a given name should meet a given name first
HEADINGS_CONFLICT = -0.6  # both headings name a kind, and not the same one
OTHER_PERSON = -0.3  # just one is about a relative
SHARED_WORDS = 0.6  # headings with all their words in common, in another order
SINGLE_VALUE = 0.3  # multiplies an overlap that may be an accident
SAME_LENGTHS = 0.1  # only breaks ties
LONGEST_LENGTH = 30  # longer values count as equally long
SEED_AGREEMENT = 3  # multiplies kappa among seed matches, so that it can outweigh all the rest
WORTH_TESTING = 0.05  # a lower score is not tested against the seed matches, to save time

# Kappa among seed matches.
POOR_KAPPA = 0.5  # below it, a translation of codes or nearness is tried
TRANSLATED_KAPPA = 0.7  # a translation is fitted to the seeds, so it must do better than that
SEEDS_A_CODE = 5  # with fewer, any codes can be made to agree
TRANSLATION_DISCOUNT = 0.9  # codes that agree as they stand win
NEARNESS_DISCOUNT = 0.2  # and so do values that are equal


def pair_columns(
    a: Sequence[Candidate],
    b: Sequence[Candidate],
    seeds: SeedMatches | None = None,
    good_enough: float = GOOD_ENOUGH,
    alike: Callable[[Candidate, Candidate], float] | None = None,
) -> list[Pair]:
    """A greedy pairing of two files' columns: the most alike first, while they are alike enough."""
    scores = np.array([[(alike or likeness)(left, right) for right in b] for left in a]).reshape(
        len(a), len(b)
    )
    if seeds:
        cells_a, cells_b = [cells_of(seeds.a, one) for one in a], [cells_of(seeds.b, one) for one in b]
        coded_a, coded_b = (np.array([one.kind in CODED for one in some], bool) for some in (a, b))
        for i, j in np.argwhere((scores > WORTH_TESTING) | np.outer(coded_a, coded_b)):
            scores[i, j] += SEED_AGREEMENT * max(
                _seed_kappa(a[i], b[j], *both_filled(cells_a[i], cells_b[j])), 0
            )
    pairs = []
    while scores.size and scores.max() >= good_enough:
        i, j = divmod(int(scores.argmax()), len(b))
        pairs.append((i, _of_one_kind(a[i], b[j])))
        scores[i, :] = scores[:, j] = -np.inf
    return [pair for _, pair in sorted(pairs, key=lambda found: found[0])]


def overlap(left: ValueCounts, right: ValueCounts) -> float:
    """The share of two distributions that coincides."""
    at = pc.fill_null(pc.index_in(left.values, right.values), -1).to_numpy()
    theirs = np.append(right.counts, 0)[at] / max(right.filled, 1)
    return float(np.minimum(left.counts / max(left.filled, 1), theirs).sum())


def same_heading(left: Candidate, right: Candidate) -> float:
    if is_meaningless(left.column) or left.recipe.part != right.recipe.part:
        return 0.0
    if name_key(left.column) == name_key(right.column):
        return 1.0
    words_a, words_b = (set(heading_words(one.column).split()) for one in (left, right))
    return SHARED_WORDS * len(words_a & words_b) / len(words_a | words_b)


def _seed_kappa(left: Candidate, right: Candidate, x: pa.Array, y: pa.Array) -> float:
    """Kappa among seed matches, allowing for offsets and codes that can be reconciled later."""
    contents = {left.content, right.content}
    if len(x) < ENOUGH:
        return 0.0
    if contents <= GIVEN and "initial" in contents:
        x, y = (pc.utf8_slice_codeunits(cells, 0, 1) for cells in (x, y))
    kappa = equality(x, y).kappa
    if contents in ({"age"}, {"year"}):
        return max(kappa, equality(x, shifted(y, commonest_gap(x, y))).kappa - 2 / len(x))
    if kappa < POOR_KAPPA and {left.kind, right.kind} <= CODED:
        codes = translation(x, y)
        translated = equality(x, pa.array([codes.get(cell, cell) for cell in y.to_pylist()])).kappa
        is_sound = translated > TRANSLATED_KAPPA and len(x) > SEEDS_A_CODE * len(codes)
        return TRANSLATION_DISCOUNT * translated if is_sound else kappa
    if kappa < POOR_KAPPA and (contents == {"number"} or contents <= {"text", *WORDED_KINDS}):
        return max(kappa, nearness(x, y, numeric="number" in contents).kappa - NEARNESS_DISCOUNT)
    return kappa


def likeness(left: Candidate, right: Candidate) -> float:
    """Two columns' score by their kinds, headings and values."""
    contents = {left.content, right.content}
    if len(contents) > 1 and (
        contents & {"date", "name-suffix", "coordinates"} or "flat" in (left.recipe.part, right.recipe.part)
    ):
        return 0.0
    shared = overlap(left.tally, right.tally)
    if not contents.isdisjoint(WORDED_KINDS):  # two wordings of one thing are seldom equal
        shared = max(shared, overlap(vocabulary(left.tally), vocabulary(right.tally)))
    if len(contents) == 1:
        kinship = SAME_VAGUE_KIND if left.content in VAGUE and not (left.named and right.named) else SAME_KIND
    elif contents <= set(WORDED_KINDS):
        kinship = SAME_VAGUE_KIND
    elif contents <= GIVEN:
        kinship = GIVEN_AND_MIDDLE if "given-name" in contents else SAME_KIND
    else:
        kinship = HEADINGS_CONFLICT if left.named and right.named else 0.0
    if len(contents) == 1 and left.recognised and right.recognised:
        kinship += BOTH_RECOGNISED
    if is_about_another(left.column) != is_about_another(right.column):
        kinship += OTHER_PERSON
    weight = 1.0 if min(len(left.tally.values), len(right.tally.values)) > 1 else SINGLE_VALUE
    return (
        weight * shared
        + kinship
        + same_heading(left, right)
        + SAME_LENGTHS * _same_lengths(left.tally, right.tally)
    )


def _same_lengths(left: ValueCounts, right: ValueCounts) -> float:
    shares = [
        np.bincount(
            np.minimum(pc.binary_length(one.values).to_numpy(), LONGEST_LENGTH),
            one.counts,
            LONGEST_LENGTH + 1,
        )
        / max(one.filled, 1)
        for one in (left, right)
    ]
    return float(np.minimum(*shares).sum())


def _of_one_kind(left: Candidate, right: Candidate) -> Pair:
    """The pair with one kind for both: initials, or else a heading's kind, or else the more definite."""
    if left.content == right.content:
        return left, right
    leader = max(
        (left, right),
        key=lambda one: (
            one.content in ("initial", "description"),
            one.named,
            one.recognised,
            one.content not in VAGUE,
            one.tally.filled,
        ),
    )
    return left.changed(leader.content), right.changed(leader.content)
