"""A field's level for pairs of records."""

from collections.abc import Callable, Container, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from engine.arrays import Flags, Floats, Ints
from engine.compare.bigrams import Bigrams
from engine.compare.comparisons import BLANK, DISAGREE
from engine.compare.dates import date_digits, date_levels
from engine.compare.memo import Memo
from engine.compare.names import Names
from engine.compare.scales import Level, Test, scale
from engine.compare.strings import Strings, edits, jaro, jaro_winkler
from engine.errors import PairdeskError
from engine.records.table import EncodedField, EncodedRecords, field_named

# A value that equals a cut belongs below it, whichever way it was rounded.
_ROUNDING = 1e-9
_SWAP_SIMILARITY = 0.88

LevelTest = Callable[[Ints, Ints], Ints]
"""From two arrays of value codes to the uint8 level that one test grants each pair; 0 if none."""


class Comparer:
    """One field, with whatever can be worked out from its distinct values done once."""

    def __init__(self, encoded: EncodedField, partner: EncodedField | None = None) -> None:
        self.encoded, self.partner = encoded, partner
        self.scale = scale(encoded.field)
        self._rules = _rules(encoded, self.scale)
        self._memo = Memo(encoded, len(self.scale) - 1) if self._rules else None
        self._swap = partner and _swap_rule(encoded, partner, _position(self.scale, "swapped"))

    def levels(self, rows_a: Ints, rows_b: Ints) -> Ints:
        """The uint8 level of each pair of rows."""
        swapped = self.partner.b.take(rows_b) if self.partner else None
        return self.value_levels(self.encoded.a.take(rows_a), self.encoded.b.take(rows_b), swapped)

    def value_levels(self, x: Ints, y: Ints, partner_y: Ints | None) -> Ints:
        """The same from value codes; `partner_y` is the second record's value in the partner field."""
        if self._memo:
            levels = self._memo.levels(x, y, self._unequal_levels)
        else:
            levels = np.maximum(_granted(x == y, len(self.scale) - 1), DISAGREE) * ((x | y) >= 0)
        if self._swap and partner_y is not None:
            np.maximum(levels, self._swap(x, partner_y) * (levels != BLANK), out=levels)
        return levels

    def _unequal_levels(self, x: Ints, y: Ints) -> Ints:
        levels = np.full(len(x), DISAGREE, np.uint8)
        for rule in self._rules:
            np.maximum(levels, rule(x, y), out=levels)
        return levels


class RecordComparer:
    """All the fields. A record's codes lie side by side, so a pair costs one cache miss, not one a field."""

    def __init__(self, comparers: Sequence[Comparer]) -> None:
        self.fields = comparers
        self._codes_b = np.column_stack([one.encoded.b for one in comparers])
        column = {one.encoded.field.name: at for at, one in enumerate(comparers)}
        self._partners = [column[(one.partner or one.encoded).field.name] for one in comparers]

    def levels(self, rows_a: Ints, rows_b: Ints, skip: Container[int] = ()) -> dict[int, Ints]:
        """Each pair's level on every field, by the field's place, except for the places in `skip`."""
        y = _gather(self._codes_b, rows_b)
        return {
            at: one.value_levels(one.encoded.a.take(rows_a), y[at], y[self._partners[at]])
            for at, one in enumerate(self.fields)
            if at not in skip
        }


@njit(cache=True, nogil=True)
def _gather(codes: Ints, rows: Ints) -> Ints:
    """(fields, rows), from (records, fields)."""
    gathered = np.empty((codes.shape[1], len(rows)), np.int32)
    for first in range(0, len(rows), 256):  # the first field's loads overlap; the rest find them cached
        for field in range(codes.shape[1]):
            for at in range(np.uint64(first), np.uint64(min(first + 256, len(rows)))):
                gathered[field, at] = codes[np.uint32(rows[at]), field]
    return gathered


def comparer_for(records: EncodedRecords, encoded: EncodedField) -> Comparer:
    name = encoded.field.swaps_with
    if name == encoded.field.name:
        raise PairdeskError(f'The field "{name}" cannot be swapped with itself.')
    return Comparer(encoded, field_named(records, name) if name else None)


def _granted(passed: Flags, level: int) -> Ints:
    return passed.view(np.uint8) * np.uint8(level)


def _position(levels: tuple[Level, ...], test: Test) -> int:
    return next((at for at, level in enumerate(levels) if level.test == test), 0)


def _rules(encoded: EncodedField, levels: tuple[Level, ...]) -> list[LevelTest]:
    comparator, values = encoded.field.comparator, encoded.values
    cuts = {at: level.cut for at, level in enumerate(levels) if level.cut}
    if comparator == "exact" or not len(values):
        return []
    if comparator == "date":
        return [_date_rule(encoded, _position(levels, "date"))]
    if comparator == "number":
        return [_within(_difference(values), cuts)]
    if comparator == "edit-distance":
        return [_within(_typing_errors(Strings.of(values), max(cuts.values())), cuts)]
    if comparator == "bigram":
        return [_above(Bigrams.of(values).similarity, cuts)]
    strings, measure = Strings.of(values), jaro if comparator == "jaro" else jaro_winkler
    rules = [_above(lambda x, y: measure(strings, x, strings, y, min(cuts.values())), cuts)]
    if comparator in ("given-name", "surname"):
        names = Names.of(values, with_nicknames=comparator == "given-name")
        initial, sound, variant = (_position(levels, test) for test in ("initial", "sound", "variant"))
        rules.append(partial(names.likeness, initial=initial, sound=sound, variant=variant))
    return rules


def _above(similarity: Callable[[Ints, Ints], Floats], cuts: dict[int, float]) -> LevelTest:
    def rule(x: Ints, y: Ints) -> Ints:
        scores = similarity(x, y)
        return np.maximum.reduce([_granted(scores > cut + _ROUNDING, at) for at, cut in cuts.items()])

    return rule


def _within(distance: Callable[[Ints, Ints], Floats], cuts: dict[int, float]) -> LevelTest:
    def rule(x: Ints, y: Ints) -> Ints:
        gaps = distance(x, y)
        return np.maximum.reduce([_granted(gaps <= cut + _ROUNDING, at) for at, cut in cuts.items()])

    return rule


def _difference(values: pa.StringArray) -> Callable[[Ints, Ints], Floats]:
    """A value that is not a number is far from every other."""
    numeric = pc.match_substring_regex(values, r"^-?(\d+\.?\d*|\.\d+)$")
    numbers = pc.if_else(numeric, values, "nan").cast(pa.float64()).to_numpy()
    return lambda x, y: np.abs(numbers.take(x) - numbers.take(y))


def _typing_errors(strings: Strings, most: float) -> Callable[[Ints, Ints], Floats]:
    """Edits that change over half of a value, as from 12 to 34, make another value and not a slip."""
    lengths = pc.utf8_length(strings.values).to_numpy()

    def distance(x: Ints, y: Ints) -> Floats:
        gaps = edits(strings, x, strings, y, most)
        near = np.flatnonzero(gaps <= most)
        gaps[near[2 * gaps[near] > np.maximum(lengths[x[near]], lengths[y[near]])]] = np.inf
        return gaps

    return distance


def _date_rule(encoded: EncodedField, lowest: int) -> LevelTest:
    if not pc.all(pc.match_substring_regex(encoded.values, r"^\d{4}-\d\d-\d\d$")).as_py():
        raise PairdeskError(
            f'The field "{encoded.field.name}" is compared as a date, but does not hold dates. '
            "Make its kind a date, or choose another comparison."
        )
    digits = date_digits(encoded.values)
    # A rule that finds nothing grants the level below the lowest, which must not be "swapped".
    position = np.array([0, *range(lowest, lowest + 6)], np.uint8)
    return lambda x, y: position.take(date_levels(digits, x, y))


def _swap_rule(encoded: EncodedField, partner: EncodedField, level: int) -> LevelTest:
    """This field of the first record against the partner field of the second.

    The partner tests the other diagonal. Each field thus holds half of a swap's evidence; if both asked
    for both diagonals, one coincidence would be counted twice.
    """
    ours, theirs = Strings.of(encoded.values), Strings.of(partner.values)
    return _above(lambda x, y: jaro_winkler(ours, x, theirs, y, _SWAP_SIMILARITY), {level: _SWAP_SIMILARITY})
