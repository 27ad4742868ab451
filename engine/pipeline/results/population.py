"""Running the sampler on a project, and what its draws say about the population."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.bayes.convergence import FEWEST_EFFECTIVE_DRAWS as FEWEST_EFFECTIVE_DRAWS
from engine.bayes.convergence import R_HAT_LIMIT as R_HAT_LIMIT
from engine.bayes.convergence import convergence
from engine.bayes.graph import candidate_graph
from engine.bayes.noise import FieldNoise as FieldNoise
from engine.bayes.noise import noise_of_labels, noise_of_pairs, noise_of_truth, noise_sentence
from engine.bayes.population import ASSUMPTIONS as ASSUMPTIONS
from engine.bayes.population import COUNT_TITLES as COUNT_TITLES
from engine.bayes.population import Population as Population
from engine.bayes.population import (
    Quality,
    expected_quality,
    population_counts,
)
from engine.bayes.posterior import Posterior, SamplerSettings
from engine.decide.bayes_rules import estimate, without_ties
from engine.decide.linkage import Linkage
from engine.decide.rules import BAYES_RULES, Rule
from engine.decide.truth import TruePairs
from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress, silent
from engine.store.files import content_name
from engine.store.posterior import Origin, load_posterior, save_posterior


@dataclass(frozen=True, eq=False)
class Draws:
    """The project's posterior draws of the matching, with their summary."""

    posterior: Posterior
    population: Population
    stale: str  # what has changed since they were made; empty if nothing has


def why_not_bayesian(analysis: Analysis) -> str:
    """The reason why the sampler does not apply to this project; empty if it does."""
    methods = "The Bayesian rules and population estimates"
    if analysis.deduplicating:
        return (
            f"{methods} need two files that each list a person at most once. This project finds duplicates "
            "within one file, where a person may have any number of records; count its people instead."
        )
    if analysis.spec.cardinality != "one-to-one":
        return (
            f"{methods} need a one-to-one linkage, in which each link is one person. This one is "
            f"{analysis.spec.cardinality}. Remove each file's duplicates, then link them one-to-one."
        )
    if not analysis.family.compares_fields:
        return f"{methods} model how fields agree, and this project has scores from another tool instead."
    return ""


def current_draws(analysis: Analysis) -> Draws | None:
    """The saved draws, stale or not; None if there are none, or if they no longer apply at all."""
    loaded = None if why_not_bayesian(analysis) else load_posterior(analysis.project)
    if loaded is None:
        return None
    saved, posterior = loaded
    then, now = saved.origin, _origin(analysis, posterior.settings)
    changes = (
        (then.run != now.run, "the files were linked again"),
        (then.labels != now.labels, "the labels have changed"),
        (then.fit != now.fit, "the model was refitted"),
    )
    return Draws(posterior, saved.population, next((change for moved, change in changes if moved), ""))


def run_sampler(analysis: Analysis, settings: SamplerSettings, progress: Progress = silent) -> Draws:
    """Draw from the posterior, and save the draws in place of any earlier ones."""
    if reason := why_not_bayesian(analysis):
        raise PairdeskError(reason)
    progress("Preparing the sampler", None)
    from engine.bayes.centring import centred_on
    from engine.bayes.gibbs import sample_posterior  # loads numba

    if settings.seed is None:
        settings = msgspec.structs.replace(settings, seed=analysis.spec.seed)
    graph = candidate_graph(analysis.comparisons, analysis.labels, blanks=settings.model_terms)
    if settings.model_terms and analysis.family.weighs_against_all_pairs:
        graph = centred_on(graph, analysis.scores, settings)
    posterior = sample_posterior(graph, settings, progress)
    estimates = {}
    for name in BAYES_RULES:
        links, _ = estimate_links(analysis, posterior, Rule(name), progress)
        chosen = np.searchsorted(posterior.pair, links)
        estimates[str(name)] = expected_quality(posterior, chosen, len(links) + posterior.fixed)
    population = Population(
        settings,
        len(posterior.overlap),
        convergence(posterior),
        population_counts(posterior),
        estimates,
        _posterior_noise(analysis, posterior),
    )
    progress("Saving the draws", None)
    save_posterior(analysis.project, posterior, _origin(analysis, settings), population)
    return Draws(posterior, population, "")


def estimate_links(
    analysis: Analysis, posterior: Posterior, rule: Rule, progress: Progress = silent
) -> tuple[Ints, Ints]:
    """The retained pairs that a Bayes rule links, and those that it leaves undecided."""
    links, rejected = (posterior.pair[some] for some in estimate(posterior, rule, progress))
    if rule.name == "count":  # it promises a number of links, so it must choose among tied rivals
        return links, rejected
    links, tied = without_ties(analysis.ranking, links)
    return links, np.union1d(rejected, tied)


def linkage_quality(posterior: Posterior, linkage: Linkage) -> Quality:
    """The posterior expected precision, recall and F-score of any rule's links."""
    chosen = np.flatnonzero(np.isin(posterior.pair, linkage.links.pair))
    return expected_quality(posterior, chosen, len(linkage.links))


def noise_from_labels(analysis: Analysis) -> tuple[FieldNoise, ...]:
    """Each field's homonymy and variation rates from the labelled matches, given how they were chosen."""
    labels = analysis.labels
    matches = labels.is_match & (labels.pair >= 0)
    if not matches.any() or not analysis.family.compares_fields:
        return ()
    others, unrepresented = analysis.sample.matches_represented()
    expected = analysis.ranking.expected_matches
    return noise_of_labels(
        analysis.comparisons, labels.pair[matches], others[matches], unrepresented, expected
    )


def noise_from_truth(analysis: Analysis, path: Path, progress: Progress = silent) -> tuple[FieldNoise, ...]:
    from engine.pipeline.results.evaluate import read_truth
    from engine.records.clean.standardise import standardise

    truth = read_truth(analysis, path)
    if not isinstance(truth, TruePairs):
        raise PairdeskError(why_not_bayesian(analysis))
    records = standardise(analysis.a, analysis.b, analysis.spec.fields, progress)
    return noise_of_truth(records, *np.divmod(truth.keys, truth.size_b))


def explain_noise(analysis: Analysis, rates: tuple[FieldNoise, ...]) -> str:
    return noise_sentence(rates, max(len(analysis.a), len(analysis.b)))


def _posterior_noise(analysis: Analysis, posterior: Posterior) -> tuple[FieldNoise, ...]:
    labelled = analysis.labels.pair[analysis.labels.is_match & (analysis.labels.pair >= 0)]
    pair = np.concatenate([posterior.pair, labelled])
    share = np.concatenate([posterior.probability, np.ones(len(labelled))])
    return noise_of_pairs(analysis.comparisons, pair, share, float(posterior.overlap.mean()))


def _origin(analysis: Analysis, settings: SamplerSettings) -> Origin:
    labels = analysis.labels
    verdicts = np.array([labels.a, labels.b, labels.is_match], "<i8").tobytes()
    fit = analysis.state.fit if settings.model_terms else None
    return Origin(analysis.state.run, fit, content_name(verdicts))
