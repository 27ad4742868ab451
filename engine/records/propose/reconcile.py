"""Adjusting a pair of columns until one person's values agree: date orders, offsets and codes."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from engine.records.clean import dates, text
from engine.records.propose.candidates import Candidate
from engine.records.propose.evidence import ENOUGH, commonest_gap, equality, nearness, translation
from engine.records.propose.pairing import Pair
from engine.records.propose.profile import folded_tally
from engine.records.propose.seed_matches import SeedMatches


def reconcile(left: Candidate, right: Candidate, anchors: SeedMatches) -> Pair:
    if left.orders or right.orders:
        left, right = _same_century(*_same_date_order(left, right, anchors))
    if left.kind in ("age", "year"):
        return _same_origin(left, right, anchors)
    if left.kind in ("sex", "category", "place") and right.tally.usual() <= 60:
        return _same_codes(left, right, anchors)
    return as_measure(left, right, anchors)


def _same_date_order(left: Candidate, right: Candidate, anchors: SeedMatches) -> Pair:
    """A file whose dates read either way takes the order under which they agree with the other file's."""
    if len(left.orders) > 1 and len(right.orders) <= 1:
        turned = _same_date_order(right, left, replace(anchors, a=anchors.b, b=anchors.a))
        return turned[1], turned[0]
    if len(left.orders) > 1 or len(right.orders) <= 1:
        return left, right
    readings = [right.changed(date_order=order) for order in right.orders]
    agreeing = [pc.sum(pc.equal(*anchors.cells(left, one))).as_py() or 0 for one in readings]
    runner_up, best = np.argsort(agreeing, kind="stable")[-2:]
    if agreeing[best] < 2 * agreeing[runner_up] + 3:
        return left, right
    order = right.orders[best]
    note = f"The dates of {right.sample.name} are read {dates.ORDER_WORDS[order]}, as then the files agree."
    return left, replace(readings[best].changed(note=note), orders=(order,))


def _same_century(left: Candidate, right: Candidate) -> Pair:
    """Where either file gives only two digits of the year, both are compared without their centuries."""
    short = [
        one.recipe.date_order != "excel"
        and bool(one.orders)
        and folded_tally(one.sample.columns[one.column]).matching(r"^\d{1,2}\D+\w+\D+\d\d( |$)|^\d{6}$") > 0.5
        for one in (left, right)
    ]
    if short[0] == short[1] or left.kind != "date":
        return left, right
    full = (right if short[0] else left).tally
    years = text.to_numbers(pc.utf8_slice_codeunits(full.values, 0, 4))
    ends = int(np.quantile(years, 0.99, weights=full.counts, method="inverted_cdf")) + 2
    note = "One file has two-digit years, so centuries are not compared."
    return left.changed(note=note, century_ends=ends), right.changed(century_ends=ends)


def _same_origin(left: Candidate, right: Candidate, anchors: SeedMatches) -> Pair:
    """Ages taken years apart differ by a constant, and so do a year of birth and an age counted backwards."""
    x, y = anchors.cells(left, right)
    from_age = [one.recipe.derive == "year-minus-age" for one in (left, right)]
    if len(x) >= ENOUGH:
        gap, gaps = commonest_gap(x, y), np.round(text.to_numbers(x) - text.to_numbers(y))
        if not any(from_age) and (gaps == gap).mean() < max(0.2, 1.5 * (gaps == 0).mean()):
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


def _same_codes(left: Candidate, right: Candidate, anchors: SeedMatches) -> Pair:
    """One file may say 1 and 2 where the other says Married and Single."""
    x, y = anchors.cells(left, right)
    if len(x) < ENOUGH or equality(x, y).kappa > 0.5:
        return left, right
    codes = translation(x, y)
    earlier = {old: codes.get(new, new) for old, new in right.recipe.recode}
    note = f"The codes of {right.sample.name} are translated into those of {left.sample.name}."
    recoded = right.changed(
        note=note, recode=tuple(pair for pair in (codes | earlier).items() if pair[0] != pair[1])
    )
    return (left, recoded) if equality(*anchors.cells(left, recoded)).kappa > 0.7 else (left, right)


def as_measure(left: Candidate, right: Candidate, anchors: SeedMatches) -> Pair:
    """Digits that were taken for a code are a quantity if one person's are close but seldom equal."""
    if left.kind not in ("house-number", "postcode", "identifier") or left.named or right.named:
        return left, right
    x, y = anchors.cells(left, right)
    is_measure = equality(x, y).kappa < 0.2 and nearness(x, y, numeric=True).kappa > 0.4
    return (left.changed("number"), right.changed("number")) if is_measure else (left, right)
