"""Which model is fitted, and its metaparameters."""

from typing import Annotated, Literal

from msgspec import Meta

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
    # The rest belong to the paper's models.
    base: Literal[2, 3, 5] | None = None  # None for the model's own
    delta: Annotated[float, Meta(ge=0)] | None = None  # None for the model's own
    alpha: Annotated[float, Meta(ge=1)] = 1.0
    start_from_labels: bool = True
    interactions: tuple[Interaction, ...] = ()
    bounds: tuple[Bound, ...] = ()
    frequency_categories: tuple[str, ...] = ()  # fields whose agreement is split five ways by frequency
    enrich_above: float | None = None  # fit again on the pairs above this weight
    region: str | None = None  # a column of the first file
