"""The classes of nonmatches that look like matches, each defined by what its pairs may share."""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.compare.comparisons import DISAGREE
from engine.model.anchored import priors
from engine.model.anchored.levels import Levels
from engine.model.anchored.priors import Aspect

_HOUSEHOLD = (Aspect.SURNAME, Aspect.HOME, Aspect.LOCALITY)
_PARTICULARS = (Aspect.IDENTIFIER, Aspect.BIRTH, Aspect.LOCALITY, Aspect.OTHER)


@dataclass(frozen=True)
class LookAlike:
    """Relatives who differ in one aspect only, as a match with one bad field does."""

    differs_in: Aspect
    per_record: float  # typical pairs, as in a register of births, where no other relatives appear
    per_family_pair: float  # and more where they do
    most: float  # for each record


@dataclass(frozen=True)
class NonmatchClass:
    """An aspect that is neither shared nor learned is held near chance."""

    name: str
    needs: tuple[Aspect, ...] = ()
    lacks: tuple[Aspect, ...] = ()
    shared: tuple[Aspect, ...] = ()  # agree as they do in a match
    learned: dict[Aspect, float] = field(default_factory=dict)  # how far from chance to m they start
    same_values: tuple[Aspect, ...] = ()  # where a rare value says as much for the class as for a match
    lives_together: bool = False
    never_equal: tuple[Aspect, ...] = ()  # learned, but for exact agreement
    always_differs: tuple[Aspect, ...] = ()  # in both records, and never equal
    birth_excess: float = priors.EXCESS
    look_alike: LookAlike | None = None

    @property
    def of_household(self) -> bool:
        """Whether it is part of Winkler's third class."""
        return self.learned.keys() >= set(_HOUSEHOLD)


def _nameless_twins(name: str, told_by: Aspect, *lacking: Aspect) -> NonmatchClass:
    """Twins in files with no names, whom only one thing of their own tells apart."""
    return NonmatchClass(
        name,
        needs=(told_by, Aspect.BIRTH),
        lacks=(Aspect.OWN_NAME, Aspect.THING_NAME, *lacking),
        shared=(*_HOUSEHOLD, Aspect.BIRTH),
        learned={Aspect.OTHER: 0.7, Aspect.IDENTIFIER: 0.9},
        never_equal=(Aspect.IDENTIFIER,),
        same_values=(*_HOUSEHOLD, Aspect.BIRTH, Aspect.OTHER),
        look_alike=LookAlike(told_by, 0.005, 0.01, most=0.06),
    )


# With one class for all who share household fields, neighbours crowd out families, or families crowd out
# spouses, and the relatives who are left over are taken for matches.
NONMATCH_CLASSES = (
    NonmatchClass("neighbours", learned=dict.fromkeys(_HOUSEHOLD, 0.5)),
    NonmatchClass(
        "family", learned=dict.fromkeys(_HOUSEHOLD, 1.0) | {Aspect.CONTACT: 0.3}, same_values=_HOUSEHOLD
    ),
    NonmatchClass(
        "spouses and residents",  # or the tenants of one building
        learned=dict.fromkeys(_HOUSEHOLD, 0.8) | {Aspect.CONTACT: 0.3, Aspect.SEX: 0.0, Aspect.OTHER: 0.5},
        same_values=_HOUSEHOLD,
        lives_together=True,
        birth_excess=priors.SAME_AGE,
    ),
    NonmatchClass(
        "relatives apart",  # or one of whom has an old address on file
        needs=(Aspect.OWN_NAME, Aspect.CONTACT),
        learned={Aspect.SURNAME: 0.8, Aspect.CONTACT: 1.0, Aspect.LOCALITY: 0.0},
        same_values=(Aspect.CONTACT,),
    ),
    NonmatchClass(
        "strangers of one name",  # whose e-mail addresses are made from it
        needs=(Aspect.OWN_NAME, Aspect.CONTACT),
        learned={Aspect.OWN_NAME: 1.0, Aspect.SEX: 1.0, Aspect.CONTACT: 1.0},
        same_values=(Aspect.OWN_NAME, Aspect.CONTACT),
        never_equal=(Aspect.CONTACT,),
    ),
    NonmatchClass(
        "twins",
        needs=(Aspect.OWN_NAME, Aspect.BIRTH),
        shared=(*_HOUSEHOLD, Aspect.BIRTH),
        learned={Aspect.CONTACT: 0.3, Aspect.OTHER: 0.7, Aspect.IDENTIFIER: 0.9},
        never_equal=(Aspect.IDENTIFIER,),  # but close, if they were registered one after the other
        same_values=(*_HOUSEHOLD, Aspect.BIRTH, Aspect.OTHER),
        # Three people in a hundred are twins, and few files hold both of a pair.
        look_alike=LookAlike(Aspect.OWN_NAME, 0.005, 0.01, most=0.06),
    ),
    _nameless_twins("twins with no names", Aspect.CONTACT),
    _nameless_twins("twins with only numbers", Aspect.IDENTIFIER, Aspect.CONTACT),
    NonmatchClass(
        "namesakes",
        needs=(Aspect.OWN_NAME, Aspect.BIRTH),
        shared=(*_HOUSEHOLD, Aspect.OWN_NAME, Aspect.SEX),
        learned={Aspect.CONTACT: 0.3, Aspect.OTHER: 0.3, Aspect.FURTHER_NAME: 0.7},
        same_values=(*_HOUSEHOLD, Aspect.OWN_NAME),
        # A few sons in a hundred are named after their fathers.
        look_alike=LookAlike(Aspect.BIRTH, 0.003, 0.015, most=0.1),
    ),
    NonmatchClass(
        "senior and junior",  # namesakes whose suffixes say so, with or without a birth date
        needs=(Aspect.OWN_NAME, Aspect.SUFFIX),
        shared=(*_HOUSEHOLD, Aspect.OWN_NAME, Aspect.SEX),
        learned={Aspect.CONTACT: 0.3, Aspect.OTHER: 0.3, Aspect.FURTHER_NAME: 0.7},
        same_values=(*_HOUSEHOLD, Aspect.OWN_NAME),
        always_differs=(Aspect.SUFFIX,),
    ),
    NonmatchClass(
        "strangers",  # such as people of one origin, who were all given a birthday on 1 January
        needs=(Aspect.OWN_NAME,),
        learned={Aspect.BIRTH: 1.0, Aspect.LOCALITY: 0.7, Aspect.OTHER: 0.7, Aspect.SEX: 0.0},
        same_values=(Aspect.BIRTH, Aspect.OTHER),
    ),
    NonmatchClass(
        "branches",  # of one chain
        needs=(Aspect.THING_NAME, Aspect.HOME),
        learned={Aspect.THING_NAME: 0.9, Aspect.LOCALITY: 0.0, Aspect.OTHER: 0.5},
        same_values=(Aspect.THING_NAME,),
    ),
    NonmatchClass(
        "branches with one switchboard",  # far fewer than the others, which would crowd them out
        needs=(Aspect.THING_NAME, Aspect.HOME, Aspect.CONTACT),
        shared=(Aspect.CONTACT,),
        learned={Aspect.THING_NAME: 0.9, Aspect.LOCALITY: 0.0, Aspect.OTHER: 0.5},
        same_values=(Aspect.THING_NAME, Aspect.CONTACT),
    ),
    NonmatchClass(
        "variants",  # products of one range, or papers of one team, which share all but part of the name
        needs=(Aspect.THING_NAME,),
        lacks=(Aspect.HOME, Aspect.CONTACT),
        learned=dict.fromkeys((Aspect.THING_NAME, *_PARTICULARS), 0.9),
        same_values=_PARTICULARS,
    ),
)


def classes_for(levels: Levels) -> tuple[NonmatchClass, ...]:
    """The classes that these fields can tell from matches and from unrelated pairs."""
    present = set(levels.aspect.tolist())
    households = bool(levels.of_household.any() and not levels.of_household.all())

    def applies(one: NonmatchClass) -> bool:
        if present.intersection(one.lacks):
            return False
        if one.of_household or one.look_alike:
            return households and present >= set(one.needs)
        return present >= set(one.needs) and not present.isdisjoint(one.same_values)

    return tuple(filter(applies, NONMATCH_CLASSES))


def first_probabilities(one: NonmatchClass, levels: Levels, m: Floats) -> Floats:
    """(L,) where EM starts, and what it smooths by."""
    u = levels.product_u
    first = u + sum(levels.of(aspect) * share for aspect, share in one.learned.items()) * (m - u)
    return constrained(one, levels, first, m)


def constrained(one: NonmatchClass, levels: Levels, probabilities: Floats, m: Floats) -> Floats:
    """(L,) the class's probabilities, with its shared aspects at `m` and the others within their limits."""
    learned, held = _learned(one, levels, probabilities, m), _held(one, levels, probabilities)
    return np.select([levels.of(*one.shared), levels.of(*one.learned)], [m, learned], held)


def _learned(one: NonmatchClass, levels: Levels, probabilities: Floats, m: Floats) -> Floats:
    """Blanks are no commoner than among all pairs: fields go blank together, and the class would drift."""
    u, filled = levels.product_u, levels.filled
    learned = np.where(levels.of(*one.never_equal) & levels.exact, u, probabilities)
    among_filled = learned / levels.field_total(learned * filled)
    if one.lives_together:
        least = (
            priors.LEAST_AT_HOME
            * m
            / levels.field_total(m * filled)
            * (levels.of(Aspect.HOME) & levels.exact)
        )
        among_filled = np.maximum(
            among_filled, least * levels.field_total(among_filled * filled * ~levels.exact) / (1 - least)
        )
        among_filled /= levels.field_total(among_filled * filled)
    blank = levels.field_total(np.minimum(probabilities, u) * ~filled)
    return np.where(filled, among_filled * (1 - blank), blank)


def _held(one: NonmatchClass, levels: Levels, probabilities: Floats) -> Floats:
    """Agreement is capped near chance, and what the cap takes off goes to disagreement."""
    u, rare = levels.product_u, (levels.product_u[levels.exact] < priors.RARE)[levels.field]
    identifying = levels.of(
        Aspect.OWN_NAME, Aspect.THING_NAME, Aspect.SURNAME, Aspect.IDENTIFIER
    ) | rare & ~levels.of(Aspect.FURTHER_NAME)
    cap = np.where(
        identifying,
        priors.NAMED_ALIKE * u + np.where(levels.exact, priors.SAME_NAME, priors.SIMILAR_NAME),
        u + np.where(levels.of(Aspect.BIRTH), one.birth_excess, priors.EXCESS),
    )
    # Housemates have one name at least by chance, even if the matches have taken those pairs for now.
    held = np.clip(probabilities, np.minimum(u, priors.SAME_NAME) * levels.of(Aspect.OWN_NAME), cap)
    if one.look_alike:
        # Were these learned, the class could shape itself to the matches that have one bad field.
        of_one_sex = priors.TWINS_OF_ONE_SEX * levels.field_total(u * levels.filled) * levels.exact
        held = np.select([levels.of(one.look_alike.differs_in), levels.of(Aspect.SEX)], [u, of_one_sex], held)
    kept = np.where(levels.filled, held, u) * (levels.level != DISAGREE) * ~levels.of(*one.always_differs)
    rest = np.maximum(1 - levels.field_total(kept), u / 2) * (levels.level == DISAGREE)
    return levels.normalised(np.maximum(kept + rest, 1e-12))
