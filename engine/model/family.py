"""The interface of a model family: how it is fitted, and how a fit then scores pairs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from msgspec.structs import replace

from engine.arrays import Flags, Floats, Ints
from engine.compare.comparisons import Comparisons
from engine.compare.labels import NO_LABELS, Labels
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.model.fit import Fit, Scores
from engine.model.pruning import pruned_scores
from engine.model.residuals import Residual
from engine.model.terms import WeightTerm
from engine.progress import Progress, silent
from engine.spec.linkage import Cardinality
from engine.spec.model import ModelName, ModelSpec
from engine.workers import Workers

SHARED_OPTIONS = ("name", "label_weight", "classes", "iterations")


class RegionCodes(NamedTuple):
    names: list[str]
    codes: Ints  # for each record of the first file, its place in `names`


@dataclass(frozen=True, eq=False)
class ModelInput:
    """Pairs to fit to, or to score."""

    pairs: PairList
    cardinality: Cardinality
    labels: Labels = NO_LABELS
    regions: RegionCodes | None = None
    values: RecordValues | None = None  # a fit whose trees saw them needs them to score
    barred: Flags | None = None  # the pairs that a rule forbids
    workers: Workers = field(default_factory=Workers)

    @property
    def comparisons(self) -> Comparisons:
        assert isinstance(self.pairs, Comparisons), "this family needs compared fields"
        return self.pairs


class Unlearned(NamedTuple):
    """A trained model, taken back to where it can `learn` from other labels."""

    fit: Fit
    scores: Scores
    disturbed: tuple[Ints, Ints]  # each file's rows whose neighbours must be scored again


class ModelFamily(ABC):
    title: str  # within a sentence
    names: tuple[ModelName, ...]  # by which a spec asks for it
    options: tuple[str, ...]  # the settings of `ModelSpec` that it reads, besides the shared ones
    terms: tuple[WeightTerm[Any], ...]  # in the order in which they are added
    compares_fields = True
    allows_pruning = False  # whether pairs that cannot be matches need only be counted
    uses_households = False
    weighs_against_all_pairs = False  # and not the candidates alone, so that the sampler can take its weights
    # The values of λ that are offered, and tried
    label_weights: tuple[float, ...] = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)
    advice_on_unseen_levels = "Label some pairs"

    @abstractmethod
    def fit(
        self, data: ModelInput, model: ModelSpec, earlier: Fit | None = None, progress: Progress = silent
    ) -> Fit:
        """`earlier`, a fit to the same pairs, only saves time."""

    @abstractmethod
    def score(self, fit: Fit, data: ModelInput) -> Scores:
        """Weights for any pairs compared on the fit's fields, whether or not it saw their records."""

    def learn(self, fit: Fit, scores: Scores, data: ModelInput) -> tuple[Fit, Scores]:
        """The last step of training, on the pairs that are kept: whatever needs a new fit's own scores."""
        return fit, scores

    def before_labels(self, fit: Fit, scores: Scores, data: ModelInput) -> Unlearned | None:
        """What spares a large refit the scoring of every pair, where only the labels or λ have changed."""
        return None

    def score_and_prune(self, fit: Fit, data: ModelInput) -> tuple[Ints, Scores]:
        """The pairs that are worth keeping, and their scores. Only where the family `allows_pruning`."""
        return pruned_scores(self.terms, self.score(fit, data), data.labels)

    def residuals(
        self, comparisons: Comparisons, fit: Fit, matches: Floats, progress: Progress
    ) -> Iterable[Residual]:
        """Each two fields' joint agreement against the model's. `matches` (P,) is by pattern."""
        return ()

    def advice_on_convergence(self, comparisons: Comparisons, fit: Fit) -> str:
        return "Allow more iterations, and see whether the links change."

    def advice_on_wrong_class(self, model: ModelSpec) -> str:
        if model.classes < 3:
            return "Use three classes, or label some pairs and refit."
        return "Answer some of the pairs that Pairdesk asks about, and refit."

    def model_title(self, model: ModelSpec) -> str:
        """What summaries call the model."""
        return model.name

    def description(self, model: ModelSpec) -> str:
        """The model in a phrase that opens a sentence of the methods report."""
        return self.title.capitalize()

    def method(self, fit: Fit, comparisons: Comparisons) -> Iterable[tuple[str, str]]:
        """What else the methods report should say of a fit, as headings and paragraphs."""
        return ()

    def term(self, name: str) -> WeightTerm[Any]:
        """An unknown name is a bug, and raises."""
        return {term.name: term for term in self.terms}[name]

    def unused_options(self, model: ModelSpec) -> tuple[str, ...]:
        """The options that are set, but belong to another family."""
        foreign = (name for name in model.__struct_fields__ if name not in SHARED_OPTIONS + self.options)
        return tuple(name for name in foreign if getattr(model, name) != getattr(ModelSpec(), name))

    def without_unused_options(self, model: ModelSpec) -> ModelSpec:
        return replace(model, **{name: getattr(ModelSpec(), name) for name in self.unused_options(model)})
