"""The registry of model families: the only place that knows which there are."""

from engine.compare.pair_list import ImportedScores, PairList
from engine.model.anchored.family import AnchoredFamily
from engine.model.family import ModelFamily
from engine.model.fit import Fit
from engine.model.imported.family import ImportedFamily
from engine.model.winkler.family import WinklerFamily
from engine.spec.model import ModelName, ModelSpec

_IMPORTED = ImportedFamily()
FAMILIES: tuple[ModelFamily, ...] = (AnchoredFamily(), WinklerFamily(), _IMPORTED)


def family_named(name: ModelName) -> ModelFamily:
    return next(family for family in FAMILIES if name in family.names)


def family_for(pairs: PairList, model: ModelSpec) -> ModelFamily:
    """The family that would be fitted to these pairs."""
    return _IMPORTED if isinstance(pairs, ImportedScores) else family_named(model.name)


def family_of(fit: Fit) -> ModelFamily:
    """The family that made a fit. A spec cannot name imported scores, and they alone fit no fields."""
    return family_named(fit.model.name) if fit.fields else _IMPORTED
