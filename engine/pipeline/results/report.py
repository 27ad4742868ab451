"""Gathering the methods report. Only what is named here reaches it: no id, field value or reviewer's name."""

import platform
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Flags
from engine.bayes.population import COUNT_TITLES
from engine.checks.registry import CHECKS
from engine.decide.histogram import pruned_candidates
from engine.decide.rules import RULE_MEANINGS, RULE_TITLES, Rule
from engine.errors import PairdeskError
from engine.export.groups import SMALLEST_GROUP as SMALLEST_GROUP
from engine.export.groups import GroupRate as GroupRate
from engine.export.groups import LinkRates as LinkRates
from engine.export.groups import link_rates
from engine.export.levels import level_support
from engine.export.missingness import (
    Missingness,
    blank_fields,
    empty_cells,
    missingness,
    rates_by_completeness,
)
from engine.export.wording import model_settings
from engine.model.calibration.boosting import LEARNED_TERM
from engine.model.fit import field_weight_sum, term_title
from engine.pipeline.clerical.sampling import outstanding_draws
from engine.pipeline.project.analysis import Analysis, ledger_of
from engine.pipeline.results.decision import Decision, compare_rules, decide
from engine.pipeline.results.summary import summarise
from engine.progress import Progress, silent
from engine.records.table import RecordTable
from engine.review.acceptance import band_tests
from engine.review.agreement import review_effort
from engine.review.sampling import DOUBTFUL, RANDOM
from engine.store.files import save_output
from engine.store.samples import load_rounds

Group = tuple[bool, str]  # whether it is the second file's, and a column
_LIBRARIES = ("numpy", "scipy", "pyarrow", "rapidfuzz")
_FIELDS_TERM = "The sum over the fields of log(m / u) at the pair's level, as listed under Parameters."
_REASONS = {RANDOM: "Drawn at random", DOUBTFUL: "Chosen as the most doubtful"}


@dataclass(frozen=True)
class ReportCover:
    """What the analyst says of a report. No clock or login fills it in, so an export can be repeated."""

    title: str = ""
    author: str = ""
    date: str = ""
    purpose: str = ""


NO_COVER = ReportCover()


def group_rates(analysis: Analysis, decision: Decision | None, group: Group) -> LinkRates:
    """The share of records linked, for each value of a column.

    With no decision nothing is linked, which still shows whether the column is allowed.
    """
    second_file, column = group
    records = analysis.b if second_file else analysis.a
    is_linked = _is_linked(analysis, decision, second_file)
    return link_rates(records, column, is_linked, analysis.spec.fields, second_file)


def group_columns(analysis: Analysis) -> list[Group]:
    """The columns by which link rates may be given."""
    allowed = []
    for second_file, records in enumerate(_files(analysis)):
        for column in records.columns.column_names:
            with suppress(PairdeskError):
                group_rates(analysis, None, (bool(second_file), column))
                allowed.append((bool(second_file), column))
    return allowed


def save_report(
    analysis: Analysis,
    path: Path,
    rule: Rule,
    groups: Sequence[Group] = (),
    cover: ReportCover = NO_COVER,
    progress: Progress = silent,
) -> None:
    save_output(
        path,
        methods_report(analysis, decide(analysis, rule, progress), groups, cover, progress),
        analysis.project.folder,
    )


def methods_report(
    analysis: Analysis,
    decision: Decision,
    groups: Sequence[Group] = (),
    cover: ReportCover = NO_COVER,
    progress: Progress = silent,
) -> bytes:
    progress("Writing the methods report", None)
    from engine.export.figures import draw_histogram  # these load matplotlib
    from engine.export.report import render_report

    family, fit, summary = analysis.family, analysis.fit, summarise(analysis, decision)
    ledger, compared = ledger_of(analysis), family.compares_fields
    missing, by_completeness = _blanks(analysis, decision)
    chosen_rates = [group_rates(analysis, decision, group) for group in dict.fromkeys(groups)]
    has_trees = LEARNED_TERM.name in analysis.scores.terms
    libraries = (*_LIBRARIES, "lightgbm") if has_trees else _LIBRARIES
    return render_report(
        {
            "cover": cover,
            "summary": summary,
            "checks": CHECKS,
            "rule_title": RULE_TITLES[decision.rule.name],
            "rule_meaning": RULE_MEANINGS[decision.rule.name],
            "sources": [analysis.a.source, analysis.b.source],
            "fields": analysis.spec.fields,
            "missing": missing,
            "all_pairs": analysis.pairs.all_pairs,
            "candidates": len(analysis.pairs)
            + int(pruned_candidates(analysis.pairs, analysis.scores)[1].sum()),
            "retained": len(analysis.pairs),
            **(_passes(analysis, decision) if compared else {"passes": []}),
            "fit": fit,
            "levels": level_support(analysis.ranking, fit, decision.linkage.links) if compared else {},
            "model_description": family.description(fit.model),
            "model_parts": list(family.method(fit, analysis.comparisons)) if compared else [],
            "model_settings": model_settings(fit.model, family.options),
            "has_trees": has_trees,
            "terms": _terms(analysis, decision),
            "histogram": partial(draw_histogram, histogram=analysis.histogram, cutoffs=decision.cutoffs),
            "effort": review_effort(ledger, analysis.spec.cardinality),
            "handed_out": _handed_out(analysis),
            "bands": [test for test in band_tests(ledger) if test.decision],
            "count_titles": COUNT_TITLES,
            "centred": family.weighs_against_all_pairs,
            **_population(decision),
            "link_rates": chosen_rates + by_completeness,
            "groups_chosen": bool(groups),
            "smallest_group": SMALLEST_GROUP,
            "versions": {
                "Pairdesk": summary["pairdesk"],
                "Python": platform.python_version(),
                **{name: import_module(name).__version__ for name in libraries},
            },
        }
    )


def _is_linked(analysis: Analysis, decision: Decision | None, second_file: bool) -> Flags:
    is_linked = np.zeros(len(analysis.b if second_file else analysis.a), bool)
    if decision is not None:
        is_linked[decision.rows(second_file)] = True
    return is_linked


def _files(analysis: Analysis) -> list[RecordTable]:
    return [analysis.a] if analysis.deduplicating else [analysis.a, analysis.b]


def _blanks(
    analysis: Analysis, decision: Decision
) -> tuple[dict[str, list[Missingness | None]], list[LinkRates]]:
    """Each field's missingness in each file, and each file's link rates by its records' blanks.

    Imported scores have no fields, so the files' own columns stand in.
    """
    of_files, rates = [], []
    for second, records in enumerate(_files(analysis)):
        compared, is_linked = analysis.family.compares_fields, _is_linked(analysis, decision, bool(second))
        blanks = blank_fields(analysis.comparisons, bool(second)) if compared else empty_cells(records)
        of_files.append({name: missingness(is_blank, is_linked) for name, is_blank in blanks.items()})
        rates.append(rates_by_completeness(records.name, blanks, is_linked))
    return {name: [file.get(name) for file in of_files] for one in of_files for name in one}, rates


def _terms(analysis: Analysis, decision: Decision) -> list[tuple[str, str, float | None]]:
    """Each part of the weight: its name, its meaning, and its mean among the links that have a weight."""
    scores, pairs = analysis.scores, decision.linkage.links.pair
    pairs = pairs[pairs >= 0]
    parts = [(name, analysis.family.term(name).meaning, term[pairs]) for name, term in scores.terms.items()]
    if analysis.family.compares_fields:
        of_fields = field_weight_sum(analysis.fit.fields, analysis.comparisons.patterns)
        parts.insert(0, ("fields", _FIELDS_TERM, of_fields[analysis.comparisons.pattern[pairs]]))
    return [
        (term_title(name), meaning, float(values.mean(dtype=np.float64)) if len(pairs) else None)
        for name, meaning, values in parts
    ]


def _handed_out(analysis: Analysis) -> list[tuple[str, int, int]]:
    """The pairs that were drawn for the clerks, by why they were, and how many still await a verdict."""
    drawn = Counter(draw.reason for one in load_rounds(analysis.project) for draw in one.draws)
    waiting = Counter(draw.reason for draw in outstanding_draws(analysis))
    return [(_REASONS.get(why, why.capitalize()), drawn[why], waiting[why]) for why in sorted(drawn)]


def _passes(analysis: Analysis, decision: Decision) -> dict[str, Any]:
    """Each pass, the links that it finds, and those that no other pass does; and the links that none does."""
    pairs = decision.linkage.links.pair
    found_by = analysis.comparisons.found_by[pairs[pairs >= 0]]
    passes = [
        (str(one), int(np.count_nonzero(found_by >> bit & 1)), int(np.count_nonzero(found_by == 1 << bit)))
        for bit, one in enumerate(analysis.spec.passes)
    ]
    return {"passes": passes, "found_otherwise": len(pairs) - int(np.count_nonzero(found_by))}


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
