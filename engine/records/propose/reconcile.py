"""Adjusting a pair of columns until one person's values agree: date orders, offsets and codes."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from engine.records.clean import dates, text
from engine.records.propose.candidates import Candidate, Pair
from engine.records.propose.evidence import ENOUGH, commonest_gap, equality, nearness, translation
from engine.records.propose.pairing import POOR_KAPPA, TRANSLATED_KAPPA
from engine.records.propose.profile import folded_tally
from engine.records.propose.seed_matches import SeedMatches

MOST_CODES = 60  # a longer list is of names, not of codes to translate
ORDER_MARGIN = (2, 3)  # a date order wins with twice the runner-up's agreeing seeds, and three more
SHORT_YEARS = 0.5  # of a file's dates have two-digit years
LATEST_YEAR = 0.99  # the quantile that ends the century, so that a mistyped year does not
YEARS_TO_SPARE = 2  # for the people beyond that quantile
OFFSET_SHARE = 0.2  # of the seed matches must show one offset
OFFSET_MARGIN = 1.5  # times as many as show none
SELDOM_EQUAL, OFTEN_CLOSE = 0.2, 0.4  # kappas that tell a quantity from a code


def reconcile(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    if left.orders or right.orders:
        left, right = _same_century(*_same_date_order(left, right, seeds))
    if left.kind in ("age", "year"):
        return _same_origin(left, right, seeds)
    if left.kind in ("sex", "category", "place") and right.tally.usual() <= MOST_CODES:
        return _same_codes(left, right, seeds)
    return as_measure(left, right, seeds)


def _same_date_order(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """A file whose dates read either way takes the order under which they agree with the other file's."""
    if len(left.orders) > 1 and len(right.orders) <= 1:
        turned = _same_date_order(right, left, replace(seeds, a=seeds.b, b=seeds.a))
        return turned[1], turned[0]
    if len(left.orders) > 1 or len(right.orders) <= 1:
        return left, right
    readings = [right.changed(date_order=order) for order in right.orders]
    agreeing = [pc.sum(pc.equal(*seeds.cells(left, one))).as_py() or 0 for one in readings]
    runner_up, best = np.argsort(agreeing, kind="stable")[-2:]
    times, more = ORDER_MARGIN
    if agreeing[best] < times * agreeing[runner_up] + more:
        return left, right
    order = right.orders[best]
    note = f"The dates of {right.sample.name} are read {dates.ORDER_WORDS[order]}, as then the files agree."
    return left, replace(readings[best].changed(note=note), orders=(order,))


def _same_century(left: Candidate, right: Candidate) -> Pair:
    """Where either file gives only two digits of the year, both are compared without their centuries."""
    short = [
        one.recipe.date_order != "excel"
        and bool(one.orders)
        and folded_tally(one.sample.columns[one.column]).matching(r"^\d{1,2}\D+\w+\D+\d\d( |$)|^\d{6}$")
        > SHORT_YEARS
        for one in (left, right)
    ]
    if short[0] == short[1] or left.kind != "date":
        return left, right
    full = (right if short[0] else left).tally
    years = text.to_numbers(pc.utf8_slice_codeunits(full.values, 0, 4))
    ends = int(np.quantile(years, LATEST_YEAR, weights=full.counts, method="inverted_cdf")) + YEARS_TO_SPARE
    note = "One file has two-digit years, so centuries are not compared."
    return left.changed(note=note, century_ends=ends), right.changed(century_ends=ends)


def _same_origin(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """The pair with any constant offset removed, as between ages that were taken years apart."""
    x, y = seeds.cells(left, right)
    from_age = [one.recipe.derive == "year-minus-age" for one in (left, right)]
    if len(x) >= ENOUGH:
        gap, gaps = commonest_gap(x, y), np.round(text.to_numbers(x) - text.to_numbers(y))
        if not any(from_age) and (gaps == gap).mean() < max(OFFSET_SHARE, OFFSET_MARGIN * (gaps == 0).mean()):
            return left, right
    elif any(from_age) and left.tally.filled and right.tally.filled:
        gap = round(np.nanmedian(text.to_numbers(left.cells)) - np.nanmedian(text.to_numbers(right.cells)))
    else:
        return left, right
    if from_age[0]:
        return left.changed(note=f"The year is {-gap} minus the age.", offset=-gap), right
    if from_age[1]:
        return left, right.changed(note=f"The year is {gap} minus the age.", offset=gap)
    direction = "lower" if gap > 0 else "higher"
    note = f"The same people's values are {abs(gap)} {direction} in {right.sample.name}; that is allowed for."
    return left, right.changed(note=note, offset=gap) if gap else right


def _same_codes(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """The pair with the second file's codes translated, as 1 and 2 into Married and Single."""
    x, y = seeds.cells(left, right)
    if len(x) < ENOUGH or equality(x, y).kappa > POOR_KAPPA:
        return left, right
    codes = translation(x, y)
    earlier = {old: codes.get(new, new) for old, new in right.recipe.recode}
    note = f"The codes of {right.sample.name} are translated into those of {left.sample.name}."
    recoded = right.changed(
        note=note, recode=tuple(pair for pair in (codes | earlier).items() if pair[0] != pair[1])
    )
    return (
        (left, recoded) if equality(*seeds.cells(left, recoded)).kappa > TRANSLATED_KAPPA else (left, right)
    )


def as_measure(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """Digits that were taken for a code are a quantity if one person's are close but seldom equal."""
    if left.kind not in ("house-number", "postcode", "identifier") or left.named or right.named:
        return left, right
    x, y = seeds.cells(left, right)
    is_measure = equality(x, y).kappa < SELDOM_EQUAL and nearness(x, y, numeric=True).kappa > OFTEN_CLOSE
    return (left.changed("number"), right.changed("number")) if is_measure else (left, right)
