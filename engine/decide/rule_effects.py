"""What each of an analyst's rules decides, and where it goes against the model or a label."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Ints, among
from engine.compare.labels import Labels
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import Ranking
from engine.plural import counted
from engine.spec.rules import PairRule

_NOTABLE = 0.01  # of the links; a rule that overrides the model less often moves no published rate much


@dataclass(frozen=True, eq=False)
class RuleEffect:
    rule: PairRule
    decides: int  # pairs that it links; holds, that would be links; or bars, that would be links or asked
    against_model: tuple[Ints, Ints]  # rows of the pairs that the model decides the other way
    against_labels: tuple[Ints, Ints]  # the labels stand
    left_to_model: int = 0  # pairs that it would link, but that compete or that another rule bars
    rows_left_out: int = 0  # by a filter


def rule_effects(ranking: Ranking, cutoffs: Cutoffs) -> list[RuleEffect]:
    if (ruled := ranking.ruled) is None:
        return []
    pairs, labels, weight = ranking.pairs, ranking.labels, ranking.scores.weight
    unlabelled = labels.open_pairs(pairs, ranking.cardinality)
    matches, nonmatches = labels.where(labels.is_match), labels.where(~labels.is_match)
    a, b, demanded_by = ruled.book.demanded

    def is_among(some: Labels) -> Flags:
        return among(a * pairs.size_b + b, some.a.astype(np.int64) * pairs.size_b + some.b)

    def linking(at: int, rule: PairRule) -> RuleEffect:
        links, own = ruled.links.where(ruled.linked_by == at), demanded_by == at
        rejected = links.where(~(ranking.look_up(links.a, links.b)[1] >= cutoffs.lower))
        refuted, spare = own & is_among(nonmatches), int((own & ~is_among(labels)).sum()) - len(links)
        return RuleEffect(rule, len(links), (rejected.a, rejected.b), (a[refuted], b[refuted]), spare)

    def barring(at: int, rule: PairRule) -> RuleEffect:
        own = np.flatnonzero((ruled.barred_by == at) & unlabelled & (weight >= np.float32(cutoffs.lower)))
        linked = own[weight[own] > np.float32(cutoffs.upper)]
        refuted = matches.where(ruled.book.barring(matches.a, matches.b) == at)
        rows = ruled.book.left_out(at) if rule.kind == "only" else 0
        return RuleEffect(rule, len(own), (pairs.a[linked], pairs.b[linked]), (refuted.a, refuted.b), 0, rows)

    def holding(at: int, rule: PairRule) -> RuleEffect:
        own = np.flatnonzero((ruled.held_by == at) & ranking.assigned & (weight > np.float32(cutoffs.upper)))
        asked = ruled.asked[ruled.book.holding(*np.divmod(ruled.asked, pairs.size_b)) == at]
        held = np.union1d(pairs.a[own].astype(np.int64) * pairs.size_b + pairs.b[own], asked)
        return RuleEffect(rule, len(held), (pairs.a[own], pairs.b[own]), (own[:0], own[:0]))

    effects = {"always": linking, "review": holding}
    return [effects.get(rule.kind, barring)(at, rule) for at, rule in enumerate(ruled.book.rules)]


def rule_warnings(ranking: Ranking, cutoffs: Cutoffs) -> tuple[str, ...]:
    """The error rates take the rules to be right, so say where the model would have it otherwise."""
    links = ranking.tally(cutoffs).links if ranking.ruled else 0
    return tuple(
        f"Rule {at} {'links' if one.rule.kind == 'always' else 'forbids'} {counted(against, 'pair')} "
        f"that the model {'does not find likely' if one.rule.kind == 'always' else 'would link'}. The "
        "expected error rates take the rule to be right."
        for at, one in enumerate(rule_effects(ranking, cutoffs), 1)
        if one.rule.kind in ("always", "never") and (against := len(one.against_model[0])) > _NOTABLE * links
    )
