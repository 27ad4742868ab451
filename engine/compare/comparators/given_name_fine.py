"""Given names, with each band of Jaro-Winkler similarity divided by the number of edits."""

from engine.compare.comparators.given_name import GivenNameComparator
from engine.compare.comparators.surname_fine import FineSurnameComparator


class FineGivenNameComparator(FineSurnameComparator, GivenNameComparator):
    name = "given-name-fine"
    caption = "Spelling, slips, nicknames"
    method = "Jaro-Winkler and edit distance, nicknames, sound and initial"
