"""Keyed tokens, graded by the grains on which they agree."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.blocking.keys import key_text
from engine.compare.comparator import Comparator, Kernel, Level, LevelScale, place_of
from engine.records.table import EncodedField
from engine.records.tokens.grains import SCHEMES, TOKEN_BREAK
from engine.spec.blocking import Key


class TokenComparator(Comparator):
    name = "token-text"
    caption = "Tokens"
    method = "keyed tokens of the whole value and of its parts"
    is_offered = False

    def levels(self, cuts: Sequence[float], swapped: Sequence[Level]) -> list[Level]:
        own = SCHEMES[self.name].likenesses
        return [*swapped, *(Level("token", one.label, one.grade, compatible=one.if_partial) for one in own)]

    def partly_known(self, values: pa.StringArray) -> Flags:
        return np.asarray(pc.starts_with(values, TOKEN_BREAK), bool)

    def kernel(self, encoded: EncodedField, scale: LevelScale) -> Kernel:
        scheme, lowest = SCHEMES[self.name], place_of(scale, "token")
        codes = {one.name: _codes(encoded.values, scheme.places_of(one.name)) for one in scheme.grains}
        is_partial = self.partly_known(encoded.values)

        def kernel(x: Ints, y: Ints) -> Ints:
            shared, fits = {}, is_partial[x] | is_partial[y]
            for name, places in codes.items():
                ours, theirs = places[:, x], places[:, y]
                agreeing = ((one >= 0) & (one == theirs).any(axis=0) for one in ours)
                shared[name] = reduce(np.add, agreeing, np.zeros(len(x), np.uint8))
                fits &= (shared[name] > 0) | (ours[0] < 0) | (theirs[0] < 0)
            levels = np.zeros(len(x), np.uint8)
            for at, one in enumerate(scheme.likenesses, lowest):
                met = np.all([shared[name] >= one.needs.count(name) for name in one.needs], axis=0)
                levels[met & fits if one.if_partial else met] = at
            return levels

        return kernel

    def likely_keys(self, encoded: EncodedField) -> list[Key]:
        scheme, name = SCHEMES[self.name], encoded.field.name
        return [Key(name), *(Key(name, "token", scheme.places_of(one.name)[0]) for one in scheme.grains)]

    def alike_codes(self, encoded: EncodedField, values: Ints) -> list[Ints]:
        scheme, some = SCHEMES[self.name], encoded.values.take(values)
        return [_codes(some, scheme.places_of(one.name))[0] for one in scheme.grains]


def _codes(cells: pa.StringArray, places: range) -> Ints:
    """(places, cells), with -1 for a token that is not known."""
    tokens = pa.concat_arrays([key_text(cells, Key("", "token", at)) for at in places])
    return tokens.dictionary_encode().indices.fill_null(-1).to_numpy().reshape(len(places), -1)


class GivenNameTokens(TokenComparator):
    name = "token-given-name"


class WordTokens(TokenComparator):
    name = "token-words"


class DateTokens(TokenComparator):
    name = "token-date"


class NumberTokens(TokenComparator):
    name = "token-number"


class CodeTokens(TokenComparator):
    name = "token-code"


class AmountTokens(TokenComparator):
    name = "token-amount"


class PlaceTokens(TokenComparator):
    name = "token-place"
