"""What each field says of a record, which decides who else may share its value.

EM finds classes of similar pairs. What makes one of them the matches is that they agree on the fields that
are a person's own. A field's kind suggests whether it is, and the pairs that agree beyond chance decide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import BLANK, FieldLevels
from engine.model.anchored.levels import AGREES, CLOSE, DIFFERS, Levels
from engine.spec.kinds import KINDS


class Aspect(Enum):
    NAME = "name"  # the first given name, or the full name
    THING = "thing"  # the name of an organisation, a product or a work
    BIRTH = "birth"  # or a figure that a thing keeps, such as its year
    IDENTIFIER = "identifier"
    OWN = "own"  # of no known kind, but seldom shared by different people
    FURTHER_NAME = "further name"
    SURNAME = "surname"
    SEX = "sex"
    SUFFIX = "suffix"  # such as Jr, which exists to tell namesakes apart
    CONTACT = "contact"  # a person's own, though a family may use one
    HOME = "home"  # a household's, and few others'
    PLACE = "place"  # a household's, and many others'
    OTHER = "other"


OWN = Aspect.NAME, Aspect.THING, Aspect.BIRTH, Aspect.IDENTIFIER, Aspect.OWN
OF_HOUSEHOLD = Aspect.SURNAME, Aspect.HOME, Aspect.PLACE

_BY_KIND = {
    "given-name": Aspect.NAME, "full-name": Aspect.NAME, "initial": Aspect.FURTHER_NAME,
    "surname": Aspect.SURNAME, "name-suffix": Aspect.SUFFIX, "description": Aspect.OTHER,
}  # fmt: skip
_BY_TOPIC = {
    "time": Aspect.BIRTH, "sex": Aspect.SEX, "identifier": Aspect.IDENTIFIER, "thing": Aspect.THING,
    "contact": Aspect.CONTACT,
}  # fmt: skip
_FINEST_FIRST = ("flat", "house-number", "street")
_RARE = 0.002  # a field on which fewer random pairs agree singles out a person or a home, whatever its kind
_OFTEN_FILLED = 0.25  # of the pairs: half of the records
_FIRST_NAMES_IT = 0.12  # the lead of the first text, on a scale from 0 to 1
_SOMETIMES, _MOSTLY, _NEARLY_ALWAYS = 0.25, 0.5, 0.75


@dataclass(frozen=True, eq=False)
class Aspects:
    """An aspect for each field."""

    of_field: tuple[Aspect, ...]
    anchor: int  # the own field that best tells apart those who have all else in common
    often_filled: tuple[bool, ...]

    def are(self, *aspects: Aspect) -> Flags:
        return np.array([one in aspects for one in self.of_field])

    def first(self, aspect: Aspect) -> Flags:
        own = self.are(aspect)
        return own & (np.cumsum(own) == 1)

    def has(self, aspect: Aspect) -> bool:
        """Whether enough records have such a field for it to tell them apart."""
        return bool((self.are(aspect) & self.often_filled).any())

    @property
    def is_anchor(self) -> Flags:
        return np.arange(len(self.of_field)) == self.anchor

    @property
    def lasting(self) -> Flags:
        """The fields that a move leaves alone."""
        return self.are(*OWN, Aspect.FURTHER_NAME, Aspect.SEX, Aspect.SUFFIX)

    @property
    def names(self) -> Flags:
        """What a match keeps when all else has changed."""
        return self.lasting | self.first(Aspect.SURNAME)

    @property
    def of_things(self) -> bool:
        return self.of_field[self.anchor] == Aspect.THING

    @property
    def of_sites(self) -> bool:
        """Whether the records are of things that have an address, which is then their own."""
        return self.of_things and self.has(Aspect.HOME)


def aspects_by_kind(fields: Sequence[FieldLevels]) -> tuple[Aspect, ...]:
    def aspect(field: FieldLevels) -> Aspect:
        known = _BY_KIND.get(field.kind) or _BY_TOPIC.get(KINDS[field.kind].topic, Aspect.OTHER)
        if field.role == "person" or known in (Aspect.SURNAME, Aspect.CONTACT):
            return known
        return Aspect.HOME if _is_rare(field) or field.kind in _FINEST_FIRST else Aspect.PLACE

    return tuple(map(aspect, fields))


def _is_rare(field: FieldLevels) -> bool:
    return field.u[-1] < _RARE * (1 - field.u[BLANK])


def learn_aspects(fields: Sequence[FieldLevels], levels: Levels, related: Floats) -> Aspects:
    """`related` (P,) are the pairs with each pattern that agree beyond chance, matches or not."""
    by_kind, filled = aspects_by_kind(fields), 1 - levels.product_u[levels.starts]
    some = np.flatnonzero(related > 1e-4)
    pairs, grades = related[some], levels.grade[levels.of_pattern[some]]
    alike = grades > DIFFERS
    agrees = grades >= [CLOSE if one == Aspect.THING else AGREES for one in by_kind]
    by_chance = levels.field_total(levels.among_filled(levels.product_u) * (levels.grade > DIFFERS))
    unlike = np.maximum(1 - by_chance[levels.starts], 1e-6)
    # implies[f, g]: how far beyond chance the pairs that agree on f are alike in g
    implies = ((agrees.T * pairs) @ alike + 1) / ((agrees.T * pairs) @ (grades > 0) + 2)
    implies = np.clip(1 - (1 - implies) / unlike, 0, 1)
    telling = filled * unlike * (1 - np.eye(len(fields)))
    implies_all = (implies * telling).sum(axis=1) / np.maximum(telling.sum(axis=1), 1e-9)
    often_filled = filled > _OFTEN_FILLED
    anchor = _anchor(
        fields, by_kind, often_filled, implies_all + filled / 4, pairs @ agrees / (pairs.sum() + 1)
    )
    is_exact = pairs @ (grades == AGREES) / (pairs @ alike + 1) > _NEARLY_ALWAYS

    found: list[Aspect] = []
    for at, (field, aspect) in enumerate(zip(fields, by_kind, strict=True)):
        singles_out, lasts = implies[at, anchor] * _is_rare(field), implies[anchor, at]
        if at == anchor:
            aspect = aspect if aspect in OWN else Aspect.THING if _is_text(field) else Aspect.OWN
        elif aspect == Aspect.NAME:
            aspect = Aspect.FURTHER_NAME
        elif (
            by_kind[anchor] == Aspect.THING and _is_figure(field) and lasts > _NEARLY_ALWAYS and is_exact[at]
        ):
            aspect = Aspect.OTHER if Aspect.BIRTH in found else Aspect.BIRTH
        elif aspect == Aspect.OTHER and singles_out > _NEARLY_ALWAYS and lasts > _MOSTLY and is_exact[at]:
            aspect = Aspect.OWN
        elif (
            aspect == Aspect.THING
            or (aspect == Aspect.IDENTIFIER and singles_out < _MOSTLY)
            or (aspect == Aspect.BIRTH and (lasts < _SOMETIMES or aspect in (*found, by_kind[anchor])))
        ):
            aspect = Aspect.OTHER
        found.append(aspect)
    return Aspects(tuple(found), anchor, tuple(often_filled.tolist()))


def _is_figure(field: FieldLevels) -> bool:
    return KINDS[field.kind].form in ("number", "date")


def _is_text(field: FieldLevels) -> bool:
    """Whether it is graded as finely as the name of a thing is."""
    return len(field.ordered) > 15


def _anchor(
    fields: Sequence[FieldLevels],
    by_kind: Sequence[Aspect],
    often_filled: Flags,
    implies_all: Floats,
    agreement: Floats,
) -> int:
    """A name if there is one. Otherwise the field on which agreement most implies agreement on the rest."""

    def among(*aspects: Aspect) -> Flags:
        return often_filled & [one in aspects for one in by_kind]

    if among(Aspect.NAME).any():
        return int(among(Aspect.NAME).argmax())
    if among(Aspect.THING).any():  # of several, the first, unless those who are alike mostly agree on another
        lead = _FIRST_NAMES_IT * (np.cumsum(among(Aspect.THING)) == 1)
        return int(
            np.argmax(
                np.where(among(Aspect.THING), implies_all + np.maximum(agreement - _MOSTLY, 0) + lead, -1)
            )
        )
    chance = np.array([field.u[-1] / max(1 - field.u[BLANK], 1e-12) for field in fields])
    for candidates in (
        among(Aspect.BIRTH, Aspect.IDENTIFIER),
        among(Aspect.OTHER, Aspect.CONTACT),
        *(np.array([field.kind == kind for field in fields]) for kind in _FINEST_FIRST),
    ):
        if candidates.any():
            return int(np.argmax(np.where(candidates, implies_all - chance, -2)))
    return int(np.argmax(implies_all - chance))
