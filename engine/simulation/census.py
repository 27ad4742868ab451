"""Two simulated census-like files of one population, and the truth about their overlap."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.arrays import Flags, Ints
from engine.errors import PairdeskError
from engine.records.limits import MAX_RECORDS
from engine.simulation.mistakes import DIGITS, LETTERS, mistype, use_nicknames
from engine.simulation.people import MARITAL_CODES, People, as_text, invent_population

Difficulty = Literal["urban", "suburban", "rural"]
FILE_NAMES = ("a.csv", "b.csv", "truth.csv")

# Urban files have Winkler's rates: among matches, 20% of first names and 15% of surnames differ, and 15% of
# ages differ by more than a year. The others scale every error.
ERROR_SCALE: dict[Difficulty, float] = {"suburban": 0.45, "urban": 1.0, "rural": 1.6}


@dataclass(frozen=True, eq=False)
class Simulation:
    a: pa.Table
    b: pa.Table
    truth: pa.Table  # id_a, id_b


def simulate(
    records: int,
    seed: int = 0,
    difficulty: Difficulty = "urban",
    records_b: int | None = None,
    matches: int | None = None,
    households_per_block: float = 6.5,
) -> Simulation:
    """By default the files are equally large, and three quarters of the smaller are in the other."""
    records_b = records if records_b is None else records_b
    smaller = min(records, records_b)
    matches = round(0.75 * smaller) if matches is None else matches
    if smaller < 1 or max(records, records_b) > MAX_RECORDS:
        raise PairdeskError(f"A simulated file must have from 1 to {MAX_RECORDS:,} records.")
    if not 0 <= matches <= smaller:
        raise PairdeskError(f"The matches must number from 0 to {smaller:,}, the size of the smaller file.")
    if seed < 0:
        raise PairdeskError("The seed cannot be negative.")
    if not 1 <= households_per_block < np.inf:
        raise PairdeskError("The households in a block must be a number, and at least 1.")

    rng = np.random.default_rng(seed)
    people = records + records_b - matches
    population = invent_population(people, households_per_block, rng)
    homes = len(population.phone)
    # The files are the two ends of one queue. Most people stand in it with their household.
    place = np.where(rng.random(people) < 0.1, rng.random(people), rng.random(homes)[population.household])
    queue = np.argsort(place, kind="stable")
    in_a, in_b = rng.permutation(queue[:records]), rng.permutation(queue[people - records_b :])

    # Most blanks recur: a home without a phone has none in either file.
    reticent, phoneless = rng.random(people) < 0.115, rng.random(homes) < 0.315
    a, b = (
        _enumerate(population, rows, prefix, reticent, phoneless, ERROR_SCALE[difficulty], rng)
        for prefix, rows in (("A", in_a), ("B", in_b))
    )
    row_in_b = np.full(people, -1)
    row_in_b[in_b] = np.arange(records_b)
    partner = row_in_b[in_a]
    truth = {"id_a": a["id"].filter(partner >= 0), "id_b": b["id"].take(partner[partner >= 0])}
    return Simulation(a, b, pa.table(truth))


def write_simulation(simulation: Simulation, folder: Path) -> None:
    plain = pyarrow.csv.WriteOptions(quoting_style="none", include_header=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in zip(FILE_NAMES, (simulation.a, simulation.b, simulation.truth), strict=True):
            with (folder / name).open("wb") as file:
                file.write(",".join(table.column_names).encode() + b"\n")
                pyarrow.csv.write_csv(table, file, plain)
    except OSError as error:
        raise PairdeskError(f"Cannot write to {folder}: {error.strerror}.") from error


def _enumerate(
    population: People,
    rows: Ints,
    prefix: str,
    reticent: Flags,
    phoneless: Flags,
    scale: float,
    rng: np.random.Generator,
) -> pa.Table:
    """One visit to these people. Household details are written once a household, so members share slips."""
    home, count = population.household[rows], len(rows)
    # Errors cluster: a fifth of the forms, filled in by a neighbour or in haste, have most of them.
    haste = scale * np.where(rng.random(len(phoneless)) < 0.2, 3.0, 0.5)
    person_haste = haste[home]

    def homes(rate: float) -> Flags:
        return rng.random(len(haste)) < rate * haste

    def people(rate: float) -> Flags:
        return rng.random(count) < rate * person_haste

    first_name = population.first_name.take(rows)
    first_name = pc.if_else(people(0.008), first_name.take(rng.permutation(count)), first_name)
    first_name = mistype(use_nicknames(first_name, people(0.025)), people(0.08), LETTERS, rng)

    last_name = mistype(population.last_name, homes(0.06), LETTERS, rng).take(population.household)
    last_name = pc.replace_with_mask(last_name, population.lodgers, population.lodger_names).take(rows)

    guess = people(0.08) * rng.choice([-1, 1], count) * (1 + rng.geometric(0.35, count))
    age = np.abs(population.age[rows] + guess + people(0.06) * rng.choice([-1, 1], count))
    unnamed = people(0.005)
    marital = np.where(people(0.03), rng.integers(0, 4, count), population.marital_status[rows])
    street = mistype(population.street_name, homes(0.06), LETTERS, rng)
    street = pc.if_else(homes(0.012), street.take(rng.permutation(len(street))), street)
    phone = mistype(population.phone, homes(0.04), DIGITS, rng)
    serial = pc.utf8_lpad(as_text(np.arange(1, count + 1)), 7, "0")
    return pa.table(
        {
            "id": pc.binary_join_element_wise(prefix, serial, ""),
            "first_name": pc.if_else(unnamed, "", first_name),
            "last_name": mistype(last_name, people(0.026), LETTERS, rng),
            "age": pc.if_else(reticent[rows] | unnamed | people(0.017), "", as_text(age)),
            "sex": pc.if_else(
                people(0.005), "", pc.if_else(population.female[rows] ^ people(0.008), "F", "M")
            ),
            "marital_status": pc.if_else(people(0.01), "", pa.array(MARITAL_CODES).take(marital)),
            "house_number": mistype(population.house_number, homes(0.03), DIGITS, rng).take(home),
            "street_name": street.take(home),
            "phone": pc.if_else(phoneless | homes(0.028), "", phone).take(home),
            "block": mistype(population.block, homes(0.003), DIGITS, rng).take(home),
        }
    )
