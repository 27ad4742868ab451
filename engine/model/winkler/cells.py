"""The pattern table as the paper's models see it: levels merged to a base, agreement split by frequency."""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.model.winkler.loglinear import Margin

CATEGORIES = 5
# The state of each grade: blank, disagree, somewhat, moderately close, agree.
_STATE_OF_GRADE = {2: (0, 0, 0, 0, 1), 3: (0, 1, 1, 1, 2), 5: (0, 1, 2, 3, 4)}


@dataclass(frozen=True, eq=False)
class Cells:
    """K distinct patterns. A field's last state is agreement."""

    sizes: tuple[int, ...]  # each field's number of states
    states: Ints  # (K, F)
    categories: Ints  # (K, Q) 1 (rarest value) to 5; 0 without exact agreement, or where the value is unknown
    _indices: dict[Margin, Ints] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.states)

    def where(self, keep: Flags | Ints) -> "Cells":
        return Cells(self.sizes, self.states[keep], self.categories[keep])

    def index(self, term: Margin) -> Ints:
        """(K,) each cell's place in the flattened table of a term."""
        if term not in self._indices:
            self._indices[term] = np.ravel_multi_index(tuple(self.states[:, term].T), self._shape(term))
        return self._indices[term]

    def table(self, term: Margin, counts: Floats) -> Floats:
        """`counts` (K,) summed over every field outside the term."""
        shape = self._shape(term)
        return sum_by(self.index(term), counts, int(np.prod(shape))).reshape(shape)

    def _shape(self, term: Margin) -> list[int]:
        return [self.sizes[column] for column in term]


@dataclass(frozen=True, eq=False)
class Recoding:
    cells: Cells
    state_of_level: tuple[Ints, ...]  # for each field
    of_pattern: Ints  # (P,) each pattern's cell, with no frequency category
    of_pair: Ints  # (N,) each retained pair's cell

    def count(self, of_pairs: Floats | None, of_dropped: Floats | Ints) -> Floats:
        """(K,) totals of a number for each retained pair (None for 1) and for each pattern's other pairs."""
        size = len(self.cells)
        return sum_by(self.of_pair, of_pairs, size) + sum_by(self.of_pattern, of_dropped, size)


def level_states(levels: FieldLevels, base: int) -> Ints:
    """Each level's state. A field without partial agreement has three states in base 5, as sex does."""
    return np.unique(np.take(_STATE_OF_GRADE[base], levels.grades), return_inverse=True)[1]


def recode(comparisons: Comparisons, base: int, frequency_cuts: dict[int, Floats] | None = None) -> Recoding:
    """`frequency_cuts` has those of `category_cuts`, by the place of each field that is split."""
    maps = tuple(level_states(levels, base) for levels in comparisons.fields)
    sizes = tuple(int(states.max()) + 1 for states in maps)
    states = np.column_stack([maps[at][levels] for at, levels in enumerate(comparisons.patterns.T)])
    keys = np.ravel_multi_index(tuple(states.T), sizes)
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    states, patterns = states[first], len(cell)
    categories = np.empty((len(first), 0), np.int64)
    cell = np.concatenate([cell, cell[comparisons.pattern]])
    for column, cuts in (frequency_cuts or {}).items():
        category = np.pad(frequency_category(comparisons, column, cuts), (patterns, 0))
        keys, cell = np.unique(cell * (CATEGORIES + 1) + category, return_inverse=True)
        parent, category = np.divmod(keys, CATEGORIES + 1)
        states, categories = states[parent], np.column_stack([categories[parent], category])
    return Recoding(Cells(sizes, states, categories), maps, cell[:patterns], cell[patterns:])


def category_cuts(comparisons: Comparisons, column: int) -> Floats:
    """The values' shares that part the records into fifths."""
    shares = np.concatenate([comparisons.share_a[column], comparisons.share_b[column]])
    if not shares.any():
        return np.empty(0)
    return np.quantile(shares[shares > 0], np.arange(1, CATEGORIES) / CATEGORIES)


def frequency_category(comparisons: Comparisons, column: int, cuts: Floats) -> Ints:
    """(N,) the fifth of the records, from rarest value to commonest, that holds the value agreed on."""
    of_record = 1 + np.searchsorted(cuts, comparisons.share_a[column])
    agrees = comparisons.patterns[:, column] == comparisons.fields[column].exact
    return np.where(agrees[comparisons.pattern], of_record[comparisons.a], 0)
