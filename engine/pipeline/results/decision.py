"""Applying a decision rule to a project, which gives its links and undecided pairs."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.bayes.population import Quality
from engine.bayes.posterior import Posterior, SamplerSettings
from engine.compare.labels import NO_LABELS
from engine.decide.cutoffs import check_cutoffs, cutoffs_for_rates
from engine.decide.entities import Clusters
from engine.decide.f_score import f_score_linkage
from engine.decide.linkage import Cutoffs, Linkage, decided_pairs
from engine.decide.rules import BAYES_RULES, RULE_TITLES, Rule
from engine.pipeline.clerical.sampling import never_compared, request_review
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import linkage_at
from engine.pipeline.results.population import (
    Draws,
    current_draws,
    estimate_links,
    linkage_quality,
    run_sampler,
)
from engine.progress import Progress, silent

REJECTED = "rejected by the loss rule"  # why a pair is in the clerks' queue


@dataclass(frozen=True, eq=False)
class Decision:
    """The outcome of a decision rule: links, undecided pairs and, when deduplicating, clusters."""

    rule: Rule
    linkage: Linkage
    cutoffs: Cutoffs | None  # those applied, under that rule
    clusters: Clusters | None  # when deduplicating
    draws: Draws | None  # the project's, used or not
    from_draws: bool  # else from the fit's pair probabilities
    expected_in_review: float  # matches that answers to the undecided pairs would link
    never_compared: float  # matches lost in blocking

    @property
    def expected_matches(self) -> float:
        """All matches, whether or not they were compared."""
        return self.linkage.expected_matches + self.never_compared

    @property
    def expected_unlinked(self) -> float:
        """Matches that are not links, whether they are undecided or not."""
        return max(self.expected_matches - float(self.linkage.links.probability.sum()), self.never_compared)

    @property
    def expected_missed(self) -> float:
        """Matches that will not be links even after review."""
        return max(self.expected_unlinked - self.expected_in_review, self.never_compared)

    @property
    def rejected(self) -> Ints:
        """The retained pairs that Sadinle's reject option leaves to the clerks."""
        pairs = self.linkage.undecided.pair
        return pairs if self.rule.name == "sadinle" and self.rule.reject_loss is not None else pairs[:0]

    def rows(self, second_file: bool, undecided: bool = False) -> Ints:
        """One file's records in the links, or in the undecided pairs; repeated where they are in several."""
        pairs = self.linkage.undecided if undecided else self.linkage.links
        if self.clusters is None:
            return pairs.b if second_file else pairs.a
        if undecided:
            return np.concatenate([pairs.a, pairs.b])
        return np.flatnonzero(np.bincount(self.clusters.entity)[self.clusters.entity] > 1)


def decide(analysis: Analysis, rule: Rule, progress: Progress = silent) -> Decision:
    """Apply a rule, first running the sampler if the rule needs draws and has no fresh ones."""
    draws = current_draws(analysis)
    if rule.needs_draws and (draws is None or draws.stale):
        draws = run_sampler(analysis, draws.posterior.settings if draws else SamplerSettings(), progress)
    return decide_with(analysis, rule, draws, progress)


def decide_with(analysis: Analysis, rule: Rule, draws: Draws | None, progress: Progress = silent) -> Decision:
    """Apply a rule without changing the project. One that needs draws must be given fresh ones."""
    progress("Choosing the links", None)
    cutoffs, from_draws = None, False
    if rule.name == "cutoffs":
        cutoffs = _cutoffs(analysis, rule)
        linkage = linkage_at(analysis, cutoffs)
    elif draws is not None and not draws.stale:
        linkage, from_draws = _from_draws(analysis, draws.posterior, rule, progress), True
    elif rule.needs_draws:
        raise ValueError(f"The rule {rule.name} was given no fresh draws.")
    else:
        linkage = f_score_linkage(analysis.ranking, rule.beta)
    clusters = analysis.clusters(linkage) if analysis.deduplicating else None
    in_review = (
        analysis.ranking.probability[analysis.ranking.undecided(cutoffs)]
        if cutoffs
        else linkage.undecided.probability
    )
    return Decision(
        rule, linkage, cutoffs, clusters, draws, from_draws, float(in_review.sum()), never_compared(analysis)
    )


def compare_rules(draws: Draws, decision: Decision | None) -> dict[str, Quality]:
    """The posterior expected quality of each Bayes rule at its defaults and of the decision, by title."""
    qualities = {RULE_TITLES[name]: draws.population.estimates[name] for name in BAYES_RULES}
    if decision is not None and not draws.stale and decision.rule not in map(Rule, BAYES_RULES):
        title = f"{RULE_TITLES[decision.rule.name]}, as set"
        qualities[title] = linkage_quality(draws.posterior, decision.linkage)
    return qualities


def queue_rejected(analysis: Analysis, decision: Decision) -> int:
    """Send the rejected pairs to the clerks; give how many are new to them."""
    return len(request_review(analysis, decision.rejected, REJECTED)) if len(decision.rejected) else 0


def _cutoffs(analysis: Analysis, rule: Rule) -> Cutoffs:
    """The cutoffs that the rule asks for.

    A cutoff that the rule leaves alone is the project's, unless the other one passes it.
    """
    upper = analysis.cutoffs.upper if rule.upper is None else rule.upper
    lower = min(analysis.cutoffs.lower, upper) if rule.lower is None else rule.lower
    given = Cutoffs(lower, max(lower, upper) if rule.upper is None else upper)
    check_cutoffs(given)
    return cutoffs_for_rates(analysis.ranking, rule.false_match_rate, rule.missed_match_rate, given)


def _from_draws(analysis: Analysis, posterior: Posterior, rule: Rule, progress: Progress) -> Linkage:
    links, undecided = estimate_links(analysis, posterior, rule, progress)
    probability = np.zeros(len(analysis.pairs))
    probability[posterior.pair] = posterior.probability
    pairs, scores, ranking = analysis.pairs, analysis.scores, analysis.ranking
    if ranking.ruled is not None:  # the sampler knows labels, but not rules
        links, undecided = (some[ranking.is_open[some]] for some in (links, undecided))
        is_held = ranking.ruled.held[links]
        links, undecided = links[~is_held], np.append(undecided, links[is_held])
    return Linkage(
        rule.name,
        decided_pairs(pairs, scores, links, probability, analysis.labels, ranking.ruled),
        decided_pairs(pairs, scores, undecided, probability, NO_LABELS),
        float(posterior.overlap.mean()),
    )
