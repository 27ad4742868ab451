"""The outcome of a decision rule: its links and its undecided pairs."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.pair_list import PairList
from engine.spec.rules import NO_RULE

if TYPE_CHECKING:  # it needs scipy, which a clerk's window does without
    from engine.compare.rule_book import RuledPairs
    from engine.model.fit import Scores


class Cutoffs(msgspec.Struct, frozen=True):
    """Above `upper` a pair is a link, below `lower` it is not, and between them it is for a clerk."""

    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class DecidedPairs:
    """Pairs with their weights and probabilities, sorted by (a, b)."""

    a: Ints
    b: Ints
    pair: Ints  # index among the retained pairs; -1 for a labelled match that blocking missed
    weight: Floats  # NaN where `pair` is -1
    probability: Floats  # 1 for a labelled match
    by_label: Flags
    rule: Ints | None = None  # the place of the analyst's rule that links each, or NO_RULE

    def __len__(self) -> int:
        return len(self.a)

    def first(self, count: int) -> "DecidedPairs":
        return replace(self, **{name: own[:count] for name, own in vars(self).items() if own is not None})


@dataclass(frozen=True, eq=False)
class Linkage:
    """The links and undecided pairs of one rule."""

    rule: str
    links: DecidedPairs
    undecided: DecidedPairs
    expected_matches: float  # among all candidates, linked or not

    @property
    def expected_false_matches(self) -> float:
        return float((1 - self.links.probability).sum())

    @property
    def expected_false_match_rate(self) -> float:
        return self.expected_false_matches / max(len(self.links), 1)


def decided_pairs(
    pairs: PairList,
    scores: "Scores",
    chosen: Ints,
    probability: Floats,
    labelled: Labels,
    ruled: "RuledPairs | None" = None,
) -> DecidedPairs:
    """The `chosen` pairs with their entries of `probability` (N,), and the links of labels and rules."""
    matches, by_rule = labelled.where(labelled.is_match), ruled.links if ruled else NO_LABELS
    # Sorted, so that the rest runs through memory in order.
    chosen = np.sort(chosen[~np.isin(chosen, np.append(matches.pair, by_rule.pair))])
    a = np.concatenate([pairs.a[chosen], by_rule.a, matches.a])
    b = np.concatenate([pairs.b[chosen], by_rule.b, matches.b])
    order = np.argsort(a.astype(np.int64) * pairs.size_b + b, kind="stable")
    a, b, pair = a[order], b[order], np.concatenate([chosen, by_rule.pair, matches.pair])[order]
    weight = np.full(len(pair), np.nan)
    weight[pair >= 0] = scores.weight[pair[pair >= 0]]
    certain = np.concatenate([probability[chosen], np.ones(len(by_rule) + len(matches))])[order]
    rule = (
        np.pad(ruled.linked_by, (len(chosen), len(matches)), constant_values=NO_RULE)[order]
        if ruled
        else None
    )
    by_label = order >= len(chosen) + len(by_rule)
    return DecidedPairs(a, b, pair, weight, certain, by_label, rule)
