"""Fit whichever model a spec names."""

from engine.arrays import Ints
from engine.model.anchored import fit_anchored
from engine.model.fit import Fit, Scores
from engine.model.winkler import fit_winkler
from engine.pairs.comparisons import Comparisons
from engine.pairs.labels import Labels
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelSpec
import msgspec


def train(
    comparisons: Comparisons,
    labels: Labels,
    model: ModelSpec,
    cardinality: Cardinality,
    regions: Ints | None = None,
    earlier: tuple[Fit, Scores] | None = None,
    progress: Progress = silent,
) -> tuple[Fit, Scores]:
    if not comparisons.fields:
        return earlier
    if model.name == "anchored":
        return fit_anchored(comparisons, model, cardinality, progress)
    return fit_winkler(
        comparisons,
        labels,
        msgspec.structs.replace(model, label_weight=model.label_weight or 0.0),
        regions,
        progress,
    )
