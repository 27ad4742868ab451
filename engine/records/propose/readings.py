"""The ways to read two columns so that one record's values agree: as which kind, in which units and codes.

Seed matches choose among them. Without any, the first stands.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow.compute as pc

from engine.plural import counted
from engine.records.clean import dates, text
from engine.records.propose.candidates import FROM_AGE, VAGUE, Candidate, Pair
from engine.records.propose.evidence import ENOUGH, MOSTLY, PLAIN_EVIDENCE, equality, gaps_between
from engine.records.propose.headings import is_about_birth
from engine.records.propose.kinds import could_be_day_numbers
from engine.records.propose.profile import typed_tally
from engine.records.propose.recognition import TIMES
from engine.records.propose.seed_matches import GENERATION, SeedMatches

SELDOM = 0.3  # the kappa below which equal values are too few for a code
MOST_EVENTS = 3  # of a file, at which an age may have been taken
MOST_CODES = 60  # a longer list is of names, not of codes to translate
SEEDS_A_CODE = 5  # with fewer, any codes can be made to agree
ORDER_MARGIN = (2, 3)  # a date order wins with twice the runner-up's agreeing seeds, and three more
LATEST_YEAR, YEARS_TO_SPARE = 0.99, 2  # a century ends so long after that quantile, whatever is mistyped
ONE_UNIT, ANOTHER_UNIT = 1.1, 1.5  # the quartiles of a conversion's ratios are closer, and two units further
OFFSET_SHARE, OFFSET_MARGIN = 0.2, 1.5  # of the seeds must show an offset, and so many times those with none
TRANSLATED = 0.6  # the kappa that a translation must reach, since it is fitted to the seeds
NEVER_CONVERTED = ("date", "name-suffix", "coordinates")


def readings(left: Candidate, right: Candidate, events: Sequence[Candidate] = ()) -> list[Pair]:
    """Pairs of one kind; none if the two cannot be one thing. `events` are either file's dates and years."""
    contents = {left.content, right.content}
    if left.is_hashed or right.is_hashed:
        said = left.stands_for or right.stands_for
        is_ready = left.stands_for == right.stands_for
        both = (
            (left, right) if is_ready else (replace(left, stands_for=said), replace(right, stands_for=said))
        )
        return [both] if left.is_hashed == right.is_hashed else []
    if contents <= set(TIMES) or "date" in contents:
        ways = [
            way
            for as_time in (_as_years, _as_dates)
            for way in _both(left, right, *(as_time(one, events) for one in (left, right)))
        ]
        if len(contents) > 1:
            return ways
        return [
            (left, right),
            *(
                way
                for way in ways
                if all(len(one.recipe.columns) > 1 for one in way) and left.content == "age"
            ),
        ]
    if len(contents) > 1 and (
        contents & set(NEVER_CONVERTED) or "flat" in (left.recipe.part, right.recipe.part)
    ):
        return []
    leader = max(
        (left, right),
        key=lambda one: (
            one.content in ("initial", "description"),
            one.named,
            one.recognised,
            one.content == "number",
            one.content not in VAGUE,
            one.tally.filled,
        ),
    )
    kinds = [leader.content, *(one.content for one in (left, right) if one.content == "identifier")]
    if not (leader.named or leader.recognised) and all(
        one.tally.matching(r"^-?[\d.]+$") > MOSTLY for one in (left, right)
    ):
        kinds.append("number")  # digits are a quantity if one record's are close but seldom equal
    return [
        pair
        for kind in dict.fromkeys(kinds)
        for pair in _both(left, right, [left.changed(kind)], [right.changed(kind)])
    ]


def best_reading(ways: Sequence[Pair], seeds: SeedMatches) -> Pair:
    """Each is adjusted to suit the seeds. A later one must do plainly better than the first."""
    ways = [_adjusted(*way, seeds) for way in ways]
    if (
        len(ways) == 1
        or len(seeds) < ENOUGH
        or (ways[0][0].content not in TIMES and equality(*seeds.cells(*ways[0])).kappa > SELDOM)
    ):
        return ways[0]
    first = seeds.agreement(ways[0]).log_bayes_factor
    best = max(ways, key=lambda way: seeds.agreement(way).log_bayes_factor)
    return best if seeds.agreement(best).log_bayes_factor > max(first, 0) + PLAIN_EVIDENCE else ways[0]


def _both(left: Candidate, right: Candidate, ours: list[Candidate], theirs: list[Candidate]) -> list[Pair]:
    return [(one, one) for one in ours] if left is right else list(product(ours, theirs))


def _as_years(time: Candidate, events: Sequence[Candidate]) -> list[Candidate]:
    if time.content == "age":
        return [time.changed("year", derive="year-minus-age"), *_at_events(time, events, "year")]
    if time.content == "date":
        note = "The other file has no full date like it, so only the year is used."
        return [time.changed("year", note, derive=time.recipe.derive or "year-of-date")]
    return [time] if time.content == "year" else []


def _as_dates(time: Candidate, events: Sequence[Candidate]) -> list[Candidate]:
    if time.content == "age":
        return _at_events(time, events, "date")
    if time.content == "date":
        return [time]
    is_days = not time.named and not time.recipe.derive and could_be_day_numbers(time.tally)
    return [time.changed("date", date_order="excel")] if is_days else []


def _at_events(age: Candidate, events: Sequence[Candidate], content: str) -> list[Candidate]:
    """The births that an age allows, row by row, if it was taken at one of its file's events."""
    own = [
        one
        for one in events
        if one.sample is age.sample
        and one.content == content
        and not one.recipe.derive
        and len(one.orders) < 2
        and not is_about_birth(one.column)
    ]
    return [
        age.changed(
            one.content,
            f'The birth follows from "{age.column}" at "{one.column}".',
            columns=(one.column, age.column),
            derive=f"{content}-minus-age",
            date_order=one.recipe.date_order,
            year_months=one.recipe.year_months,
            missing=(*age.recipe.missing, *one.recipe.missing),
        )
        for one in own[:MOST_EVENTS]
    ]


def _adjusted(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    if left.is_hashed:
        return left, right
    if left is right:
        return _as_event(left, right, seeds) if left.content in TIMES else (left, right)
    if left.orders or right.orders:
        left, right = _same_date_order(left, right, seeds)
    if left.content in TIMES:
        left, right = _same_century(left, right)
        return _as_event(*(_same_origin(left, right, seeds) if left.kind != "date" else (left, right)), seeds)
    if left.kind == "number":
        return _same_unit(left, right, seeds)
    return (
        _same_codes(left, right, seeds)
        if left.kind in ("sex", "category", "place", "text")
        else (left, right)
    )


def _as_event(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """A time is no birth if one person's differ, and by less than a generation. A usual lag is removed."""
    x, y = seeds.cells(left, right)
    is_said = any(
        is_about_birth(one.column) or one.content == "age" or one.recipe.derive in FROM_AGE
        for one in (left, right)
    )
    if is_said or len(x) < ENOUGH or (left.recognised and not seeds.by_name):
        return left, right
    years = gaps_between(x, y, left.kind) / (365 if left.kind == "date" else 1)
    is_slip = (
        left.kind == "year" and np.mean(years <= 1) > MOSTLY
    )  # years of birth are often reckoned from ages
    if np.mean(years == 0) > 1 - MOSTLY or np.median(years) > GENERATION or is_slip:
        return left, right
    if left.recognised and equality(*seeds.surest.cells(left, right)).kappa > MOSTLY:
        return left, right  # the other seeds are namesakes
    events = [
        one.changed("event-date" if one.kind == "date" else "number").in_family(one.family or 1)
        for one in dict.fromkeys((left, right))
    ]
    if left is right or left.kind != "date":
        return events[0], events[-1]
    with np.errstate(invalid="ignore"):  # two dates without a year
        gaps = np.nan_to_num(dates.day_range(x)[0] - dates.day_range(y)[0], posinf=0, neginf=0)
    low, lag, high = np.quantile(gaps, (0.25, 0.5, 0.75), method="nearest").astype(int).tolist()
    usual = f"{counted(abs(lag), 'day')} {'earlier' if lag > 0 else 'later'}"
    note = f"Its dates in {right.sample.name} are usually {usual}; that is allowed for."
    return events[0], events[1].changed(note=note, offset=lag) if low * high > 0 else events[1]


def _same_date_order(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """A file whose dates read either way takes the order under which they agree with the other file's."""
    if len(left.orders) > 1 and len(right.orders) <= 1:
        turned = _same_date_order(right, left, SeedMatches(seeds.b, seeds.a, seeds.surprise))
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

    def is_short(one: Candidate) -> bool:
        if one.content == "year" and not one.recipe.derive:
            return one.tally.matching(r"^\d\d?$") > MOSTLY
        spelt = one.orders and one.recipe.date_order != "excel" and not one.recipe.year_months
        pattern = r"^\d{1,2}\D+\w+\D+\d\d( |$)|^\d{6}$"
        return bool(spelt) and typed_tally(one.sample, one.column).matching(pattern) > MOSTLY

    full = right if is_short(left) else left
    if is_short(left) == is_short(right) or not full.tally.filled or FROM_AGE.count(full.recipe.derive):
        return left, right
    years = text.to_numbers(pc.utf8_slice_codeunits(full.tally.values, 0, 4))
    ends = (
        int(np.quantile(years, LATEST_YEAR, weights=full.tally.counts, method="inverted_cdf"))
        + YEARS_TO_SPARE
    )
    note = "One file has two-digit years, so centuries are not compared."
    return left.changed(note=note, century_ends=ends), right.changed(century_ends=ends)


def _same_origin(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """The pair with any constant offset removed, as between ages that were taken years apart."""
    x, y = map(text.to_numbers, seeds.cells(left, right))
    undated = [
        one.recipe.derive == "year-minus-age" and len(one.recipe.columns) == 1 for one in (left, right)
    ]
    if len(x) >= ENOUGH:
        gaps = np.round(x - y)
        gap = int(Counter(gaps).most_common(1)[0][0])
        shown = (gaps == gap).mean() > max(OFFSET_SHARE, OFFSET_MARGIN * (gaps == 0).mean())
        if not shown and not any(undated):
            return left, right
    elif any(undated) and left.tally.filled and right.tally.filled:
        gap = round(np.nanmedian(text.to_numbers(left.cells)) - np.nanmedian(text.to_numbers(right.cells)))
    else:
        return left, right
    if undated[0]:
        return left.changed(note=f"The year is {-gap} minus the age.", offset=-gap), right
    if undated[1]:
        return left, right.changed(note=f"The year is {gap} minus the age.", offset=gap)
    direction = "lower" if gap > 0 else "higher"
    note = f"The same people's values are {abs(gap)} {direction} in {right.sample.name}; that is allowed for."
    return left, right.changed(note=note, offset=gap)


def _same_unit(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """The pair with the second file's quantities in the unit of the first's, as minutes into seconds."""
    x, y = map(text.to_numbers, seeds.cells(left, right))
    ratios = x[x * y > 0] / y[x * y > 0]
    if len(ratios) < ENOUGH:
        return left, right
    low, ratio, high = np.quantile(ratios, (0.25, 0.5, 0.75))
    if high > ONE_UNIT * low or 1 / ANOTHER_UNIT < ratio < ANOTHER_UNIT:
        return left, right
    scale = float(f"{ratio:.3g}")
    return left, right.changed(
        note=f"The values of {right.sample.name} are multiplied by {scale:g}, to be in one unit.", scale=scale
    )


def _same_codes(left: Candidate, right: Candidate, seeds: SeedMatches) -> Pair:
    """The pair with the finer file's codes translated into the other's, as 04, 08 and 10 into Asian."""
    x, y = seeds.cells(left, right)
    if (
        len(x) < ENOUGH
        or equality(x, y).kappa > MOSTLY
        or max(left.tally.usual(), right.tally.usual()) > MOST_CODES
    ):
        return left, right
    ways = [
        (left, _translated(right, left, y.to_pylist(), x.to_pylist())),
        (_translated(left, right, x.to_pylist(), y.to_pylist()), right),
    ]
    kappas = [equality(*seeds.cells(*way)).kappa for way in ways]
    is_sound = max(kappas) > TRANSLATED and len(x) > SEEDS_A_CODE * min(len(x.unique()), len(y.unique()))
    return ways[kappas[1] > kappas[0]] if is_sound else (left, right)


def _translated(one: Candidate, other: Candidate, own: list[str], theirs: list[str]) -> Candidate:
    """Each code becomes the one that it mostly goes with. With none, it would always differ, and is blank."""
    totals, known = Counter(own), set(other.tally.values.to_pylist())
    codes = {code: "" for code, _ in one.tally.top(MOST_CODES) if code not in known}
    codes |= {
        old: new
        for (old, new), count in Counter(zip(own, theirs, strict=True)).items()
        if 2 * count > totals[old]
    }
    earlier = {old: codes.get(new, new) for old, new in one.recipe.recode}
    note = f"The codes of {one.sample.name} are translated into those of {other.sample.name}."
    return one.changed(
        note=note, recode=tuple(sorted((old, new) for old, new in (codes | earlier).items() if old != new))
    )
