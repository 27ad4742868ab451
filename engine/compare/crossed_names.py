"""A first and a middle name that have changed places, as they do for someone who goes by the second."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.table import BLANK_CODE, EncodedField


class CrossedNames:
    """Grades pairs of records by each one's first name against the other's middle name."""

    def __init__(self, first: EncodedField, middle: EncodedField, by_initials: int, by_name: int) -> None:
        """`by_initials` is the level of ANN M and MAY A; `by_name` of ANN MAY and MAY ANN, MAY A or MAY."""
        names = pa.concat_arrays([first.values, middle.values]).dictionary_encode()
        codes, letters = names.indices.to_numpy(), pc.utf8_slice_codeunits(names.dictionary, 0, 1)
        in_first, in_middle = (np.append(part, BLANK_CODE) for part in np.split(codes, [len(first.values)]))
        self._names = in_first[first.a], in_middle[middle.a], in_first[first.b], in_middle[middle.b]
        letter = np.append(letters.dictionary_encode().indices.to_numpy(), BLANK_CODE).astype(np.int16)
        self._letters = [letter[one] for one in self._names]
        self._is_initial = np.append(pc.utf8_length(names.dictionary).to_numpy() == 1, False)
        self._levels = by_initials, by_name

    def lift(self, levels: Ints, rows_a: Ints, rows_b: Ints) -> None:
        """Raise the levels of the pairs that are crossed, unless they are blank."""
        first_a, middle_a, first_b, middle_b = self._letters
        some = np.flatnonzero(
            (first_a.take(rows_a) == middle_b.take(rows_b)) | (middle_a.take(rows_a) == first_b.take(rows_b))
        )
        a, b = rows_a[some], rows_b[some]
        ways = self._agreement(0, a, 3, b), self._agreement(2, b, 1, a)
        worse, better = np.minimum(*ways), np.maximum(*ways)
        found = np.select([(better == 3) & (worse > 0), worse == 2], self._levels[::-1])
        levels[some] = np.maximum(levels[some], found * (levels[some] > 0))

    def _agreement(self, first: int, rows: Ints, middle: int, others: Ints) -> Ints:
        """3 for the same name, 2 for its initial, 1 for no middle name, else 0."""
        x, y = self._names[first][rows], self._names[middle][others]
        same_letter = self._letters[first][rows] == self._letters[middle][others]
        is_short = self._is_initial[x] | self._is_initial[y]
        return np.select([y == BLANK_CODE, same_letter & is_short, x == y], [1, 2, 3])
