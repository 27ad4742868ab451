"""An export's figures: the content of summary.json, which the methods report also draws on."""

from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np

from engine.arrays import distinct
from engine.bayes.population import ASSUMPTIONS
from engine.decide.rule_effects import rule_effects
from engine.pipeline.clerical.sample_rates import Estimate, sample_estimates
from engine.pipeline.clerical.sampling import lost_in_blocking
from engine.pipeline.linking.saved_model import model_origin
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.backlog import backlog
from engine.pipeline.results.by_source import tallies_by_source
from engine.pipeline.results.decision import Decision
from engine.pipeline.results.known_nonmatches import known_false_of
from engine.pipeline.results.population import explain_noise, linkage_quality
from engine.records.sources import source_codes
from engine.spec.rules import rule_name

SUMMARY_FORMAT = 1
Figures = dict[str, Any]


def summarise(analysis: Analysis, decision: Decision) -> Figures:
    """The figures of summary.json.

    Holds no time, path, id or field value, so the same project always gives the same summary.
    """
    linkage, loss, clusters = decision.linkage, lost_in_blocking(analysis), decision.clusters
    files = [analysis.a] if analysis.deduplicating else [analysis.a, analysis.b]
    return {
        "format": SUMMARY_FORMAT,
        "pairdesk": version("pairdesk"),
        "rule": decision.rule.name,
        "parameters": decision.rule.parameters,
        "probabilities": "posterior draws" if decision.from_draws else "pair probabilities",
        "cutoffs": msgspec.to_builtins(decision.cutoffs),
        "links": len(linkage.links),
        "links_by_label": int(linkage.links.by_label.sum()),
        "undecided": len(linkage.undecided),
        "entities": None if clusters is None else len(distinct(clusters.entity)),
        "contradicted_labels": None if clusters is None else len(clusters.contradictions),
        "expected_matches": round(linkage.expected_matches, 3),
        "expected_false_matches": round(linkage.expected_false_matches, 3),
        "expected_false_match_rate": round(linkage.expected_false_match_rate, 6),
        "expected_missed_matches": round(decision.expected_missed, 3),
        "expected_missed_match_rate": _share(decision.expected_missed, decision.expected_matches),
        "expected_unlinked_matches": round(decision.expected_unlinked, 3),
        "expected_unlinked_match_rate": _share(decision.expected_unlinked, decision.expected_matches),
        "expected_rates_caveat": analysis.doubt or None,
        "checks": analysis.checks.outcomes,
        "known_nonmatches": _known_nonmatches(analysis, decision),
        "random_sample": _random_sample(analysis, decision),
        "lost_in_blocking": {
            "matches": None if loss.lost is None else round(loss.lost, 1),
            "assumption": loss.assumption,
        },
        "population": _population(analysis, decision),
        "files": [
            {
                "name": table.name,
                "sha256": table.fingerprint,
                "records": len(table),
                "unlinked": len(table) - int(np.count_nonzero(np.bincount(decision.rows(second == 1)))),
            }
            for second, table in enumerate(files)
        ],
        **_register(analysis, decision),
        "cardinality": "deduplication" if analysis.deduplicating else analysis.spec.cardinality,
        "model": analysis.family.model_title(analysis.fit.model),
        "lambda": analysis.fit.label_weight,
        "labels": len(analysis.labels),
        "review": backlog(analysis, decision.cutoffs).counts,
        "seed": analysis.spec.seed,
        "warnings": list(analysis.warnings),
    }


def _register(analysis: Analysis, decision: Decision) -> Figures:
    """A filter's values are left out, since they may be the files' own."""
    effects = rule_effects(analysis.ranking, decision.cutoffs or analysis.cutoffs)
    sizes = np.bincount(source_codes(analysis.a)).tolist()
    return {
        "sources": [
            {
                "name": one.name,
                "file": one.file,
                "sha256": one.fingerprint,
                "duplicates": one.duplicates,
                "records": size,
            }
            for one, size in zip(analysis.a.stacked, sizes, strict=False)
        ],
        "source_pairs": msgspec.to_builtins(tallies_by_source(analysis, decision.linkage)),
        "deliveries": [
            {
                "file": one.file,
                "sha256": one.fingerprint,
                "source": one.source,
                "new": one.new,
                "corrected": one.corrected,
            }
            for one in analysis.state.deliveries
        ],
        "saved_model": model_origin(analysis) or None,
        "rules": [
            {
                "name": rule_name(at),
                "rule": one.rule.in_words("a chosen value"),
                "decides": one.decides,
                "against_model": len(one.against_model[0]),
                "against_labels": len(one.against_labels[0]),
            }
            for at, one in enumerate(effects)
        ],
    }


def _share(part: float, whole: float) -> float:
    return round(min(part / whole, 1.0), 6) if whole else 0.0


def _known_nonmatches(analysis: Analysis, decision: Decision) -> Figures | None:
    if (found := known_false_of(analysis, decision)) is None:
        return None
    return {
        "false_matches": round(found.count, 1),
        "false_match_rate": round(found.rate, 6),
        "above_cutoff": len(found.decoys),
    }


def _random_sample(analysis: Analysis, decision: Decision) -> Figures | None:
    """The design-based error estimates, if any pairs or records were drawn at random.

    Design-based estimates belong to a pair of cutoffs; under another rule, to the project's.
    """
    cutoffs = decision.cutoffs or analysis.cutoffs
    estimates = sample_estimates(analysis, cutoffs)
    if not estimates.pairs.drawn and not estimates.records.drawn:
        return None
    errors = {
        "false_matches": estimates.false_matches,
        "missed_matches": estimates.missed_matches,
        "unlinked_matches": estimates.unlinked_matches,
    }
    return {
        "labels": estimates.random_labels,
        "cutoffs": msgspec.to_builtins(cutoffs),
        **{name: None if isinstance(found, str) else _errors(found) for name, found in errors.items()},
        "withheld": {name: reason for name, reason in errors.items() if isinstance(reason, str)},
        "missed_from": "records" if estimates.from_records else "pairs",
        "pairs": msgspec.to_builtins(estimates.pairs),
        "records": msgspec.to_builtins(estimates.records),
        "disagreements": list(estimates.disagreements),
    }


def _errors(estimate: Estimate) -> Figures:
    counts = {"estimate": estimate.count, "low": estimate.low, "high": estimate.high}
    return {
        "count": {name: round(count, 1) for name, count in counts.items()},
        "rate": {name: round(estimate.rate(count), 6) for name, count in counts.items()},
        "sampled": estimate.sampled,
        "errors_seen": estimate.errors_seen,
    }


def _population(analysis: Analysis, decision: Decision) -> Figures | None:
    draws = decision.draws
    if draws is None:
        return None
    figures = msgspec.to_builtins(draws.population)
    exported = None if draws.stale else linkage_quality(draws.posterior, decision.linkage)
    return {
        "stale": bool(draws.stale),
        **figures.pop("counts"),
        "assumptions": ASSUMPTIONS,
        "exported": msgspec.to_builtins(exported),
        **figures,
        "noise_meaning": explain_noise(analysis, draws.population.noise),
    }
