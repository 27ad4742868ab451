"""Posterior estimates of the overlap and the population's size, and of a linkage's quality."""

import msgspec
import numpy as np

from engine.arrays import Floats, Ints
from engine.bayes.convergence import Convergence
from engine.bayes.noise import FieldNoise
from engine.bayes.posterior import Posterior, SamplerSettings

COUNT_TITLES = {
    "overlap": "People in both files (n12)",
    "distinct_people": "People in either file",
    "dual_system": "Whole population (dual-system)",
}
ASSUMPTIONS = {
    "overlap": "Neither file lists anyone twice, the model fits, and blocking lost no match.",
    "distinct_people": "Every record is a real person; those in both files are counted once.",
    "dual_system": (
        "Both files cover the same closed population, everyone has the same chance of being in a file, "
        "and being in one does not change the chance of being in the other."
    ),
}


class Interval(msgspec.Struct, frozen=True):
    """A posterior mean with its 95% interval."""

    mean: float
    low: float
    high: float


class PopulationCounts(msgspec.Struct, frozen=True):
    overlap: Interval  # people in both files: n12
    distinct_people: Interval  # in either file
    dual_system: Interval | None  # in the population, listed or not; None if the overlap may well be 0


class Quality(msgspec.Struct, frozen=True):
    links: int
    expected_precision: float | None  # None with no links
    expected_recall: float
    expected_f: float
    false_links: Interval
    unlinked_matches: Interval


class Population(msgspec.Struct, frozen=True):
    """What a run of the sampler found, small enough to read without its draws."""

    settings: SamplerSettings
    draws: int
    convergence: Convergence
    counts: PopulationCounts
    estimates: dict[str, Quality]  # by rule, each with its default parameters
    noise: tuple[FieldNoise, ...]


def population_counts(posterior: Posterior) -> PopulationCounts:
    overlap = _interval(posterior.overlap)
    distinct = posterior.size_a + posterior.size_b - posterior.overlap.astype(np.int64)
    return PopulationCounts(
        overlap, _interval(distinct), _dual_system(posterior) if overlap.low > 0 else None
    )


def _dual_system(posterior: Posterior) -> Interval:
    """Chapman's estimate in each draw.

    The interval also carries the randomness in who was listed: Seber's variance, spread log-normally over the
    people in neither file. Without it, a certain linkage would claim a certain population.
    """
    both = posterior.overlap.astype(float)
    only_a, only_b = posterior.size_a - both, posterior.size_b - both
    unlisted = only_a * only_b / (both + 1)
    variance = (posterior.size_a + 1) * (posterior.size_b + 1) * unlisted / ((both + 1) * (both + 2))
    spread = np.sqrt(np.log1p(variance / np.maximum(unlisted, 1e-9) ** 2))
    factor = np.exp(spread * np.random.default_rng(0).standard_normal((20, len(both))))
    listed = both + only_a + only_b
    wide = _interval(listed + unlisted * factor)
    return Interval(round(float((listed + unlisted).mean()), 1), wide.low, wide.high)


def _interval(draws: Floats | Ints) -> Interval:
    low, high = np.quantile(draws, 0.025, method="lower"), np.quantile(draws, 0.975, method="higher")
    return Interval(round(float(draws.mean()), 1), round(float(low)), round(float(high)))


def expected_quality(posterior: Posterior, chosen: Ints, links: int, beta: float = 1.0) -> Quality:
    """The posterior expected precision, recall and F-score of a linkage.

    Of `links` links: the labelled matches, the `chosen` entries of `pair`, and any that no draw holds.
    """
    right, overlap = posterior.true_links(chosen), posterior.overlap
    f = (1 + beta**2) * right / np.maximum(beta**2 * overlap + links, 1e-9)
    return Quality(
        links=links,
        expected_precision=round(float(right.mean() / links), 6) if links else None,
        expected_recall=round(float((right / np.maximum(overlap, 1)).mean()), 6),
        expected_f=round(float(f.mean()), 6),
        false_links=_interval(links - right),
        unlinked_matches=_interval(overlap - right),
    )
