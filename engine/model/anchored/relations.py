"""The classes of nonmatches that are more alike than strangers are.

Different people differ in something of their own. So each class is held at chance on such a field, which
keeps it off the matches, and learns from the files what else its pairs share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import DISAGREE, FieldLevels
from engine.model.anchored.aspects import OF_HOUSEHOLD, OWN, Aspect, Aspects
from engine.model.anchored.levels import Levels
from engine.model.anchored.settings import Settings

_LOOSELY, _CLOSELY = 0.4, 0.9  # where learning starts, from chance (0) to a match (1)
_BORROWED = 0.01  # of the pairs in a family: those in which one gave the other's number
_TWINS_OF_ONE_SEX = 1 / 3  # beyond chance: the identical ones
_CLOSEST_VARIANTS = 0.02  # pairs with the same name, at most, for each that is halfway up the name's levels
MOST_VARIANTS = 5.0  # pairs of one range, for each record


@dataclass(frozen=True)
class LookAlike:
    """Relatives who differ in one field only, as a match with one bad field does; and typical numbers."""

    differs_in: int
    a_person: float  # pairs, as in a register of births, where no other relatives appear
    a_family_pair: float  # and more where they do
    most: float  # for each person


@dataclass(frozen=True, eq=False)
class Relation:
    """Shapes: F fields."""

    name: str
    sharing: Floats  # (F,) from chance to a match who has not moved; only a start, where it is learned
    learned: Flags  # (F,)
    of_household: bool = False  # whether it is part of Winkler's third class
    in_part: bool = False  # whether it may share part of the anchor
    look_alike: LookAlike | None = None


def relations_for(
    fields: Sequence[FieldLevels], aspects: Aspects, one_file: bool, settings: Settings
) -> tuple[Relation, ...]:
    """The classes that these fields can tell from matches and from strangers."""
    is_whole_name = fields[aspects.anchor].kind == "full-name"
    related = _related(aspects, is_whole_name) if settings.related else ()
    alike = _of_things(aspects, one_file) if aspects.of_things else _look_alikes(aspects)
    cohorts = _cohorts(aspects) if settings.cohorts else ()
    return (*related, *(alike if settings.look_alikes else ()), *cohorts)


def _cohorts(aspects: Aspects) -> Iterator[Relation]:
    """Strangers who share a birth date beyond chance, as in a school or where dates are estimated."""
    if aspects.has(Aspect.BIRTH) and aspects.has(Aspect.NAME):
        learned = aspects.are(Aspect.PLACE, Aspect.SEX, Aspect.OTHER)
        yield Relation("cohorts", aspects.are(Aspect.BIRTH) + _LOOSELY * learned, learned)


def _related(aspects: Aspects, is_whole_name: bool) -> Iterator[Relation]:
    """Three, or neighbours would crowd out families, and the relatives who were left over become matches."""
    shareable, home = ~aspects.are(*OWN), aspects.are(Aspect.HOME)
    if not (shareable.any() or is_whole_name):
        return
    learned = shareable | aspects.are(Aspect.BIRTH) & ~aspects.is_anchor | aspects.is_anchor & is_whole_name
    likely = aspects.are(*OF_HOUSEHOLD, Aspect.OTHER) | aspects.is_anchor & is_whole_name
    contact = aspects.are(Aspect.CONTACT)
    yield Relation("neighbours", _LOOSELY * likely, learned, True, is_whole_name)
    borrowed = _BORROWED * aspects.are(Aspect.IDENTIFIER)
    yield Relation(
        "families", _CLOSELY * likely + _LOOSELY * contact + borrowed, learned, True, is_whole_name
    )
    residents = np.select(
        [home, aspects.are(Aspect.PLACE), likely | contact], [1, _CLOSELY, (_LOOSELY + _CLOSELY) / 2]
    )
    yield Relation("residents", residents + borrowed, learned & ~home, True, is_whole_name)


def _look_alikes(aspects: Aspects) -> Iterator[Relation]:
    """For each of two own fields, those who share the other and a household: twins and namesakes."""
    order = [Aspect.NAME, Aspect.BIRTH, Aspect.OWN, Aspect.IDENTIFIER, Aspect.CONTACT]
    if aspects.are(Aspect.NAME).any() and not aspects.are(Aspect.BIRTH, Aspect.OWN).any():
        order = [Aspect.NAME, Aspect.SUFFIX]
    own = [int(at) for aspect in order for at in np.flatnonzero(aspects.are(aspect))][:2]
    for differing, shared in (own, own[::-1]) if len(own) == 2 else ():
        if aspects.of_field[shared] not in (Aspect.NAME, Aspect.BIRTH, Aspect.OWN):
            continue
        is_differing, is_shared = (np.arange(len(aspects.of_field)) == at for at in (differing, shared))
        twins = aspects.of_field[differing] not in (Aspect.BIRTH, Aspect.SUFFIX)
        fixed = is_shared | aspects.are(*OF_HOUSEHOLD, Aspect.SEX)
        # Numbers that were given one after the other are close.
        learned = ~fixed & ~is_differing & ~aspects.are(Aspect.OTHER) | aspects.are(Aspect.IDENTIFIER)
        by_chance = is_differing & ~learned | aspects.are(Aspect.SUFFIX, *[Aspect.FURTHER_NAME] * twins)
        sharing = np.select(
            [by_chance, aspects.are(Aspect.SEX) & twins, fixed], [0, _TWINS_OF_ONE_SEX, 1], 0.5
        )
        # Three people in a hundred are twins, and a few sons have their father's name; few files hold both.
        rates = (0.005, 0.01, 0.06) if twins else (0.003, 0.015, 0.1)
        yield Relation(
            "twins" if twins else "namesakes", sharing, learned, look_alike=LookAlike(differing, *rates)
        )


def _of_things(aspects: Aspects, one_file: bool) -> Iterator[Relation]:
    """Things may share a name if something else of their own differs, or else part of it."""
    identifiers = aspects.are(Aspect.IDENTIFIER)
    for aspect, name in (
        (Aspect.HOME, "branches"),
        (Aspect.BIRTH, "editions"),
        (Aspect.IDENTIFIER, "models"),
    ):
        learned = ~aspects.are(aspect) & ~identifiers
        for start in (_LOOSELY / 2, _CLOSELY) if aspects.has(aspect) else ():
            yield Relation(name, np.where(aspects.is_anchor, _CLOSELY, start) * learned, learned)
    if one_file and not aspects.of_sites:  # between two files, u and the known nonmatches allow for them
        yield Relation("variants", _CLOSELY * ~identifiers, ~identifiers, in_part=True)


def constrained(
    relation: Relation,
    counts: Floats | None,
    m: Floats,
    u: Floats,
    levels: Levels,
    aspects: Aspects,
    settings: Settings,
) -> Floats:
    """(L,) the class's probabilities, from its `counts` where it learns them. `m` is that of stayers."""
    sharing = relation.sharing[levels.field]
    fixed = (1 - sharing) * u + sharing * m  # as u + sharing (m - u), a very rare level would round to 0
    learned = levels.with_blanks(fixed if counts is None else counts, u)
    most = np.full(len(u), np.inf)
    most[aspects.are(Aspect.IDENTIFIER)[levels.field] & levels.exact] = 1
    if relation.of_household:
        most[aspects.are(Aspect.BIRTH)[levels.field]] = settings.most_same_birth
    capped = np.where(levels.level > DISAGREE, np.minimum(learned, most * u), learned)
    if relation.in_part:
        beyond = np.maximum(2 * levels.closeness - 1, 0) * (levels.field == aspects.anchor)
        halfway = learned[(levels.field == aspects.anchor) & (beyond == 0)][-1]
        capped = np.where(beyond > 0, np.minimum(capped, halfway * _CLOSEST_VARIANTS**beyond), capped)
    capped += levels.field_total(learned - capped) * (levels.level == DISAGREE)
    if relation.of_household:  # they differ in the anchor, but in their own way, as Fund 2 does from Fund 3
        ways = (levels.field == aspects.anchor) & levels.disagrees
        how = (u[ways] / u[ways].sum() + 1 / ways.sum()) if counts is None else counts[ways]
        fixed[ways] = how * fixed[ways].sum() / how.sum()
    return np.where(relation.learned[levels.field], capped, fixed)
