"""What a rule would export, worked out without running the sampler or changing the project."""

from dataclasses import dataclass

from engine.bayes.population import Quality
from engine.decide.rules import Rule
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.results.decision import Decision, compare_rules, decide_with
from engine.pipeline.results.population import Draws, current_draws, why_not_bayesian
from engine.pipeline.results.summary import Figures, summarise


@dataclass(frozen=True, eq=False)
class Findings:
    analysis: Analysis
    draws: Draws | None
    decision: Decision | None  # None where the rule needs draws and has no fresh ones
    summary: Figures | None  # the decision's
    rules: dict[str, Quality]  # by title; empty without draws

    @property
    def not_bayesian(self) -> str:
        return why_not_bayesian(self.analysis)

    @property
    def obstacle(self) -> str:
        """Why there is no decision."""
        if self.draws is not None:
            return f"This rule needs new posterior draws, since {self.draws.stale}."
        return self.not_bayesian or "This rule needs posterior draws, and there are none yet."


def findings(analysis: Analysis, rule: Rule) -> Findings:
    draws = current_draws(analysis)
    waiting = rule.needs_draws and (draws is None or bool(draws.stale))
    decision = None if waiting else decide_with(analysis, rule, draws)
    summary = None if decision is None else summarise(analysis, decision)
    return Findings(analysis, draws, decision, summary, compare_rules(draws, decision) if draws else {})
