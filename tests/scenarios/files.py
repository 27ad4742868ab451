"""From a scenario to its files and their truth."""

import csv
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from engine.arrays import Ints
from tests.scenarios.hazards import HAZARDS
from tests.scenarios.layout import lay_out
from tests.scenarios.noise import live_on, write_down
from tests.scenarios.population import Resident, Sighting, invent_residents
from tests.scenarios.scenario import Scenario
from tests.scenarios.things import SUBJECTS
from tests.scenarios.vocabulary import Country


@dataclass(frozen=True, eq=False)
class ScenarioFile:
    """One simulated file. Rows with the same `person`, here or in the other file, are true matches."""

    columns: dict[str, list[str]]  # by heading; the first is "id"
    person: Ints


def make_files(scenario: Scenario) -> tuple[ScenarioFile, ...]:
    """One file or two."""
    rng = Random(f"files {scenario.seed}")
    if scenario.subject != "people":
        return _files_of_things(scenario, rng)
    records = _records(scenario, rng)
    rng.shuffle(records)
    numbers: dict[Resident, int] = {}
    files = []
    for file, prefix in enumerate("a" if scenario.records_b is None else "ab"):
        rows = [record for record in records if record.file == file]
        fields = scenario.fields_b if file and scenario.fields_b else scenario.fields
        columns = {"id": [f"{prefix}{row + 1}" for row in range(len(rows))]}
        columns |= lay_out([record.details for record in rows], fields, scenario.headings, rng)
        for hazard in scenario.hazards:
            for heading, values in hazard.extra_columns(file, len(rows), rng).items():
                columns[heading if scenario.headings == "plain" else f"q{len(columns)}"] = values
        if scenario.household_ids:
            heading = "household" if scenario.headings == "plain" else f"q{len(columns)}"
            columns[heading] = _household_ids(rows, Random(f"household ids {scenario.seed} {file}"))
        person = [numbers.setdefault(record.person, len(numbers)) for record in rows]
        files.append(ScenarioFile(columns, np.array(person)))
    return tuple(files)


def _household_ids(rows: list[Sighting], rng: Random) -> list[str]:
    """Both files may use the same numbers, for different households."""
    form, numbers = rng.choice(["{}", "{:06}", "H{:05}"]), dict[str, int]()
    homes = (row.details.get("home") for row in rows)  # an unidentified stranger has none
    return [form.format(numbers.setdefault(home, len(numbers) + 1)) if home else "" for home in homes]


def true_pairs(files: tuple[ScenarioFile, ...]) -> list[tuple[int, int]]:
    """The rows of every true match. In one file, the earlier row comes first."""
    rows_of: dict[int, list[int]] = {}
    for row, person in enumerate(files[-1].person.tolist()):
        rows_of.setdefault(person, []).append(row)
    pairs = ((a, b) for a, person in enumerate(files[0].person.tolist()) for b in rows_of.get(person, ()))
    return [(a, b) for a, b in pairs if len(files) == 2 or a < b]


def write_files(files: tuple[ScenarioFile, ...], folder: Path) -> None:
    """Write a.csv, b.csv and c.csv, as far as there are files, and for one or two files truth.csv."""
    tables = {name: file.columns for name, file in zip("abc", files, strict=False)}
    if len(files) < 3:
        ids_a, ids_b, pairs = files[0].columns["id"], files[-1].columns["id"], true_pairs(files)
        tables["truth"] = {"id_a": [ids_a[a] for a, _ in pairs], "id_b": [ids_b[b] for _, b in pairs]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, columns in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as out:
            csv.writer(out).writerows([list(columns), *zip(*columns.values(), strict=True)])


def in_three(files: tuple[ScenarioFile, ...], by: str) -> tuple[ScenarioFile, ...]:
    """The second file is cut in two, so that the records with one value of this column stay together."""
    first, second = files
    turn = np.unique(second.columns[by], return_inverse=True)[1] % 2
    halves = (
        ScenarioFile(
            {name: [cells[at] for at in rows] for name, cells in second.columns.items()}, second.person[rows]
        )
        for rows in (np.flatnonzero(turn == half) for half in (0, 1))
    )
    return first, *halves


def _files_of_things(scenario: Scenario, rng: Random) -> tuple[ScenarioFile, ...]:
    subject, visits = SUBJECTS[scenario.subject], _visits(scenario, rng)
    rng.shuffle(visits)  # so that look-alikes are split between the files
    things = zip(visits, subject.invent(Country(len(visits), rng), rng), strict=False)
    sightings: list[list[tuple[int, list[str]]]] = [[] for _ in range(1 if scenario.records_b is None else 2)]
    for number, (among, thing) in enumerate(things):
        for file in among:
            told = subject.reword(thing, scenario.noise, rng)
            sightings[file].append((number, [told[name] for name in scenario.fields]))
    files = []
    for prefix, rows in zip("ab", sightings, strict=False):
        rng.shuffle(rows)
        columns = {"id": [f"{prefix}{row + 1}" for row in range(len(rows))]}
        for at, name in enumerate(scenario.fields):
            columns[name if scenario.headings == "plain" else f"v{at + 1}"] = [cells[at] for _, cells in rows]
        files.append(ScenarioFile(columns, np.array([number for number, _ in rows])))
    return tuple(files)


def _records(scenario: Scenario, rng: Random) -> list[Sighting]:
    hazards = sorted(scenario.hazards, key=lambda hazard: HAZARDS.index(type(hazard)))
    visits = _visits(scenario, rng)
    region = Country(len(visits), rng)
    people = invent_residents(len(visits), scenario.families, region, rng)
    for hazard in hazards:
        hazard.populate(people, region, rng)
    queue = sorted(people[-len(visits) :], key=lambda person: person.place)  # newcomers displace the first
    records = [
        Sighting(person, file, file + turn > 0, dict(person.details))
        for person, files in zip(queue, visits, strict=True)
        for turn, file in enumerate(files)
    ]
    for record in records:
        if record.later:
            live_on(record, scenario.noise, region, rng)
    for hazard in hazards:
        hazard.enrol(records, region, rng)
    for record in records:
        record.details["home"] = (
            f"{record.person.household} {record.details['number']} {record.details['street']}"
        )
        # Errors cluster: a fifth of the records have half of them.
        write_down(
            record.details, scenario.noise * record.haste * (2.5 if rng.random() < 0.2 else 0.625), rng
        )
    for hazard in hazards:
        hazard.enter(records, rng)
    return records


def _visits(scenario: Scenario, rng: Random) -> list[tuple[int, ...]]:
    """For each place in the queue of people, the file of each of that person's records."""
    if scenario.records_b is not None:
        both = round(scenario.overlap * min(scenario.records, scenario.records_b))
        only_a: list[tuple[int, ...]] = [(0,)] * (scenario.records - both)
        return [*only_a, *[(0, 1)] * both, *[(1,)] * (scenario.records_b - both)]
    visits: list[tuple[int, ...]] = []
    left = scenario.records
    while left:
        count = rng.choices([2, 3, 4, 6], [72, 18, 7, 3])[0] if rng.random() < scenario.overlap else 1
        visits.append((0,) * min(count, left))
        left -= len(visits[-1])
    return visits
