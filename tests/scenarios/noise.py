"""How two records of one person come to differ: life moves on, and clerks slip."""

from collections.abc import Callable
from functools import cache
from random import Random

from tests.scenarios import vocabulary
from tests.scenarios.population import THIS_YEAR, Sighting
from tests.scenarios.vocabulary import Country, Details

KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
SOUND_ALIKES = (
    ("ph", "f"), ("ck", "k"), ("c", "k"), ("y", "ie"), ("i", "y"), ("ll", "l"), ("nn", "n"), ("tt", "t"),
    ("son", "sen"), ("z", "s"), ("ee", "ea"), ("th", "t"), ("an", "en"), ("er", "ar"),
)  # fmt: skip


def misspell(word: str, rng: Random) -> str:
    """A mishearing, or one slip of the fingers; seldom in the first letter."""
    if len(word) < 2:
        return word
    if not word.isascii():
        return word[:-1] + chr(ord(word[-1]) + 1)  # a neighbouring character, which looks much the same
    heard = [(one, other) for pair in SOUND_ALIKES for one, other in (pair, pair[::-1]) if one in word]
    if heard and rng.random() < 0.3:
        return word.replace(*rng.choice(heard), 1)
    at = 0 if rng.random() < 0.05 else rng.randrange(1, len(word))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    near = _neighbouring_key(letter.lower(), rng)
    return before + rng.choice(
        [near + after, near + after, after, letter + near + after, after[:1] + letter + after[1:]]
    )


def _neighbouring_key(letter: str, rng: Random) -> str:
    for row in KEY_ROWS:
        if (at := row.find(letter)) >= 0:
            return rng.choice(row[max(at - 1, 0) : at] + row[at + 1 : at + 2])
    return rng.choice("aeiou")


def misdial(digits: str, rng: Random) -> str:
    """One wrong digit, or two that have changed places."""
    at = rng.randrange(len(digits))
    if at and rng.random() < 0.3:
        return digits[: at - 1] + digits[at] + digits[at - 1] + digits[at + 1 :]
    return digits[:at] + rng.choice("123456789".replace(digits[at], "")) + digits[at + 1 :]


def misdate(born: str, rng: Random) -> str:
    """Day and month exchanged, or one part wrong."""
    year, month, day = map(int, born.split("-"))
    slip = rng.random()
    if slip < 0.3 and day <= 12:
        month, day = day, month
    elif slip < 0.55:
        day = rng.randint(1, 28)
    elif slip < 0.7:
        month, day = rng.randint(1, 12), min(day, 28)
    else:
        year, day = min(year + rng.choice([-10, -2, -1, -1, 1, 1, 2, 10]), THIS_YEAR), min(day, 28)
    return f"{year}-{month:02}-{day:02}"


def nickname(name: str, rng: Random) -> str:
    """A name without a known short form becomes its initial."""
    return rng.choice(_short_forms().get(name.lower()) or [name[0]]).title()


@cache
def _short_forms() -> dict[str, list[str]]:
    from nicknames import NickNamer

    return {name: sorted(short) for name, short in NickNamer().nickname_lookup.items()}


def _stray(degrees: str, rng: Random) -> str:
    return f"{float(degrees) + rng.gauss(0, 1e-4):.6f}"  # about ten metres


# The detail, the share of records with this slip at a noise of 1, and the slip.
SLIPS: tuple[tuple[str, float, Callable[[str, Random], str]], ...] = (
    ("given", 0.03, nickname),
    ("given", 0.04, misspell),
    ("middle", 0.15, lambda name, _: name[0]),
    ("middle", 0.03, misspell),
    ("surname", 0.045, misspell),
    ("born", 0.03, misdate),
    ("sex", 0.005, lambda sex, _: "M" if sex == "F" else "F"),
    ("number", 0.02, misdial),
    ("street", 0.05, misspell),
    ("postcode", 0.02, misdial),
    ("town", 0.02, misspell),
    ("phone", 0.03, misdial),
    ("email", 0.03, misspell),
    ("identifier", 0.02, misdial),
    ("origin", 0.01, lambda _, rng: rng.choice(vocabulary.COUNTRIES)),
    ("company", 0.05, misspell),
    ("company", 0.1, lambda name, _: name.rpartition(" ")[0]),
)
# The share of records that lack each detail, at a noise of 1.
BLANKS = {
    "given": 0.005, "middle": 0.15, "surname": 0.002, "suffix": 0.3, "born": 0.015, "sex": 0.01, "flat": 0.1,
    "street": 0.015, "postcode": 0.02, "town": 0.01, "phone": 0.1, "email": 0.12, "identifier": 0.1,
    "origin": 0.03,
}  # fmt: skip


def live_on(record: Sighting, noise: float, region: Country, rng: Random) -> None:
    """Some people have moved, married, or changed their phone or e-mail since they were first recorded."""
    details = record.details
    if rng.random() < 0.04 * noise:
        details |= region.address(rng)
    if details["sex"] == "F" and 20 <= record.person.age <= 55 and rng.random() < 0.04 * noise:
        married = vocabulary.surname(rng)
        details["surname"] = married if rng.random() < 0.8 else f"{details['surname']}-{married}"
    if rng.random() < 0.06 * noise:
        details["phone"] = vocabulary.phone(rng)
    if rng.random() < 0.05 * noise:
        details["email"] = vocabulary.email(details, rng)


def write_down(details: Details, noise: float, rng: Random) -> None:
    """Make a clerk's slips and omissions, in place."""
    for name, rate, slip in SLIPS:
        if details[name] and rng.random() < min(rate * noise, 0.7):
            details[name] = slip(details[name], rng)
    if rng.random() < 0.004 * noise:
        details["given"], details["surname"] = details["surname"], details["given"]
    for name in ("latitude", "longitude"):
        details[name] = _stray(details[name], rng)
    for name, rate in BLANKS.items():
        if rng.random() < min(rate * noise, 0.5):
            details[name] = ""
