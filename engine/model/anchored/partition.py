"""The prior on how one file's records fall into people.

EM assumes Ewens's partition, in which a person draws new records in proportion to their number. Real files
depart from it: in one nobody has more than two records, in another everybody has ten. Those departures are
learned, as a factor for each size of person.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints, sum_by

_SIZE_RATIO = 1.3  # from each class of size to the next, so that those up to five have one each
_LARGE = 10  # records; people with more are one class, since few files have enough of each such size


def copying_odds(records: int, copies: float) -> float:
    """Ewens's partition in which so many records are copies: the odds of copying any one earlier record.

    With odds x, n records are log(1 + n x) / x people.
    """
    records, low, high = max(records, 2), -40.0, 10.0
    for _ in range(40):
        middle = (low + high) / 2
        each = records * np.exp(middle)
        copied = 1 - np.log1p(each) / each if each > 1e-5 else each / 2
        low, high = (middle, high) if copied * records < min(copies, records - 1.5) else (low, middle)
    return float(np.exp(low))


@dataclass(frozen=True, eq=False)
class PersonSizes:
    """The people in each class of size, with the prior's own added to both counts."""

    found: Floats
    expected: Floats  # in Ewens's partition

    def factors(self, most: int) -> tuple[Floats, Floats]:
        """For each size up to `most`, the factor on a group that a merge would make, and on one of two."""
        of_size = self._class(np.maximum(np.arange(most + 1), 1))
        # A group is no evidence that its own size is a common one.
        rest = np.maximum(self.found - 1, self.found.min()) / self.expected
        return (self.found / self.expected)[of_size], rest[of_size]

    def _class(self, sizes: Floats | Ints) -> Ints:
        return np.minimum(_size_class(sizes), len(self.found) - 1)

    def counting(self, sizes: Floats, people: Floats, prior_people: float) -> "PersonSizes":
        found = sum_by(self._class(sizes), people, len(self.found))
        return PersonSizes(np.maximum(found, 0) + prior_people, self.expected)


EWENS = PersonSizes(np.ones(1), np.ones(1))


def ewens_sizes(records: int, odds: float, prior_people: float) -> PersonSizes:
    sizes = np.arange(1.0, max(records, 1) + 1)
    people = np.exp(-sizes * np.log1p(1 / (len(sizes) * odds))) / sizes / odds
    expected = sum_by(_size_class(np.minimum(sizes, _LARGE)), people) + prior_people
    return PersonSizes(expected, expected)


def _size_class(sizes: Floats | Ints) -> Ints:
    return np.rint(np.log(sizes) / np.log(_SIZE_RATIO)).astype(np.int32)
