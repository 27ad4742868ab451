"""A field's scale: the levels that its comparisons can take, in plain words. This needs the spec alone."""

from collections.abc import Sequence

from engine.compare.comparator import Level, LevelScale
from engine.compare.comparators import comparator_of, comparators
from engine.compare.list_levels import sharing_levels
from engine.errors import PairdeskError
from engine.spec.fields import Field

MAX_CUTS = 6


def scale(field: Field) -> LevelScale:
    """Blank, disagreement, ever closer agreement, and last exact agreement. A pair takes its highest."""
    swapped = [Level("swapped", swapped_label(field.swaps_with), 2)] if field.swaps_with else []
    return (
        Level("blank", "blank", 0),
        Level("disagree", "different", 1),
        *comparator_of(field).levels(_checked_cuts(field), swapped),
        *(sharing_levels(field.has_main_value) if field.has_several else ()),
        Level("exact", "exact", 4),
    )


def swapped_label(partner: str) -> str:
    """Saved comparisons say by this label alone which fields can change places."""
    return f"swapped with {partner}"


def default_cuts(field: Field) -> tuple[float, ...]:
    return comparator_of(field).default_cuts(field)


def comparator_choices(field: Field) -> list[tuple[str, str]]:
    """The name and caption of each comparator that suits the field, and of its own even if unknown."""
    captions = {field.comparator: field.comparator} | {
        name: one.caption
        for name, one in comparators().items()
        if (one.is_offered and (not one.kinds or field.kind in one.kinds)) or name == field.comparator
    }
    return sorted(captions.items(), key=lambda choice: choice[1])


def check_comparators(fields: Sequence[Field]) -> None:
    """Refuse an unknown comparator, or cuts that a comparator cannot take."""
    for field in fields:
        scale(field)


def _checked_cuts(field: Field) -> list[float]:
    comparator, usual = comparator_of(field), default_cuts(field)
    if field.cuts and not usual:
        raise PairdeskError(f'The field "{field.name}" has cuts, but "{field.comparator}" takes none.')
    cuts = sorted(set(field.cuts or usual))
    if len(cuts) > MAX_CUTS:
        raise PairdeskError(f'The field "{field.name}" has {len(cuts)} cuts; the limit is {MAX_CUTS}.')
    if not all(map(comparator.allows_cut, cuts)):
        raise PairdeskError(f'The cuts of the field "{field.name}" must be {comparator.cut_rule}.')
    return cuts
