"""Columns of several words that are no person's name: organisations, titles and descriptions."""

import pyarrow.compute as pc

from engine.records.clean.words import spellings, word_set
from engine.records.propose.profile import ValueCounts
from engine.spec.fields import Kind

WORDED_KINDS: tuple[Kind, ...] = ("organisation", "title", "description")

# Shares of a column's values.
LEGAL_FORMS = 0.2  # end in one, as little else does
MARKED = 0.3  # have a legal form or a word of organisations
OFTEN_LONG = 0.3
PHRASES = 0.5
PROSE_LENGTH = 150  # characters; titles seldom pass it
WORDS_OF_A_NAME = 8  # more, and a word such as Systems is a title's
SEEN_ONCE = 0.05  # of the records; with fewer, the values are the labels of a classification, or places


def are_descriptions(words: ValueCounts) -> bool:
    is_long = pc.greater(pc.binary_length(words.values), PROSE_LENGTH)
    return words.share(is_long) > OFTEN_LONG and have_words(words, WORDS_OF_A_NAME)


def are_organisations(words: ValueCounts) -> bool:
    forms = "|".join(sorted(word for word in word_set("legal-forms") if len(word) > 2))
    if words.matching(rf" ({forms})$") > LEGAL_FORMS:
        return True
    if not have_words(words, 2) or not are_varied(words) or have_words(words, WORDS_OF_A_NAME):
        return False
    marks = word_set("organisations")
    marks |= {short for short, whole in spellings("abbreviations").items() if whole in marks}
    endings = "|".join([*sorted(word_set("legal-forms")), "[A-Z] [A-Z] [A-Z]"])
    return words.matching(rf"\b({'|'.join(sorted(marks))})\b|[A-Z]{{3}} ({endings})$") > MARKED


def have_words(words: ValueCounts, fewest: int) -> bool:
    """Whether most of the values have so many."""
    return words.share(pc.greater_equal(pc.count_substring(words.values, " "), fewest - 1)) > PHRASES


def are_varied(words: ValueCounts) -> bool:
    return words.share(words.counts == 1) > SEEN_ONCE
