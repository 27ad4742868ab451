"""Names, numbers and addresses, drawn at realistic frequencies."""

from functools import cache
from itertools import accumulate
from random import Random

from engine.simulation.people import given_name_frequencies, surname_frequencies

# What is known of a person, or was written down: "given", "surname", "born" (as 1990-12-31), and so on.
Details = dict[str, str]

# Words that some clerks write whole and others shorten.
STREET_WORDS = {
    "Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Court": "Ct", "Place": "Pl",
}  # fmt: skip
TRADES = {
    "Manufacturing": "Mfg", "International": "Intl", "Services": "Svcs", "Associates": "Assoc",
    "Construction": "Constr", "Engineering": "Eng", "Brothers": "Bros", "Management": "Mgmt",
    "Electric": "Elec", "Transport": "Trans", "Foods": "Foods", "Energy": "Energy", "Supply": "Sup",
}  # fmt: skip
LEGAL_FORMS = {
    "Incorporated": "Inc.",
    "Company": "Co",
    "Limited": "Ltd",
    "Corporation": "Corp",
    "LLC": "L.L.C.",
}
COUNTRIES = ("USA", "MEX", "IND", "CHN", "PHL", "VNM", "CUB", "KOR", "CAN", "DEU", "POL", "NGA", "BRA", "UKR")
MAIL_HOSTS = ("example.com", "example.org", "example.net", "mail.example", "post.example")
TOWN_ENDINGS = ("ton", "ville", "field", "burg", " Falls", "ford", " Park", "wood")


def given_name(sex: str, rng: Random) -> str:
    names, cumulative = _names(sex)
    return rng.choices(names, cum_weights=cumulative)[0]


def surname(rng: Random) -> str:
    names, cumulative = _names(None)
    return rng.choices(names, cum_weights=cumulative)[0]


@cache
def _names(sex: str | None) -> tuple[list[str], list[float]]:
    names, shares = surname_frequencies() if sex is None else given_name_frequencies(sex == "F")
    return [name.title() for name in names.to_pylist()], list(accumulate(shares.tolist()))


def skewed(count: int, rng: Random) -> int:
    """An index below `count`. Low ones are commoner, as a few towns or streets hold many of the people."""
    return int(count * rng.random() ** 2)


def phone(rng: Random) -> str:
    return f"{(212, 305, 415, 617, 773)[skewed(5, rng)]}{rng.randrange(2 * 10**6, 10**7)}"


def email(details: Details, rng: Random) -> str:
    given, family = details["given"], details["surname"]
    stem = rng.choice([f"{given}.{family}", given[:1] + family, given + family[:1], surname(rng)])
    return (
        f"{stem.lower()}{rng.choice(['', rng.randrange(100), rng.randrange(1000)])}@{rng.choice(MAIL_HOSTS)}"
    )


def company(rng: Random) -> str:
    return " ".join(
        [surname(rng), *rng.sample(list(TRADES), rng.randint(1, 2)), rng.choice(list(LEGAL_FORMS))]
    )


class Country:
    """Towns, their postcodes and their streets, in numbers that suit the population."""

    def __init__(self, people: int, rng: Random) -> None:
        # From a few dense districts to a sample of a whole country.
        postcodes = max(3, round(people / rng.choice([5, 30, 200])))
        towns = [surname(rng) + rng.choice(TOWN_ENDINGS) for _ in range(2 + postcodes // 6)]
        self._districts = [
            (f"{code:05}", towns[skewed(len(towns), rng)])
            for code in rng.sample(range(1000, 10**5), postcodes)
        ]
        self._streets = [
            (
                f"{surname(rng)} {list(STREET_WORDS)[skewed(len(STREET_WORDS), rng)]}",
                self._districts[skewed(postcodes, rng)],
                (rng.uniform(41, 42), rng.uniform(-88, -87)),
            )
            for _ in range(max(20, postcodes, people // 8))
        ]

    def address(self, rng: Random) -> Details:
        street, (postcode, town), (north, east) = rng.choice(self._streets)
        number = 1 + skewed(900, rng)
        return {
            "flat": str(rng.randint(1, 20)) if rng.random() < 0.08 else "",
            "number": str(number),
            "street": street,
            "postcode": postcode,
            "town": town,
            "latitude": f"{north + number * 5e-5:.6f}",
            "longitude": f"{east + number * 5e-5:.6f}",
        }
