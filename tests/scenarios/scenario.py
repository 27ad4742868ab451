"""A scenario: the settings from which files are made, written by hand or drawn from a seed."""

from dataclasses import dataclass, replace
from random import Random

from tests.scenarios.hazards import HAZARDS
from tests.scenarios.hazards.base import Hazard
from tests.scenarios.layout import HeadingStyle
from tests.scenarios.things import SUBJECTS, Subject

FEWEST_RECORDS, MOST_RECORDS = 100, 20_000
SPLIT_NAME, WHOLE_NAME = ("given", "surname"), ("full_name",)
NAMES = (*SPLIT_NAME, *WHOLE_NAME, "middle")

# A drawn scenario takes one choice from each line, by these weights.
FIELD_CHOICES: tuple[dict[tuple[str, ...], float], ...] = (
    {SPLIT_NAME: 65, ("given", "middle", "surname"): 18, WHOLE_NAME: 15, ("surname",): 2},
    {
        ("birth_date",): 68,
        ("birth_year", "birth_month", "birth_day"): 6,
        ("birth_year",): 8,
        ("age",): 8,
        (): 10,
    },
    {("sex",): 70, (): 30},
    {("address",): 55, ("house_number", "street"): 20, (): 25},
    {("postcode",): 65, (): 35},
    {("town",): 35, (): 65},
    {("phone",): 30, (): 70},
    {("email",): 15, (): 85},
    {("identifier",): 15, (): 85},
    {("origin",): 10, (): 90},
)
SUBJECT_CHOICES: dict[Subject, float] = {"people": 90, "companies": 6, "products": 2, "papers": 2}


@dataclass(frozen=True)
class Scenario:
    """The same settings always give the same files."""

    seed: int = 0
    records: int = 500  # before hazards add repeats
    records_b: int | None = 500  # None for one file, to deduplicate
    overlap: float = 0.5  # the share of the smaller file in the other; in one file, of people who recur
    fields: tuple[str, ...] = ("given", "surname", "birth_date", "sex", "address", "postcode")
    fields_b: tuple[str, ...] | None = None  # None for the same; both name `layout.COLUMN_FORMS`
    headings: HeadingStyle = "plain"
    noise: float = 1.0  # at 1, about one true pair in seven differs in given name
    families: float = 0.5  # the share of households recorded whole; the others give one member
    hazards: tuple[Hazard, ...] = ()
    household_ids: bool = False  # each file numbers its households in its own way
    subject: Subject = (
        "people"  # the others have fields of their own, in `things`, and their look-alikes built in
    )

    def __str__(self) -> str:
        size = f"{self.records}" if self.records_b is None else f"{self.records}x{self.records_b}"
        fields = " / ".join(",".join(names) for names in (self.fields, self.fields_b) if names)
        hazards = " ".join(
            f"{type(one).__name__}({getattr(one, 'columns', one.share)})" for one in self.hazards
        )
        return (
            f"{size} overlap={self.overlap} noise={self.noise} families={self.families} {self.headings} "
            f"[{fields}{',household' * self.household_ids}] {hazards}"
        ).rstrip()


def draw_scenario(seed: int, most_records: int = MOST_RECORDS) -> Scenario:
    """The first file's size is log-uniform up to `most_records`, which changes no other setting but sizes."""
    rng = Random(f"settings {seed}")
    records = round(FEWEST_RECORDS * (most_records / FEWEST_RECORDS) ** rng.random())
    smaller = max(FEWEST_RECORDS, round(records * 0.1 ** rng.random()))
    records_b = rng.choices([None, records, smaller], [40, 30, 30])[0]
    hazards = _draw_hazards(seed)
    needed = {name for hazard in hazards for name in hazard.needs}
    fields: tuple[str, ...] = ()
    for choices in FIELD_CHOICES:
        drawn = rng.choices(list(choices), list(choices.values()))[0]
        fields += next((choice for choice in choices if needed.intersection(choice)), drawn)
    fields += tuple(sorted(needed.difference(fields)))  # those that only a hazard brings
    reshaped = records_b is not None and fields[:2] == SPLIT_NAME and rng.random() < 0.15
    household_ids, nameless = _draw_households(seed) if records_b is not None else (False, False)
    if nameless and not needed.intersection(NAMES) and set(fields) & {"birth_date", "birth_day"}:
        fields, reshaped = tuple(name for name in fields if name not in NAMES), False
    return Scenario(
        seed=seed,
        records=records,
        records_b=records_b,
        overlap=rng.choices([0.0, 1.0, round(rng.random(), 2), round(rng.random() / 10, 3)], [7, 8, 75, 10])[
            0
        ],
        fields=fields,
        fields_b=WHOLE_NAME + fields[2:] if reshaped else None,
        headings=rng.choice(("plain", "plain", "cryptic", "foreign")),
        noise=round(0.25 * 10 ** rng.random(), 2),
        families=rng.choice([0.1, 0.5, 1.0]),
        hazards=hazards,
        household_ids=household_ids,
    )


def about(subject: Subject | None, scenario: Scenario) -> Scenario:
    """The scenario with its sizes, overlap and noise, but with records of this subject, or of one drawn."""
    rng = Random(f"subject {scenario.seed}")
    subject = subject or rng.choices(list(SUBJECT_CHOICES), list(SUBJECT_CHOICES.values()))[0]
    if subject == "people":
        return scenario
    fields = Random(f"{subject} {scenario.seed}").choice(SUBJECTS[subject].fields)
    return replace(scenario, subject=subject, fields=fields, fields_b=None, hazards=())


def _draw_households(seed: int) -> tuple[bool, bool]:
    """Whether two files have household ids, and whether they then lack names, as a survey's do."""
    rng = Random(f"households {seed}")
    has_ids = rng.random() < 0.25
    return has_ids, has_ids and rng.random() < 0.4


def _draw_hazards(seed: int) -> tuple[Hazard, ...]:
    """Each has a stream of its own, so that a new hazard leaves the others of a seed as they were."""
    streams = ((kind, Random(f"{kind.__name__} {seed}")) for kind in HAZARDS)
    return tuple(kind.draw(rng) for kind, rng in streams if rng.random() < kind.chance)
