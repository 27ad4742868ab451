"""The sign between two values. It says what the model saw, or else how alike the two texts are."""

from collections.abc import Sequence
from math import log
from typing import Literal

import msgspec
from rapidfuzz.distance import Levenshtein

from engine.records.clean import dates
from engine.records.clean.words import spellings
from engine.review.layout import Line
from engine.review.marks import folded
from engine.spec.files import DateOrder

# compatible: they agree as far as both are known. ignored: typed, but counted as blank
Agreement = Literal["same", "compatible", "close", "differs", "blank", "ignored"]

_DAY_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")
_CLOSE = 0.7


class Sign(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one level of a field tells a reviewer."""

    agreement: Agreement
    note: str = ""
    weight: float = 0.0


class ModelSigns(msgspec.Struct, frozen=True):
    fields: tuple[tuple[Sign, ...], ...]  # for each field, one for each level
    prior_log_odds: float
    personal: tuple[int, ...] = ()  # the fields that housemates do not share

    def are_against(self, signs: Sequence[Sign], least_chance: float) -> bool:
        """Whether a pair's fields, or those that are a person's own, speak for two people."""
        own = sum(signs[at].weight for at in self.personal)
        return own < 0 or sum(sign.weight for sign in signs) < max(log(least_chance) - self.prior_log_odds, 0)


BY_GRADE = (Sign("blank"), Sign("differs"), Sign("close"), Sign("close"), Sign("same"))


def level_sign(label: str, grade: int, weight: float, compatible: bool) -> Sign:
    """A faint likeness that the model counts against a pair, as of 1410 to 115, is no likeness."""
    agreement = "compatible" if compatible else BY_GRADE[1 if grade == 2 and weight <= 0 else grade].agreement
    is_in_the_marks = any(word in label for word in ("similarity", "edit", "typing", "digit"))
    has_note = agreement == "compatible" or (agreement == "close" and not is_in_the_marks)
    return Sign(agreement, label.split(" (")[0] * has_note, round(weight, 1))


def sign_by_model(line: Line, one: str, other: str, signs: Sequence[Sign], masked: bool) -> Sign:
    seen = [sign for sign in signs if sign.agreement != "blank"]
    if not seen:
        return Sign("ignored" if one and other and not (masked and line.tied) else "blank")
    sign = seen[0] if len({sign.agreement for sign in seen}) == 1 else Sign("close")
    is_equal = folded(one) == folded(other)
    if is_equal and line.traits.form != "number" and sign.agreement != "compatible":
        return Sign("same")  # though equal ages differ, if they were taken years apart
    # The model's top grade forgives a slip in a long word, and a reader should still see it.
    is_slip = sign.agreement == "same" and line.traits.form == "words" and not (masked or is_equal)
    return Sign("close") if is_slip and not line.several and _letters(one) != _letters(other) else sign


def sign_by_text(line: Line, one: str, other: str, masked: bool = False) -> Agreement:
    """For records that the model has not compared."""
    if not one or not other:
        return "blank"
    offsets = [recipe.offset for _, recipe in line.recipes]
    if len(set(offsets)) > 1 and one.isdecimal() and other.isdecimal():
        gap = abs(int(one) + offsets[0] - int(other) - offsets[-1])
        return "same" if not gap else "close" if gap == 1 else "differs"
    if folded(one) == folded(other):
        return "same"
    if masked:
        return "differs"
    if respelled := _respelled(line, one, other):
        return respelled
    is_close = not one.isdecimal() and Levenshtein.normalized_similarity(folded(one), folded(other)) >= _CLOSE
    return "close" if is_close else "differs"


def _letters(text: str) -> list[str]:
    return sorted("".join(filter(str.isalnum, word)) for word in folded(text).split())


def _respelled(line: Line, one: str, other: str) -> Agreement | None:
    """The agreement of two ways to write one value, if that is what these are.

    Two files may write one sex or one date differently. Close, if it depends on which part is the day.
    """
    texts = one.upper(), other.upper()
    if line.traits.topic == "sex":
        return "same" if len({spellings("sexes").get(text, text) for text in texts}) == 1 else None
    if line.traits.form != "date":
        return None
    readings = [{dates.parse(text, order) for text in texts} for order in _DAY_ORDERS]
    possible = [read for read in readings if all(1 <= month <= 12 for _, month, _ in read)]
    alike = [len(read) == 1 for read in possible]
    return None if not any(alike) else "same" if all(alike) else "close"
