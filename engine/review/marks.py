"""Where two texts differ, as spans to underline."""

import re

from rapidfuzz.distance import Hamming, Levenshtein

Span = tuple[int, int]

WORTH_ALIGNING = 0.5  # below this, letters in common are chance, and marking around them only distracts
_LONG = 5  # words; a longer text is read, and marked, word by word
_WORD = re.compile(r"[^\s,;|/^.-]+")
_LISTED = re.compile(r"[^\s;,|*](?:[^;,|*\n]*[^\s;,|*])?")


def folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _reordered(one: str, other: str) -> bool:
    words = _words(one), _words(other)
    return words[0] != words[1] and sorted(words[0]) == sorted(words[1]) and not one[:1].isdigit()


def _own_words(text: str, other: str) -> tuple[Span, ...]:
    shared = set(_words(other))
    return tuple(word.span() for word in _WORD.finditer(text) if word.group().casefold() not in shared)


def differences(one: str, other: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """Where each text departs from the other in their shortest edit alignment, letter case aside."""
    if max(len(_words(one)), len(_words(other))) > _LONG:
        return _own_words(one, other), _own_words(other, one)
    left, right = ([letter.casefold() for letter in text] for text in (one, other))
    if Levenshtein.normalized_similarity(left, right) < WORTH_ALIGNING or _reordered(one, other):
        return _own_words(one, other), _own_words(other, one)
    # Of equally short alignments, the one that shifts nothing keeps the parts of a date in place.
    in_place = len(left) == len(right) and Hamming.distance(left, right) == Levenshtein.distance(left, right)
    edits = [
        edit for edit in (Hamming if in_place else Levenshtein).opcodes(left, right) if edit.tag != "equal"
    ]
    return (
        tuple((edit.src_start, edit.src_end) for edit in edits if edit.src_end > edit.src_start),
        tuple((edit.dest_start, edit.dest_end) for edit in edits if edit.dest_end > edit.dest_start),
    )


def list_differences(one: str, other: str) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The values that the other lacks, if the two share any. Lists cannot be aligned letter by letter."""
    values = [
        {folded(found.group()): found.span() for found in _LISTED.finditer(text)} for text in (one, other)
    ]
    if shared := values[0].keys() & values[1].keys():
        first, second = (tuple(span for value, span in own.items() if value not in shared) for own in values)
        return first, second
    return (
        differences(one, other)
        if max(map(len, values)) < 2
        else (_own_words(one, other), _own_words(other, one))
    )
