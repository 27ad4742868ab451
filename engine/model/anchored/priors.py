"""What the anchored model believes before it sees the files: its tuned constants, each with its reason.

EM finds a class of similar pairs. Only this knowledge says that it is the class of matches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from engine.compare.comparisons import BLANK, FieldLevels


class Aspect(IntEnum):
    """What a field says about a person, which decides who else may share its value."""

    OWN_NAME = auto()  # the first given name, or the full name
    FURTHER_NAME = auto()  # middle names and initials
    SURNAME = auto()
    BIRTH = auto()
    SEX = auto()
    SUFFIX = auto()  # such as Jr, which exists to tell namesakes apart
    IDENTIFIER = auto()
    CONTACT = auto()  # a person's own, though a family may use one
    HOME = auto()  # a household's, and few others'
    LOCALITY = auto()  # a household's, and many others'
    OTHER = auto()
    THING_NAME = auto()  # of an organisation, a product or a work, where the records are not of people


_BY_KIND = {
    "given-name": Aspect.OWN_NAME, "full-name": Aspect.OWN_NAME, "initial": Aspect.FURTHER_NAME,
    "date": Aspect.BIRTH, "year": Aspect.BIRTH, "age": Aspect.BIRTH, "sex": Aspect.SEX,
    "identifier": Aspect.IDENTIFIER, "name-suffix": Aspect.SUFFIX,
    "email": Aspect.CONTACT, "phone": Aspect.CONTACT,
}  # fmt: skip
_HOME_KINDS = ("house-number", "flat", "street", "phone")
_THING_KINDS, _PERSON_KINDS = ("organisation", "title"), ("given-name", "surname", "full-name")
_MOSTLY_BLANK = 0.8  # of the pairs, as for the name of a contact
RARE = 0.002  # a field on which fewer random pairs agree singles out a person or a home, whatever its kind


def aspects_of(fields: Sequence[FieldLevels]) -> list[Aspect]:
    aspects: list[Aspect] = []
    for field in fields:
        rare = field.u[-1] < RARE * (1 - field.u[BLANK])
        if field.role == "person" or field.kind == "email":
            aspect = _BY_KIND.get(field.kind, Aspect.IDENTIFIER if rare else Aspect.OTHER)
        elif field.kind == "surname":
            aspect = Aspect.SURNAME
        else:
            aspect = Aspect.HOME if rare or field.kind in _HOME_KINDS else Aspect.LOCALITY
        aspects.append(Aspect.FURTHER_NAME if aspect == Aspect.OWN_NAME and aspect in aspects else aspect)
    # Where no field describes a person, a record is a home, and the finest part of its address names it.
    kinds = [field.kind for field in fields]
    things = [kinds.index(kind) for kind in _THING_KINDS if kind in kinds]
    if things and not any(one.kind in _PERSON_KINDS and one.u[BLANK] < _MOSTLY_BLANK for one in fields):
        aspects = [
            Aspect.CONTACT if kind == "phone" else one for kind, one in zip(kinds, aspects, strict=True)
        ]
        aspects[things[0]] = Aspect.THING_NAME
        return aspects
    finest = [kinds.index(kind) for kind in ("flat", "house-number") if kind in kinds]
    if finest and all(field.role == "household" for field in fields):
        aspects[finest[0]] = Aspect.OWN_NAME
    return aspects


def known_by_name(aspects: Sequence[Aspect]) -> bool:
    """Whether the records are of things with no address or contact.

    Nothing then tells many things of one name from many records of one thing, and the latter is assumed.
    """
    return Aspect.THING_NAME in aspects and Aspect.HOME not in aspects and Aspect.CONTACT not in aspects


@dataclass(frozen=True)
class MatchPrior:
    """Shares of the matches that have the field in both records."""

    partial: float  # typically agree in part
    disagree: float  # typically disagree outright
    most_disagree: float = 1.0  # a class that disagrees more often is not one of matches


# Names are misspelt, but seldom replaced, except a surname at marriage. People move and change their phone.
MATCH_PRIORS = {
    Aspect.OWN_NAME: MatchPrior(0.2, 0.02, 0.25),
    Aspect.SURNAME: MatchPrior(0.15, 0.04, 0.4),
    Aspect.BIRTH: MatchPrior(0.1, 0.02, 0.35),
    Aspect.THING_NAME: MatchPrior(0.6, 0.02, 0.25),
    Aspect.SEX: MatchPrior(0.0, 0.01, 0.15),
    Aspect.SUFFIX: MatchPrior(0.0, 0.01, 0.05),
    Aspect.IDENTIFIER: MatchPrior(0.1, 0.05),
}
TELLING_HOUSEMATES_APART = (Aspect.OWN_NAME, Aspect.THING_NAME, Aspect.BIRTH)  # the first that the files have
VAGUE_MATCH_PRIOR = MatchPrior(0.2, 0.1)
PRIOR_MATCHES = 10.0  # the matches that a typical m counts for: enough to steady a handful, lost in hundreds
PRIOR_CHANCE_MATCHES = 0.5  # ... and that u counts for, so that a level that no match shows weighs little

LEAST_SHARE_UNRELATED = 0.1  # of the pairs at any level, however many matches are taken out of u
CLASS_SMOOTHING = 5.0  # pairs that a nonmatch class's start counts for, so that it cannot shape itself to one
CLASS_PRIOR_PAIRS = 0.5  # added to each nonmatch class, since a small file can hide one
FEWEST_PAIRS = 1e-3  # keeps a class's log-odds finite
LEFTOVER_PRIOR_PAIRS = 5.0  # that say that unmatched records are no likelier than others to be related

# Different people agree a little beyond chance: families favour some names, and marry within an age group.
# Without these caps, a class of nonmatches could take over the matches.
EXCESS = 0.03
NAMED_ALIKE, SAME_NAME, SIMILAR_NAME = 1.5, 0.02, 0.003  # on identifying fields: times u, plus a little
SAME_AGE = 0.25  # the excess on a year or age, among spouses and the residents of an institution
LEAST_AT_HOME = 0.4  # of m, on a home's fields; a family class with less would drift off to fit a whole town
TWINS_OF_ONE_SEX = 2 / 3  # a third of twins are identical, and half of the rest
# How much of a look-alike class each M-step gives back to the prior. It does not shrink as files grow,
# because no number of pairs tells a twin from a wrong name where the two look the same.
PRIOR_PULL = 0.2

# The kinds of match
FIRST_MOVERS, FIRST_CARELESS = 0.1, 0.1  # their shares
FIRST_UNCHANGED = 0.15  # how far a mover's household fields start from chance towards m
FIRST_SURNAMES_KEPT = 0.9  # the same for a surname
FIRST_SLIP_FACTOR = 4.0  # the odds of a slip in a careless record over those in another
SLIP_FACTORS = (1.5, 20.0)  # its limits: at 1 EM could not leave, and far beyond 20 nothing would agree
KIND_PRIOR_MATCHES = 40.0  # that the start counts for: a rare kind must not shape itself to a pair or two

WHOLE_SWAPS = 0.8  # of the swaps that one name shows, the other shows too; in the rest it is misspelt as well

LEAST_INTERACTION = 0.1  # in log-odds; a smaller one changes no decision, and is mostly noise
# Names follow sex, origin and fashion, but loosely. A stronger interaction is really the matches.
MOST_NAME_INTERACTION = 1.0

# Clusters
# Where a name is all that a thing is known by, EM starts with even odds at least this far up its levels,
EVEN_CLOSENESS = 0.6
FIRST_ODDS_OF_NAME = 100.0  # and with these for the same name
MOST_VARIANTS = 5.0  # pairs of one range, for each record
CLOSEST_VARIANTS = 0.02  # those with the same name, at most, for each that is halfway up the name's levels

LEAST_PARTNER = 0.05  # a less likely pair makes no record another's partner
MOST_PARTNERS = 256  # that are read for one pair; beyond that a sample does as well
OWN_RECORDS = 3  # added to a value's count: the pair's own two, and one that shrinks the term in small files
SURE_POWER = 4  # how sure a partner is: its probability to this power, so that doubts do not add up
RELATED_POWER = 5  # from logistic regressions on files with known entities, which gave from 2 to 20
RIVAL_ODDS = 1.5  # against a pair, for each partner of another entity; more would part large noisy entities
PARTNERS_VOUCHED = 4  # by each shared one, since a noisy record resembles only some records of its entity
