"""The levels that a field's comparisons can take, in plain words. This needs the spec alone."""

from dataclasses import dataclass
from typing import Literal

from engine.errors import PairdeskError
from engine.spec.fields import Field

WINKLER_CUTS = (0.66, 0.88, 0.94)
MAX_CUTS = 6
# Similarity above this says more than a shared sound or a nickname does.
_CLOSE = 0.85

Test = Literal[
    "blank", "disagree", "similarity", "edits", "difference", "date", "initial", "swapped", "sound",
    "variant", "exact",
]  # fmt: skip


@dataclass(frozen=True)
class Level:
    test: Test
    label: str
    grade: int  # its state in Winkler's base 5
    cut: float = 0.0


DATE_LEVELS = (
    Level("date", "within a year", 1),
    Level("date", "two digits differ", 2),
    Level("date", "two of day, month and year agree", 2),
    Level("date", "agree as far as known", 3),
    Level("date", "day and month swapped", 3),
    Level("date", "one typing error", 3),
)


def scale(field: Field) -> tuple[Level, ...]:
    """Blank, disagreement, ever closer agreement, and last exact agreement. A pair takes its highest."""
    return (
        Level("blank", "blank", 0),
        Level("disagree", "different", 1),
        *_partial_levels(field),
        Level("exact", "exact", 4),
    )


def default_cuts(field: Field) -> tuple[float, ...]:
    """Where the levels part unless the field says otherwise; empty for a comparator that takes no cuts."""
    if field.comparator in ("exact", "date"):
        return ()
    if field.comparator == "edit-distance":
        return (1, 2)
    if field.comparator == "number":
        return (2, 10) if field.kind == "house-number" else (1, 2, 5)
    return WINKLER_CUTS


def _partial_levels(field: Field) -> list[Level]:
    cuts = _checked_cuts(field)
    swapped = [Level("swapped", f"swapped with {field.swaps_with}", 2)] if field.swaps_with else []
    match field.comparator:
        case "exact":
            return swapped
        case "date":
            return [*swapped, *DATE_LEVELS]
        case "edit-distance":
            return [*swapped, *_distance_levels("edits", cuts)]
        case "number":
            return [*swapped, *_distance_levels("difference", cuts)]
        case "given-name":
            alike = [
                Level("initial", "initial agrees", 2),
                *swapped,
                Level("sound", "sounds alike", 2),
                Level("variant", "nickname or part of a double name", 3),
            ]
        case "surname":
            alike = [
                *swapped,
                Level("sound", "sounds alike", 2),
                Level("variant", "part of a double name", 3),
            ]
        case _:
            alike = swapped
    similar = [
        Level("similarity", f"similarity above {cut:g}", 1 + sum(cut >= at for at in WINKLER_CUTS), cut)
        for cut in cuts
    ]
    loose = sum(cut < _CLOSE for cut in cuts)
    return [*similar[:loose], *alike, *similar[loose:]]


def _distance_levels(test: Test, cuts: list[float]) -> list[Level]:
    def label(cut: float) -> str:
        if test == "difference":
            return f"within {cut:g}"
        return "one typing error" if cut == 1 else f"up to {cut:g} typing errors"

    return [Level(test, label(cut), 3 if cut == cuts[0] else 2, cut) for cut in reversed(cuts)]


def _checked_cuts(field: Field) -> list[float]:
    if field.cuts and not default_cuts(field):
        raise PairdeskError(f'The field "{field.name}" has cuts, but "{field.comparator}" takes none.')
    cuts = sorted(set(field.cuts or default_cuts(field)))
    if len(cuts) > MAX_CUTS:
        raise PairdeskError(f'The field "{field.name}" has {len(cuts)} cuts; the limit is {MAX_CUTS}.')
    if field.comparator == "edit-distance":
        valid, rule = all(cut >= 1 and cut % 1 == 0 for cut in cuts), "whole numbers of typing errors, from 1"
    elif field.comparator == "number":
        valid, rule = all(cut > 0 for cut in cuts), "differences above 0"
    else:
        valid, rule = all(0 < cut < 1 for cut in cuts), "similarities between 0 and 1"
    if not valid:
        raise PairdeskError(f'The cuts of the field "{field.name}" must be {rule}.')
    return cuts
