"""Which column of one file goes with which of the other."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.propose.candidates import Candidate
from engine.records.propose.evidence import (
    ENOUGH,
    both_filled,
    commonest_gap,
    equality,
    nearness,
    shifted,
    translation,
)
from engine.records.propose.headings import heading_words, is_about_another, is_meaningless
from engine.records.propose.profile import ValueCounts
from engine.records.propose.seed_matches import SeedMatches, cells_of
from engine.records.read.grid import name_key

Pair = tuple[Candidate, Candidate]
VAGUE = ("text", "category", "number", "identifier", "organisation")
CODED = {"sex", "category"}
GIVEN = {"given-name", "middle-name", "initial"}


def pair_columns(
    a: Sequence[Candidate],
    b: Sequence[Candidate],
    anchors: SeedMatches | None = None,
    good_enough: float = 0.5,
) -> list[Pair]:
    """Take the most alike pair, then the next, while they are alike enough."""
    scores = np.array([[_likeness(left, right) for right in b] for left in a]).reshape(len(a), len(b))
    if anchors:
        cells_a, cells_b = [cells_of(anchors.a, one) for one in a], [cells_of(anchors.b, one) for one in b]
        coded_a, coded_b = (np.array([one.kind in CODED for one in some], bool) for some in (a, b))
        for i, j in np.argwhere((scores > 0.05) | np.outer(coded_a, coded_b)):
            scores[i, j] += 3 * max(_concord(a[i], b[j], *both_filled(cells_a[i], cells_b[j])), 0)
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
    return 0.6 * len(words_a & words_b) / len(words_a | words_b)


def _concord(left: Candidate, right: Candidate, x: pa.Array, y: pa.Array) -> float:
    """The anchors' agreement, once what can be reconciled later has been allowed for."""
    contents = {left.content, right.content}
    if len(x) < ENOUGH:
        return 0.0
    if contents <= GIVEN and "initial" in contents:
        x, y = (pc.utf8_slice_codeunits(cells, 0, 1) for cells in (x, y))
    kappa = equality(x, y).kappa
    if contents in ({"age"}, {"year"}):
        return max(kappa, equality(x, shifted(y, commonest_gap(x, y))).kappa - 2 / len(x))
    if kappa < 0.5 and {left.kind, right.kind} <= CODED:
        codes = translation(x, y)
        translated = equality(x, pa.array([codes.get(cell, cell) for cell in y.to_pylist()])).kappa
        return 0.9 * translated if translated > 0.7 and len(x) > 5 * len(codes) else kappa
    if kappa < 0.5 and (contents == {"number"} or contents <= {"text", "organisation"}):
        return max(kappa, nearness(x, y, numeric="number" in contents).kappa - 0.2)
    return kappa


def _likeness(left: Candidate, right: Candidate) -> float:
    contents = {left.content, right.content}
    if len(contents) > 1 and "date" in contents:
        return 0.0
    shared = overlap(left.tally, right.tally)
    if len(contents) == 1:
        kinship = 0.1 if left.content in VAGUE and not (left.named and right.named) else 0.5
    elif contents <= GIVEN:
        kinship = 0.3 if "given-name" in contents else 0.5
    else:
        kinship = -0.6 if left.named and right.named else 0.0
    if is_about_another(left.column) != is_about_another(right.column):
        kinship -= 0.3
    # A single value overlaps by accident, so it counts for less; the values' lengths break ties.
    weight = 1.0 if min(len(left.tally.values), len(right.tally.values)) > 1 else 0.3
    return (
        weight * shared + kinship + same_heading(left, right) + 0.1 * _same_lengths(left.tally, right.tally)
    )


def _same_lengths(left: ValueCounts, right: ValueCounts) -> float:
    shares = [
        np.bincount(np.minimum(pc.binary_length(one.values).to_numpy(), 30), one.counts, 31)
        / max(one.filled, 1)
        for one in (left, right)
    ]
    return float(np.minimum(*shares).sum())


def _of_one_kind(left: Candidate, right: Candidate) -> Pair:
    """Initials compare only as initials; otherwise a name, or else the more definite reading, wins."""
    if left.content == right.content:
        return left, right
    leader = max(
        (left, right),
        key=lambda one: (one.content == "initial", one.named, one.content not in VAGUE, one.tally.filled),
    )
    return left.changed(leader.content), right.changed(leader.content)
