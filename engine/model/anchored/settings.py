"""What the anchored model believes before it sees the files, and which of its parts it uses.

An ablation is `replace(SETTINGS, ...)`. A fit keeps the settings that it was made with.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Counts of a prior are pairs that it is worth, so they fade as the files grow."""

    # The parts
    learned_u: bool = True  # between two files, u leaves out the fitted matches
    cohorts: bool = True  # a class of strangers who share a birth date
    combinations: bool = True  # values that go together count once
    near_rarity: bool = True  # near agreement on a common value counts for less
    related: bool = True  # classes of neighbours, families and residents
    look_alikes: bool = True  # classes that differ from a match in one field of its own
    kinds: bool = True  # matches that have moved, or have several slips at once
    bare_matches: bool = True  # matches that have only their names, or only their identifier, in common

    # m
    prior_matches: float = 10.0  # enough to steady a handful of matches, and lost among hundreds
    prior_kind_matches: float = 40.0  # a rare kind of match must not shape itself to a pair or two
    least_blanks: float = 0.1  # of chance; blocking hides such matches, so a blank must not rule one out
    first_bare_share: float = 0.01
    # The files cannot tell a wrong name from a twin's. Each step gives this much of the doubt to the prior.
    prior_pull: float = 0.2

    # Nonmatches
    least_by_chance: float = 0.1  # of the pairs at any level, however many of them look like copies
    prior_holders: float = 3.0  # the shape of the gamma prior on how many people hold a value
    prior_class_pairs: float = 5.0  # that a class's start is worth
    most_same_birth: float = 5.0  # times chance: spouses and classmates are of an age

    class_doubt: float = 0.15  # that things with half alike names are not one, whatever the fit says

    # People
    person_sizes: bool = True  # how many records people have is learned
    prior_people: float = 3.0  # of each size, that say that the sizes are Ewens's
    nearness: float = 0.4  # 1 if only a record's likeliest partners teach m, and 0 if all do alike
    tempering: float = 0.3  # the power of the mean that pools the odds between two groups of records


SETTINGS = Settings()
