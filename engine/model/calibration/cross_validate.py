"""Choosing λ by how well each value predicts labels that it has not seen."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from engine.arrays import Flags, Floats, Ints
from engine.model.calibration.evidence import SLIPS
from engine.model.fit import HeldOutLoss
from engine.progress import Progress

FEWEST_LABELS = 10
_MOST_LABELS = 2_000  # more would take longer and choose the same

# From the labels to learn from, those to predict and the values of λ: the log-odds for each value in turn.
Predictor = Callable[[Ints, Ints, tuple[float, ...]], Iterator[Floats]]


def held_out_losses(
    is_match: Flags,
    predict: Predictor,
    chosen: float | None,
    progress: Progress,
    tried: tuple[float, ...],
    folds: int = 5,
) -> tuple[HeldOutLoss, ...]:
    """The loss at λ = 0, and at `chosen` or else each λ in `tried`; nothing where the labels are too few."""
    if len(is_match) < FEWEST_LABELS:
        return ()
    weights = tuple(sorted({0.0, *(tried if chosen is None else [chosen])}))
    used = np.random.default_rng(0).permutation(len(is_match))[:_MOST_LABELS]
    used = used[np.argsort(is_match[used], kind="stable")]  # so that every fold gets its share of matches
    fold_of = np.arange(len(used)) % folds
    losses = np.empty((len(weights), len(used)))
    for fold in range(folds):
        progress("Checking λ on held-out labels", fold / folds)
        hidden = fold_of == fold
        for row, log_odds in enumerate(predict(used[~hidden], used[hidden], weights)):
            right = expit(np.where(is_match[used[hidden]], log_odds, -log_odds))
            losses[row, hidden] = -np.log(SLIPS + (1 - 2 * SLIPS) * right)  # so no one wrong label decides
    means = losses.mean(axis=1)
    errors = ((losses - losses[row]).std(axis=1, ddof=1) / np.sqrt(len(used)) for row in (0, means.argmin()))
    return tuple(map(HeldOutLoss, weights, means.tolist(), *(one.tolist() for one in errors)))


def label_weight_to_use(held_out: tuple[HeldOutLoss, ...], chosen: float | None, usual: float = 0.0) -> float:
    """The analyst's choice, or the λ nearest the `usual` among those within a standard error of the best."""
    if chosen is not None:
        return chosen
    best = min((one.loss for one in held_out), default=0.0)
    as_good = (one.label_weight for one in held_out if one.loss - best <= one.error_from_best)
    return min(as_good, key=lambda weight: abs(weight - usual), default=usual)


def label_weight_warnings(held_out: tuple[HeldOutLoss, ...], label_weight: float) -> Iterator[str]:
    for one in held_out:
        if one.label_weight == label_weight and one.loss - held_out[0].loss > max(one.standard_error, 1e-3):
            yield (
                f"At λ = {label_weight:g} the model predicts held-out labels worse than it does with no "
                f"labels (loss {one.loss:.3f} against {held_out[0].loss:.3f}). "
                "Lower λ, or let cross-validation choose it."
            )
