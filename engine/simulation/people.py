"""An invented population of households, with every detail correct."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints

HOUSEHOLD_SIZES = (0.24, 0.30, 0.18, 0.15, 0.08, 0.03, 0.02)  # shares of one person, two, ...
SINGLE, MARRIED, DIVORCED, WIDOWED = range(4)
MARITAL_CODES = ("S", "M", "D", "W")
STREET_TYPES = ("ST", "AVE", "RD", "DR", "LN", "CT", "WAY", "BLVD")


@dataclass(frozen=True, eq=False)
class People:
    """Arrays have one entry a person, and a household's members are adjacent."""

    household: Ints
    first_name: pa.Array
    age: Ints
    marital_status: Ints
    female: Flags
    # These have one entry a household.
    last_name: pa.Array
    house_number: pa.Array
    street_name: pa.Array
    phone: pa.Array
    block: pa.Array
    # Members whose surname is not their household's, and theirs.
    lodgers: Flags
    lodger_names: pa.Array


def invent_population(people: int, households_per_block: float, rng: np.random.Generator) -> People:
    sizes = 1 + rng.choice(len(HOUSEHOLD_SIZES), people, p=HOUSEHOLD_SIZES)
    homes = int(np.searchsorted(np.cumsum(sizes), people)) + 1
    household = np.repeat(np.arange(homes), sizes[:homes])[:people]
    head = np.searchsorted(household, household)
    position = np.arange(people) - head

    spouse = (position == 1) & (rng.random(people) < 0.72)
    age, child = _ages(position, head, spouse, rng)
    female = rng.random(people) < 0.51
    female[spouse] = ~female[head[spouse]]
    marital = np.where(child, SINGLE, rng.choice([SINGLE, DIVORCED], people, p=[0.62, 0.38]))
    marital[~child & (rng.random(people) < (age - 55) / 35)] = WIDOWED
    marital[spouse] = marital[head[spouse]] = MARRIED

    first_name = _first_names(female, rng)
    junior = child & ~female & ~female[head] & (position == 2) & (rng.random(people) < 0.12)
    first_name = first_name.take(np.where(junior, head, np.arange(people)))

    surnames, shares = surname_frequencies()
    lodgers = (position > 0) & (rng.random(people) < np.where(child | spouse, 0.06, 0.6))
    block = np.sort(rng.integers(0, max(1, round(homes / households_per_block)), homes))
    house_number, street_name = _addresses(block, surnames, rng)
    return People(
        household=household,
        first_name=first_name,
        age=age,
        marital_status=marital,
        female=female,
        last_name=surnames.take(rng.choice(len(shares), homes, p=shares)),
        house_number=house_number,
        street_name=street_name,
        phone=as_text((201 + block // 3000) * 10**7 + rng.integers(2 * 10**6, 10**7, homes)),
        block=pc.utf8_lpad(as_text(block + 1), 6, "0"),
        lodgers=lodgers,
        lodger_names=surnames.take(rng.choice(len(shares), int(lodgers.sum()), p=shares)),
    )


def as_text(numbers: Ints) -> pa.Array:
    return pa.array(numbers).cast(pa.string())


@cache
def surname_frequencies() -> tuple[pa.Array, Floats]:
    """Surnames in capitals, and the share of people who have each."""
    from faker.providers.person.en_US import Provider as Common

    return _with_long_tail(Common.last_names, _coin_names(list(Common.last_names)), 0.57)


@cache
def given_name_frequencies(female: bool) -> tuple[pa.Array, Floats]:
    """One sex's given names in capitals, and the share of that sex who have each."""
    from faker.providers.person import en, en_US

    common, rare = (
        source.first_names_female if female else source.first_names_male
        for source in (en_US.Provider, en.Provider)
    )
    tail = sorted(set(rare) - set(common))
    return _with_long_tail(common, tail + _coin_names(tail[::25]), 0.22)


def _ages(position: Ints, head: Ints, spouse: Flags, rng: np.random.Generator) -> tuple[Ints, Flags]:
    people = len(position)
    has_children = np.bincount(head, minlength=people)[head] > 2
    own = np.where(has_children, rng.triangular(22, 38, 66, people), rng.triangular(18, 45, 96, people))
    child_age = own[head] - rng.uniform(19, np.clip(own[head], 19, 40))
    child = (position > 0) & ~spouse & (child_age >= 0) & (rng.random(people) < 0.88)
    partner_age = np.maximum(own[head] + rng.normal(0, 3.5, people), 18)
    age = np.select([spouse, child], [partner_age, child_age], own).astype(np.int64)
    twins = np.flatnonzero(child[1:] & child[:-1] & (rng.random(people - 1) < 0.04)) + 1
    age[twins] = age[twins - 1]
    return age, child


def _first_names(female: Flags, rng: np.random.Generator) -> pa.Array:
    def draw(of_women: bool) -> pa.Array:
        names, shares = given_name_frequencies(of_women)
        return names.take(rng.choice(len(shares), int((female == of_women).sum()), p=shares))

    men, women = draw(False), draw(True)
    return pa.concat_arrays([men, women]).take(np.argsort(np.argsort(female, kind="stable")))


def _coin_names(real: list[str]) -> list[str]:
    """Plausible new names: the first syllable of one real name, then the rest of another."""
    cuts = [cut for name in real if (cut := re.fullmatch("([^aeiou]*[aeiou]+[^aeiou])(.{2,})", name.lower()))]
    starts, ends = sorted({cut[1] for cut in cuts}), sorted({cut[2] for cut in cuts})
    return [start + end for start in starts for end in ends]


def _with_long_tail(
    common: Mapping[str, float], rare: list[str], rare_share: float
) -> tuple[pa.Array, Floats]:
    """Common names at their real frequencies, then rare ones by Zipf's law."""
    # Which names are rare belongs to the language, so it does not change with the seed.
    tail = pa.array(rare).take(np.random.default_rng(0).permutation(len(rare)))
    head_shares = np.array(list(common.values()))
    tail_shares = (len(common) + np.arange(len(rare))) ** -1.15
    shares = [
        head_shares * (1 - rare_share) / head_shares.sum(),
        tail_shares * rare_share / tail_shares.sum(),
    ]
    return pc.ascii_upper(pa.concat_arrays([pa.array(list(common)), tail])), np.concatenate(shares)


def _addresses(block: Ints, names: pa.Array, rng: np.random.Generator) -> tuple[pa.Array, pa.Array]:
    """A block is a corner of two streets, and a street runs past several blocks."""
    blocks = int(block[-1]) + 1
    streets = max(4, blocks // 3)
    stems = names.take((rng.random(streets) ** 2 * min(len(names), 20 * streets)).astype(np.int64))
    types = pa.array(STREET_TYPES).take(rng.integers(0, len(STREET_TYPES), streets))
    street = rng.integers(0, streets, (blocks, 2))[block, rng.integers(0, 2, len(block))]
    hundreds = np.exp(rng.uniform(0, np.log(100), blocks)).astype(np.int64)
    door = np.arange(len(block)) - np.searchsorted(block, block)
    numbers = 100 * hundreds[block] + rng.integers(0, 60, blocks)[block] + 2 * door
    return as_text(numbers), pc.binary_join_element_wise(stems, types, " ").take(street)
