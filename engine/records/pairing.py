"""Which column of one file goes with which of the other."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from engine.records.anchors import Anchors, agreement, both_filled, cells_of
from engine.records.candidates import Candidate
from engine.records.grid import name_key
from engine.records.headings import heading_words, is_meaningless
from engine.records.profile import Tally

Pair = tuple[Candidate, Candidate]
VAGUE = ("text", "category", "number", "identifier")
GIVEN = {"given-name", "middle-name", "initial"}


def pair_columns(
    a: Sequence[Candidate], b: Sequence[Candidate], anchors: Anchors | None = None, good_enough: float = 0.5
) -> list[Pair]:
    """Take the most alike pair, then the next, while they are alike enough."""
    scores = np.array([[_likeness(left, right) for right in b] for left in a]).reshape(len(a), len(b))
    if anchors:
        cells_a, cells_b = [cells_of(anchors.a, one) for one in a], [cells_of(anchors.b, one) for one in b]
        for i, j in np.argwhere(scores > 0.05):
            left, right = cells_a[i], cells_b[j]
            if {a[i].content, b[j].content} <= GIVEN and "initial" in (a[i].content, b[j].content):
                left, right = (pc.utf8_slice_codeunits(cells, 0, 1) for cells in (left, right))
            scores[i, j] += 3 * max(agreement(*both_filled(left, right)) or 0, 0)
    pairs = []
    while scores.size and scores.max() >= good_enough:
        i, j = np.unravel_index(scores.argmax(), scores.shape)
        pairs.append((int(i), _of_one_kind(a[i], b[j])))
        scores[i, :] = scores[:, j] = -np.inf
    return [pair for _, pair in sorted(pairs, key=lambda found: found[0])]


def overlap(left: Tally, right: Tally) -> float:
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
    # Few values overlap by accident, so they count for less; the commonest values' lengths break ties.
    weight = 1.0 if min(len(left.tally.values), len(right.tally.values)) > 1 else 0.3
    return (
        weight * shared + kinship + same_heading(left, right) + 0.1 * _same_lengths(left.tally, right.tally)
    )


def _same_lengths(left: Tally, right: Tally) -> float:
    shares = [
        np.bincount(np.minimum(pc.binary_length(one.values).to_numpy(), 30), one.counts, 31)
        / max(one.filled, 1)
        for one in (left, right)
    ]
    return float(np.minimum(*shares).sum())


def _of_one_kind(left: Candidate, right: Candidate) -> Pair:
    """Initials can be compared only as initials; otherwise a name, or else the more definite reading, wins."""
    if left.content == right.content:
        return left, right
    leader = max(
        (left, right),
        key=lambda one: (one.content == "initial", one.named, one.content not in VAGUE, one.tally.filled),
    )
    return left.changed(leader.content), right.changed(leader.content)
