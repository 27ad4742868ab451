"""What a check is given, and what it finds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Ints
from engine.checks.known_nonmatches import KnownFalse, known_false
from engine.checks.look_alikes import LookAlikes
from engine.compare.comparisons import Comparisons
from engine.decide.cutoffs import default_cutoffs
from engine.decide.linkage import Cutoffs
from engine.decide.ranking import Ranking
from engine.records.table import RecordTable
from engine.spec.fields import Field

MOST_LISTED = 1000
TOLERATED = 0.03  # of the links: errors that the model does not admit, before a check fails


@dataclass(frozen=True, eq=False)
class Exhibits:
    """A linkage under test. It is judged at the default cutoffs, so that moving them hides nothing."""

    files: tuple[RecordTable, RecordTable]
    fields: tuple[Field, ...]
    ranking: Ranking
    look_alikes: LookAlikes | None  # None in a project that was saved before they were sought

    @property
    def comparisons(self) -> Comparisons:
        return self.ranking.comparisons

    @cached_property
    def cutoffs(self) -> Cutoffs:
        return default_cutoffs(self.ranking.scores)

    @cached_property
    def links(self) -> Ints:
        """The pairs that the model is sure of, and that no label has settled."""
        return self.ranking.linked(self.cutoffs)

    @cached_property
    def known_false(self) -> KnownFalse | None:
        return known_false(self.ranking, self.links, self.cutoffs.upper)

    @property
    def link_count(self) -> int:
        return len(self.links) + self.ranking.labelled_matches


@dataclass(frozen=True, eq=False)
class Alarm:
    """A failed check: what is wrong and what to do, with the rows of some of the pairs that show it."""

    check: "Check"
    message: str  # holds no id or field value
    a: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    b: Ints = field(default_factory=lambda: np.empty(0, np.int64))


class Check(ABC):
    name: str  # in summary.json
    title: str  # of its list of pairs

    @abstractmethod
    def applies(self, exhibits: Exhibits) -> bool:
        """Whether the files have what it needs."""

    @abstractmethod
    def run(self, exhibits: Exhibits) -> Alarm | None: ...

    def alarm(self, message: str, a: Ints, b: Ints) -> Alarm:
        """Keeps an even spread of the pairs."""
        listed = np.linspace(0, len(a) - 1, min(len(a), MOST_LISTED)).astype(np.int64)
        return Alarm(self, message, a[listed], b[listed])


def unrefuted(wrong: int, right: int) -> float:
    """The share of suspect pairs still taken for errors, once labels have found some wrong and some right."""
    return (wrong + 1) / (wrong + right + 1)
