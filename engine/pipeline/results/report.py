"""Gathering the methods report. Only what is named here reaches it: no id, field value or reviewer's name."""

import platform
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from engine.bayes.population import COUNT_TITLES
from engine.checks.registry import CHECKS
from engine.compare.comparisons import FieldLevels
from engine.decide.histogram import pruned_candidates
from engine.decide.rules import RULE_MEANINGS, RULE_TITLES, Rule
from engine.errors import PairdeskError
from engine.export.groups import SMALLEST_GROUP as SMALLEST_GROUP
from engine.export.groups import GroupRate as GroupRate
from engine.export.groups import LinkRates as LinkRates
from engine.export.groups import link_rates
from engine.export.wording import model_settings
from engine.model.fit import FieldFit
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.results.decision import Decision, compare_rules, decide
from engine.pipeline.results.summary import summarise
from engine.progress import Progress, silent
from engine.review.acceptance import band_tests
from engine.review.agreement import review_effort
from engine.store.files import save_output

Group = tuple[bool, str]  # whether it is the second file's, and a column
_LIBRARIES = ("numpy", "scipy", "pyarrow", "rapidfuzz")


def group_rates(analysis: Analysis, decision: Decision | None, group: Group) -> LinkRates:
    """The share of records linked, for each value of a column.

    With no decision nothing is linked, which still shows whether the column is allowed.
    """
    second_file, column = group
    records = analysis.b if second_file else analysis.a
    is_linked = np.zeros(len(records), bool)
    if decision is not None:
        is_linked[decision.rows(second_file)] = True
    return link_rates(records, column, is_linked, analysis.spec.fields, second_file)


def group_columns(analysis: Analysis) -> list[Group]:
    """The columns by which link rates may be given."""
    allowed = []
    for second_file, records in enumerate(
        [analysis.a] if analysis.deduplicating else [analysis.a, analysis.b]
    ):
        for column in records.columns.column_names:
            with suppress(PairdeskError):
                group_rates(analysis, None, (bool(second_file), column))
                allowed.append((bool(second_file), column))
    return allowed


def save_report(
    analysis: Analysis, path: Path, rule: Rule, groups: Sequence[Group] = (), progress: Progress = silent
) -> None:
    save_output(path, methods_report(analysis, decide(analysis, rule, progress), groups, progress))


def methods_report(
    analysis: Analysis, decision: Decision, groups: Sequence[Group] = (), progress: Progress = silent
) -> bytes:
    progress("Writing the methods report", None)
    from engine.export.figures import draw_histogram  # these load matplotlib
    from engine.export.report import render_report

    family, summary = analysis.family, summarise(analysis, decision)
    ledger = ledger_of(analysis)
    return render_report(
        {
            "summary": summary,
            "checks": CHECKS,
            "rule_title": RULE_TITLES[decision.rule.name],
            "rule_meaning": RULE_MEANINGS[decision.rule.name],
            "sources": [analysis.a.source, analysis.b.source],
            "fields": analysis.spec.fields,
            "all_pairs": analysis.pairs.all_pairs,
            "candidates": len(analysis.pairs)
            + int(pruned_candidates(analysis.pairs, analysis.scores)[1].sum()),
            "retained": len(analysis.pairs),
            "passes": _passes(analysis, decision) if family.compares_fields else [],
            "fit": analysis.fit,
            "parameters": _parameters(analysis) if family.compares_fields else [],
            "model_description": family.description(analysis.fit.model),
            "model_settings": model_settings(analysis.fit.model, family.options),
            "terms": list(analysis.scores.terms),
            "histogram": partial(draw_histogram, histogram=analysis.histogram, cutoffs=decision.cutoffs),
            "effort": review_effort(ledger, analysis.spec.cardinality),
            "bands": [test for test in band_tests(ledger) if test.decision],
            "count_titles": COUNT_TITLES,
            **_population(decision),
            "link_rates": [group_rates(analysis, decision, group) for group in dict.fromkeys(groups)],
            "smallest_group": SMALLEST_GROUP,
            "versions": {
                "Pairdesk": summary["pairdesk"],
                "Python": platform.python_version(),
                **{name: import_module(name).__version__ for name in _LIBRARIES},
            },
        }
    )


def _parameters(analysis: Analysis) -> list[tuple[FieldLevels, FieldFit, list[int]]]:
    """Each field with the levels that some candidate has, from full agreement down."""
    comparisons = analysis.comparisons
    return [
        (field, fitted, np.unique(levels)[::-1].tolist())
        for field, fitted, levels in zip(
            comparisons.fields, analysis.fit.fields, comparisons.patterns.T, strict=True
        )
    ]


def _passes(analysis: Analysis, decision: Decision) -> list[tuple[str, int, int]]:
    """Each pass, the links that it finds, and those that no other pass does."""
    pairs = decision.linkage.links.pair
    found_by = analysis.comparisons.found_by[pairs[pairs >= 0]]
    return [
        (str(one), int(np.count_nonzero(found_by >> bit & 1)), int(np.count_nonzero(found_by == 1 << bit)))
        for bit, one in enumerate(analysis.spec.passes)
    ]


def _population(decision: Decision) -> dict[str, Any]:
    from engine.export.posterior_figures import draw_overlap

    if (draws := decision.draws) is None:
        return {}
    rules = compare_rules(draws, decision)
    interval = draws.population.counts.overlap
    return {
        "rules": rules,
        "stale": draws.stale,
        "convergence": draws.population.convergence.sentence,
        "overlap": partial(draw_overlap, posterior=draws.posterior, interval=interval, rules=rules),
    }
