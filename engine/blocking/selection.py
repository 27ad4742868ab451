"""Pass selection: the blocking passes that keep the most of a sample of matches, for a budget of pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.kernels import kernel
from engine.kernels.bits import bit_count
from engine.kernels.layouts import Table, UInt64s
from engine.progress import Progress
from engine.spec.fields import Field

_SAMPLED_MATCHES = 1 << 15  # so that the least gain below is still several of them
_FIELD_FAILURE = 0.04  # the chance that a field is wholly wrong in a match, beyond what the pilot shows
_GROUP_FAILURE = 0.1  # ... and that a group of fields is, as the address is after a move
_MOST_KEYS = 5  # in a pass: each further key loses matches, and five are selective enough for any file
_MOST_PASSES = 16  # half of a spec's limit, which leaves the analyst room
_OPTIONS_OF_A_SIZE = 2500  # passes weighed for each number of keys; bounds the time
_CHEAP = 1 / 50  # of the budget: a pass that costs less is not worth narrowing by another key
_LEAST_GAIN = 2e-4  # the share of matches that a pass must add, and that the whole budget is worth at first
_SPARE_BUDGET = 0.2  # of the budget, for the pass that does without a group that all the others use
_PRICE_STEP = 1.6  # a smaller step fills the budget more closely, in more rounds

PassKeys = tuple[int, ...]
"""A pass, as ascending places in the list of keys."""


def field_groups(fields: Sequence[Field]) -> Ints:
    """A number for each field, shared by those that go wrong together: the address, and dates with ages."""

    def group(at: int, field: Field) -> int:
        if field.traits.topic == "address" or (field.role == "household" and field.kind != "surname"):
            return -1
        return -2 if field.traits.topic == "time" else at

    return np.array([group(at, field) for at, field in enumerate(fields)])


def sample_matches(
    agrees: Flags, matches: Floats, field_of: Ints, group_of: Ints, rng: np.random.Generator
) -> Ints:
    """A sample of matches, as (keys, words): a bit for each match, set where it agrees on the key.

    `agrees` is (keys, pairs) for the pilot's pairs. Half of the sample are those, drawn by `matches`.
    A pilot is too small to show rare misses and cannot find the worst ones, so in the other half each field
    behaves as in a match of its own, and now and then it, or its whole group, fails outright.
    """
    # One faultless match keeps the draw defined when the pilot finds none.
    agrees, matches = np.column_stack([agrees, np.ones(len(agrees), bool)]), np.append(matches, 1.0)
    shares, half = matches / matches.sum(), _SAMPLED_MATCHES // 2
    match_sample = agrees[:, rng.choice(len(shares), _SAMPLED_MATCHES, p=shares)]
    for field in np.unique(field_of):
        own = agrees[field_of == field][:, rng.choice(len(shares), half, p=shares)]
        match_sample[field_of == field, half:] = own & (rng.random(half) > _FIELD_FAILURE)
    for group in np.unique(group_of):
        if len(np.unique(field_of[group_of == group])) > 1:
            match_sample[group_of == group, half:] &= rng.random(half) > _GROUP_FAILURE
    return np.ascontiguousarray(np.packbits(match_sample, axis=1)).view(np.uint64)


@dataclass
class _Options:
    """The passes to choose from. A pass's cost is a guess until it is first about to be chosen."""

    passes: list[PassKeys]
    keeps: Ints  # (passes, words) the sampled matches that each keeps
    cost: Floats
    counted: Flags


def choose_passes(
    match_sample: Ints,
    field_of: Ints,
    group_of: Ints,
    key_pairs: Floats,
    all_pairs: int,
    count: Callable[[PassKeys], float],
    budget: float,
    progress: Progress,
) -> list[PassKeys]:
    """Passes whose `count`s of pairs add up to `budget` at most; `key_pairs` is that of each key alone.

    Pairs are given a price in matches, and the price is raised until what is worth buying fits the budget.
    Whatever the price, some pass does without each group of fields, if one can within its part of the budget.
    """
    options = _options(match_sample, field_of, key_pairs / all_pairs, all_pairs, budget)
    price = _LEAST_GAIN / budget
    avoids = np.array(
        [[group not in group_of[list(keys)] for keys in options.passes] for group in np.unique(group_of)]
    )
    while options.passes:
        progress("Choosing blocking passes", None)
        chosen = _greedy_choice(options, price, count, budget)
        for without in avoids:
            if chosen and not without[chosen].any():
                spare = _best_addition(options, chosen, without, price, count, _SPARE_BUDGET * budget)
                chosen += [spare[0]] if spare else []
        if options.cost[chosen].sum() <= budget:
            return [options.passes[at] for at in chosen]
        price *= _PRICE_STEP
    return []


def _kept(bits: Ints) -> Floats:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.uint32) / _SAMPLED_MATCHES


@kernel
def _kept_among(keeps: Table[UInt64s], wanted: UInt64s) -> Floats:
    """`_kept(keeps & wanted)`, without laying that out."""
    kept = np.empty(len(keeps))
    for row in range(len(keeps)):
        count = 0
        for word in range(len(wanted)):
            count += int(bit_count(keeps[row, word] & wanted[word]))
        kept[row] = count / _SAMPLED_MATCHES
    return kept


def _options(
    match_sample: Ints, field_of: Ints, key_shares: Floats, all_pairs: int, budget: float
) -> _Options:
    """Passes of one key, and then of one more wherever a pass is still costly, with no field twice."""
    found: dict[PassKeys, float] = {}
    growing: list[PassKeys] = [()]
    for _ in range(_MOST_KEYS):
        longer, kept = [], []
        for keys in growing:
            fields = field_of[keys[-1]] if keys else -1
            additions = np.flatnonzero(field_of > fields)
            longer += [(*keys, int(key)) for key in additions]
            kept += _kept(match_sample[additions] & _keeps(match_sample, keys)).tolist()
        best_first = [longer[at] for at in np.argsort(np.negative(kept), kind="stable")]
        costs = {keys: all_pairs * key_shares[list(keys)].prod() for keys in best_first}
        affordable = [keys for keys in best_first if costs[keys] <= budget][:_OPTIONS_OF_A_SIZE]
        found |= {keys: costs[keys] for keys in affordable}
        growing = [keys for keys in best_first if costs[keys] > budget * _CHEAP][:_OPTIONS_OF_A_SIZE]
    keeps = np.array([_keeps(match_sample, keys) for keys in found])
    return _Options(list(found), keeps, np.array(list(found.values())), np.zeros(len(found), bool))


def _keeps(match_sample: Ints, keys: Sequence[int]) -> Ints:
    return np.bitwise_and.reduce(match_sample[list(keys)], axis=0)


def _greedy_choice(
    options: _Options, price: float, count: Callable[[PassKeys], float], budget: float
) -> list[int]:
    """Add the most profitable pass while there is one, and drop any that later passes make unprofitable."""
    chosen: list[int] = []
    for _ in range(2 * _MOST_PASSES):
        best = _best_addition(options, chosen, True, price, count, budget)
        if best is None or (chosen and best[1] < _LEAST_GAIN):
            break
        chosen = _without_redundant(options, [*chosen, best[0]], price)
        if len(chosen) == _MOST_PASSES:
            break
    return chosen


def _best_addition(
    options: _Options,
    chosen: list[int],
    allowed: Flags | bool,
    price: float,
    count: Callable[[PassKeys], float],
    most_pairs: float,
) -> tuple[int, float] | None:
    """The allowed pass whose new matches most exceed the price of its pairs, and by how much."""
    missed = ~np.bitwise_or.reduce(options.keeps[chosen], axis=0)
    gain = _kept_among(options.keeps, missed)
    while True:
        profit = np.where(allowed & (options.cost <= most_pairs), gain - price * options.cost, -np.inf)
        best = int(profit.argmax())
        if profit[best] == -np.inf:
            return None
        if options.counted[best]:
            return best, float(profit[best])
        # Fields depend on each other, so the guess, which takes them as independent, is mostly low.
        options.cost[best], options.counted[best] = count(options.passes[best]), True


def _without_redundant(options: _Options, chosen: list[int], price: float) -> list[int]:
    for one in chosen[:-1]:
        others = [at for at in chosen if at != one]
        alone = _kept(options.keeps[one] & ~np.bitwise_or.reduce(options.keeps[others], axis=0))
        if alone - price * options.cost[one] < _LEAST_GAIN:
            chosen = others
    return chosen
