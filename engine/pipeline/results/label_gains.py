"""What the latest labels bought, from the project's own history of fits."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from engine.pipeline.project.analysis import Analysis
from engine.store.runs import load_fit, load_scores

STEP = 100  # labels
_STEPS_SHOWN = 2


@dataclass(frozen=True)
class LabelGain:
    """What the labels between two fits did to the pairs that nobody has labelled."""

    labels: int
    changed: int  # pairs that crossed even odds
    mended: float  # wrong guesses fewer, as the present fit expects; negative if there are more


def comparable_fits(analysis: Analysis) -> dict[int, str]:
    """The latest fit of these pairs and this model at each number of labels."""
    project, model, fits = analysis.project, analysis.fit.model, {}
    for fit_id in dict.fromkeys(one.fit for one in project.history() if one.run == analysis.state.run):
        past = load_fit(project, fit_id)
        if replace(past.model, label_weight=model.label_weight) == model:
            fits[past.label_count] = fit_id
    return fits


def label_gains(analysis: Analysis, step: int = STEP) -> list[LabelGain]:
    """The last `step` labels or more, then those before them, as far as earlier fits of these pairs allow."""
    project, fit, earlier = analysis.project, analysis.fit, comparable_fits(analysis)
    is_open = analysis.ranking.is_open
    probability = analysis.scores.probability[is_open]
    count, guess, gains = fit.label_count, probability > 0.5, list[LabelGain]()
    while len(gains) < _STEPS_SHOWN and (fewer := [one for one in earlier if one <= count - step]):
        before = load_scores(project, earlier[max(fewer)]).probability[is_open] > 0.5
        changed = guess != before
        mended = np.where(guess[changed], 1, -1) @ (2 * probability[changed] - 1)
        gains.append(LabelGain(count - max(fewer), int(changed.sum()), float(mended)))
        count, guess = max(fewer), before
    return gains
