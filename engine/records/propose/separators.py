"""Whether a column's cells are lists, and what parts their values.

A list has values of one sort, in varying numbers. That tells it from "Smith, Ann" or "12 High St; Leeds".
"""

import re

import numpy as np
import pyarrow.compute as pc

from engine.records.clean.several import cut_apart
from engine.records.propose.profile import ValueCounts

PLAIN_SEPARATORS = (";", "|", "**", "\n")  # which part little but lists
# Values that are known by their shape alone, and all that may part them
SHAPES = {
    r"^[^@\s,;/|]+@[^@\s,;/|]+$": (*PLAIN_SEPARATORS, ",", "/", " "),
    r"^[+(]{0,2}(\d[-() ]{0,2}){7,15}$|^\d{3}\.\d{3}\.\d{4}$": (*PLAIN_SEPARATORS, ",", "/", " or "),
    r"^((FLAT|APT) \w+, )?\d{1,5}[A-Z]? [A-Z]{2,}\b.* [A-Z]{2}": PLAIN_SEPARATORS[:2],
}
CODE_OR_PERSON = r"^([A-Z]+\d[A-Z\d.]*|[A-Z][A-Z.'-]*( [A-Z.'-]+){1,3})$"  # which commas may part
ANY_SEPARATOR = r"[;|,/\n]|\*\*|@.*@|\d OR "
FEWEST_LISTS = 3
VALUES_TRIED = 3000
LONGEST_VALUE = 60  # characters, on average; longer ones are clauses

# Shares
SOME_LISTS, MANY_LISTS = 0.01, 0.2  # of the cells
SHAPED = 0.8  # of the values, which leaves room for slips
ONE_COUNT = 0.9  # of the cells; if more have the same number of parts, the parts are different things
SAME_POOL = 0.3  # of the later values also come first in some cell
ALIKE = 0.75  # the first values' length over the later ones', or the reverse


def find_separators(folded: ValueCounts) -> tuple[str, ...]:
    """Empty unless the cells are lists."""
    step = len(folded.values) // VALUES_TRIED + 1
    cells = ValueCounts(folded.values[::step], folded.counts[::step], folded.records)
    if cells.having(ANY_SEPARATOR) * cells.filled < max(FEWEST_LISTS, SOME_LISTS * cells.filled):
        return ()
    for shape, possible in SHAPES.items():
        if (used := _used(cells, possible)) and _are_shaped(cells, used, shape):
            return used
    if (used := _used(cells, PLAIN_SEPARATORS)) and _are_of_one_sort(cells, used, by_looks=True):
        return used
    commas = _used(cells, (",",))
    if (
        commas
        and _are_shaped(cells, commas, CODE_OR_PERSON)
        and _are_of_one_sort(cells, commas, by_looks=False)
    ):
        return commas
    return ()


def listed_values(cells: ValueCounts, separators: tuple[str, ...]) -> ValueCounts:
    """The counts of the values in the lists."""
    values, owners = cut_apart(cells.values, separators)
    counts = ValueCounts.of(values, cells.counts[owners])
    return ValueCounts(counts.values, counts.counts, cells.records - cells.filled + counts.filled)


def _used(cells: ValueCounts, separators: tuple[str, ...]) -> tuple[str, ...]:
    """Those that stand between two values. A space counts only with no other beside it."""
    between = {
        one: r"[^\s,;/|] +[^\s,;/|]" if one == " " else rf"\S\s*{re.escape(one)}\s*\S" for one in separators
    }
    return tuple(one for one in separators if cells.having(f"(?i){between[one]}") > 0)


def _are_shaped(cells: ValueCounts, separators: tuple[str, ...], shape: str) -> bool:
    values, owners = cut_apart(cells.values, separators)
    filled = np.asarray(pc.not_equal(values, ""), bool)
    fits, owners = np.asarray(pc.match_substring_regex(values, shape), bool)[filled], owners[filled]
    in_lists = np.bincount(owners)[owners] > 1
    return (
        len(np.unique(owners[in_lists])) >= FEWEST_LISTS and min(fits.mean(), fits[in_lists].mean()) > SHAPED
    )


def _are_of_one_sort(cells: ValueCounts, separators: tuple[str, ...], by_looks: bool) -> bool:
    """Whether a cell's later values come from the same pool as the first, or else look like them."""
    values, owners = cut_apart(cells.values, separators)
    sizes, is_first = np.bincount(owners), np.diff(owners, prepend=-1) > 0
    first, later = (
        ValueCounts.of(values.filter(some), cells.counts[owners[some]]) for some in (is_first, ~is_first)
    )
    if (
        (sizes > 1).sum() < FEWEST_LISTS
        or cells.share(sizes > 1) < SOME_LISTS
        or np.bincount(sizes, cells.counts)[2:].max() > ONE_COUNT * cells.filled
        or max(first.mean_length, later.mean_length) > LONGEST_VALUE
    ):
        return False
    if later.share(pc.is_in(later.values, first.values)) > SAME_POOL:
        return True
    shorter, longer = sorted((first.mean_length, later.mean_length))
    same_digits = abs(first.matching(r"\d") - later.matching(r"\d")) < 1 - ALIKE
    return by_looks and cells.share(sizes > 1) > MANY_LISTS and shorter > ALIKE * longer and same_digits
