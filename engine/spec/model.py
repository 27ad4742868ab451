"""Which model is fitted, and its metaparameters."""

from math import isfinite
from typing import Annotated, Literal

from msgspec import Meta

from engine.errors import PairdeskError
from engine.spec.base import Settings

ModelName = Literal["anchored", "i0", "i1", "g0", "g1", "g3", "custom"]
ClassName = Literal["match", "household", "unrelated"]
Share = Annotated[float, Meta(ge=0, le=1)]


class Interaction(Settings, frozen=True):
    """Fields that depend on each other within a class."""

    within: ClassName
    fields: tuple[str, ...]


class Bound(Settings, frozen=True):
    """Limits on the probability that a field agrees within a class."""

    within: ClassName
    field: str
    at_least: Share = 0.0
    at_most: Share = 1.0


class ModelSpec(Settings, frozen=True):
    name: ModelName = "anchored"
    label_weight: Share | None = None  # λ; None to choose it by cross-validation
    classes: Literal[2, 3] = 3
    iterations: Annotated[int, Meta(ge=1)] = 200
    rivals: bool = True  # anchored model
    frequencies: bool = True  # anchored model
    clusters: bool = True  # anchored model, when deduplicating
    # The rest belong to the paper's models.
    base: Literal[2, 3, 5] | None = None  # None for the model's own
    delta: Annotated[float, Meta(ge=0)] | None = None  # None for the model's own
    alpha: Annotated[float, Meta(ge=1)] = 1.0
    start_from_labels: bool = True
    interactions: tuple[Interaction, ...] = ()
    bounds: tuple[Bound, ...] = ()
    frequency_categories: tuple[str, ...] = ()  # fields whose agreement is split five ways by frequency
    enrich_above: float | None = None  # seek matches only among the pairs above this starting weight
    region: str | None = None  # a column of the first file

    @property
    def states(self) -> int:
        """The base in force. Table 5 gives the 1990 models yes and no, and adds blank in the later ones."""
        return self.base or {"i0": 2, "g0": 2, "i1": 3, "g1": 3, "g3": 3}.get(self.name, 5)

    @property
    def smoothing(self) -> float:
        """The δ in force. The 1990 models have none."""
        own = 0.0 if self.name in ("i0", "g0") else 0.0001
        return own if self.delta is None else self.delta


PAPER_MODELS: tuple[ModelName, ...] = ("i0", "i1", "g0", "g1", "g3")
COMPARED_MODELS: tuple[ModelName, ...] = ("anchored", *PAPER_MODELS)


def check_model(model: ModelSpec) -> None:
    """Refuse settings that contradict each other."""
    for option in ("delta", "alpha", "enrich_above"):
        if not isfinite(getattr(model, option) or 0):
            raise PairdeskError(f"The model's {option} must be a finite number.")
    if any(len(set(interaction.fields)) < 2 for interaction in model.interactions):
        raise PairdeskError("An interaction needs at least two different fields.")
    for bound in model.bounds:
        same = [other for other in model.bounds if (other.within, other.field) == (bound.within, bound.field)]
        if bound.at_least > (at_most := min(other.at_most for other in same)):
            raise PairdeskError(
                f'The bounds on "{bound.field}" cannot hold: '
                f"at least {bound.at_least:g} and at most {at_most:g}."
            )
