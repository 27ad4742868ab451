"""Which pairs to ask about: the most useful, and a stratified random sample of all weights."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.decide.design_rates import BAND_EDGES
from engine.decide.ranking import Ranking
from engine.review.questions import best_questions

RANDOM = "random"
DOUBTFUL = "doubtful"
AGAIN = "asked again"
RANDOM_SHARE = 0.5
_FIRST_ANSWERS = 100


class Draw(msgspec.Struct, frozen=True):
    """A pair that was handed out, and why."""

    id_a: str
    id_b: str
    reason: str
    stratum: str = ""  # of a random draw
    inclusion_probability: float = 1.0


class Round(msgspec.Struct, frozen=True):
    """Pairs drawn together, in random order, so that those answered so far are a fair part of them."""

    draws: tuple[Draw, ...]
    for_estimate: bool = False  # an analyst awaits one, so the random draws up to here come first
    records: str = ""  # the `records_key` of the saved tables whose ids it uses; empty in format 1


class Pick(msgspec.Struct, frozen=True):
    pair: int
    reason: str
    stratum: str = ""
    inclusion_probability: float = 1.0


def usual_random_share(size: int, labels: int) -> float:
    """A handful of random pairs measures nothing, and the first answers are worth most to the model."""
    return 0.0 if size // 2 <= len(BAND_EDGES) and labels < _FIRST_ANSWERS else RANDOM_SHARE


def pick_pairs(
    ranking: Ranking,
    available: Flags,
    size: int,
    rng: np.random.Generator,
    random_share: float = RANDOM_SHARE,
) -> list[Pick]:
    """Up to `size` of the available pairs."""
    log_odds = ranking.scores.weight + np.float32(ranking.scores.prior_log_odds)
    doubtful = best_questions(ranking, available, size - round(size * random_share))
    picks = [Pick(int(pair), DOUBTFUL) for pair in doubtful]
    rest = available.copy()
    rest[doubtful] = False
    picks += _stratified(ranking, log_odds, np.flatnonzero(rest), size - len(picks), rng)
    order = rng.permutation(len(picks))
    order[order < len(doubtful)] = np.arange(len(doubtful))  # the most useful still come first
    return [picks[at] for at in order]


def _stratified(
    ranking: Ranking, log_odds: Floats, frame: Ints, size: int, rng: np.random.Generator
) -> list[Pick]:
    size = min(size, len(frame))
    if not size:
        return []
    # Every pair must have a chance, so a sample too small for all the bands uses fewer.
    edges = BAND_EDGES if size > len(BAND_EDGES) else (0.0,) if size > 1 else ()
    stratum = np.searchsorted(edges, log_odds[frame])
    sizes = np.bincount(stratum, minlength=len(edges) + 1)
    matches = np.bincount(stratum, ranking.probability[frame], minlength=len(sizes))
    bounds = [-np.inf, *(edge - ranking.scores.prior_log_odds for edge in edges), np.inf]
    picks = []
    for at, count in enumerate(allocate(sizes, np.sqrt(matches), size)):
        name = f"weight {bounds[at]:.1f} to {bounds[at + 1]:.1f}"
        for pair in rng.choice(frame[stratum == at], count, replace=False):
            picks.append(Pick(int(pair), RANDOM, name, float(count / sizes[at])))
    return picks


def allocate(sizes: Ints, importance: Floats, total: int) -> Ints:
    """One from each stratum, and the rest in proportion to importance as far as the strata's sizes allow."""
    counts = np.minimum(sizes, 1)
    for _ in range(total - int(counts.sum())):
        counts[np.argmax(np.where(counts < sizes, (importance + 1e-9) / (counts + 0.5), -1))] += 1
    return counts


def design_weights(rounds: Sequence[Round], answered: Mapping[tuple[str, str], int]) -> dict[int, float]:
    """Each randomly drawn label's design weight (the pairs it represents), keyed by the values of `answered`.

    Each round is a sample of the whole, so the rounds are averaged, each by its number of answers. Within a
    round the answered pairs stand for the unanswered too.
    """
    weights: dict[int, float] = {}
    for one in rounds:
        random = [draw for draw in one.draws if draw.reason == RANDOM]
        for draw in random:
            if (label := answered.get((draw.id_a, draw.id_b))) is not None:
                weights[label] = len(random) / draw.inclusion_probability
    return {label: max(weight / len(weights), 1.0) for label, weight in weights.items()}
