"""Records that are not of people: companies, products and papers, which each source words in its own way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Literal

from faker.providers.lorem.en_US import Provider as EnglishWords

from tests.scenarios import vocabulary
from tests.scenarios.layout import SHORT_WORDS
from tests.scenarios.noise import misspell
from tests.scenarios.vocabulary import Country, Details, skewed

Subject = Literal["people", "companies", "products", "papers"]

_SYLLABLES = tuple(
    start + end for start in "bcdfgklmnprstvz" for end in ("a", "e", "i", "o", "an", "ex", "or")
)
_GOODS = ("Camera", "Laser Printer", "Headphones", "Microwave Oven", "Monitor", "Router", "Speaker System")
_COLOURS = ("Black", "White", "Silver", "Red", "Blue")


@dataclass(frozen=True)
class SubjectMatter:
    """One subject: how its things come to be, and how a source writes one down."""

    invent: Callable[[Country, Random], Iterator[Details]]  # without end; look-alikes come together
    reword: Callable[[Details, float, Random], Details]  # given the scenario's noise
    fields: tuple[tuple[str, ...], ...]  # a drawn scenario has one of these


def _coined(rng: Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))).title()


@cache
def _lexicon() -> list[str]:
    """Everyday words, and then a long tail of jargon."""
    rng = Random("lexicon")
    return [*EnglishWords.word_list, *(_coined(rng).lower() for _ in range(9000))]


def _prose(count: int, rng: Random) -> str:
    """Words at about Zipf's frequencies."""
    return " ".join(_lexicon()[int(len(_lexicon()) ** rng.random()) - 1] for _ in range(count))


def _retyped(text: str, noise: float, rng: Random) -> str:
    """With a word left out, or misspelt."""
    words = text.split()
    if len(words) > 2 and rng.random() < 0.15 * noise:
        del words[rng.randrange(1, len(words))]
    if rng.random() < 0.12 * noise:
        at = rng.randrange(len(words))
        words[at] = misspell(words[at], rng)
    return " ".join(words)


def _companies(region: Country, rng: Random) -> Iterator[Details]:
    """Some are branches of a chain, which may share a switchboard, and some share a building."""
    site, chains = region.address(rng), rng.choice([0.0, 0.02, 0.08])
    while True:
        family = vocabulary.surname(rng)
        brand = rng.choice([family, f"{family} & {vocabulary.surname(rng)}", _coined(rng), _coined(rng)])
        name = " ".join([brand, *rng.sample(list(vocabulary.TRADES), rng.randint(1, 2))])
        form, switchboard = rng.choice(list(vocabulary.LEGAL_FORMS)), vocabulary.phone(rng)
        branches = rng.randint(2, 8) if rng.random() < chains else 1
        for _ in range(branches):
            site = site if branches == 1 and rng.random() < 0.1 else region.address(rng)
            yield {
                "company": f"{name} {site['town']}" if branches > 1 and rng.random() < 0.5 else name,
                "form": form,
                "address": f"{site['number']} {site['street']}",
                "town": site["town"],
                "postcode": site["postcode"],
                "phone": switchboard if rng.random() < 0.5 else vocabulary.phone(rng),
            }


def _reword_company(company: Details, noise: float, rng: Random) -> Details:
    def written(text: str) -> str:
        shortened = " ".join(SHORT_WORDS.get(word, word) for word in text.split())
        return _retyped(shortened if rng.random() < 0.4 else text, noise, rng)

    told = company | {"address": written(company["address"])}
    told["company"] = written(f"{company['company']} {company['form'] if rng.random() < 0.7 else ''}")
    if rng.random() < 0.04 * noise:
        told["address"] = f"PO Box {rng.randint(1, 999)}"
    if rng.random() < 0.1 * noise:
        told["phone"] = rng.choice(["", vocabulary.phone(rng)])
    return told | {"whole_address": f"{told['address']} {told['town']} {told['postcode']}"}


def _products(_: Country, rng: Random) -> Iterator[Details]:
    """In ranges, whose members differ in a size or a colour, and in the end of the model number."""
    brands = [_coined(rng) for _ in range(60)]
    while True:
        brand = brands[skewed(len(brands), rng)]
        name = f"{brand} {_prose(rng.randint(1, 2), rng).title()} {rng.choice(_GOODS)}"
        series, price = "".join(rng.choices("ABCDFHKLMPRSTVWX", k=3)), 10 * 100 ** rng.random()
        features = "/".join(_prose(4, rng) for _ in range(12))
        for size in rng.sample(range(10, 60), rng.choice([1, 1, 2, 3])):
            number = rng.randrange(100, 1000)
            for colour in rng.sample(_COLOURS, rng.choice([1, 1, 1, 2])):
                yield {
                    "name": f"{name} {size} Inch",
                    "colour": colour,
                    "model": f"{series}-{number}{colour[0]}",
                    "features": features,
                    "price": f"{price * size / 30:.2f}",
                }


def _reword_product(product: Details, noise: float, rng: Random) -> Details:
    model = product["model"].replace("-", rng.choice(["-", "", " "]))
    parts = [part for part in (product["colour"], model) if rng.random() > 0.1 * noise]
    parts += [_retyped(product["name"], 2 * noise, rng), _prose(rng.randint(0, 2), rng).title()]
    features = rng.sample(product["features"].split("/"), rng.randint(4, 10))
    return {
        "product": " ".join(filter(None, rng.sample(parts, len(parts)))),
        "description": ". ".join([*features, _prose(8, rng)]) if rng.random() < 0.8 else "",
        "price": f"{float(product['price']) * rng.uniform(0.85, 1.15):.2f}" if rng.random() < 0.7 else "",
    }


def _papers(_: Country, rng: Random) -> Iterator[Details]:
    """A team writes several on one topic."""
    venues = [f"{rng.choice(['Journal of', 'Conference on'])} {_prose(2, rng).title()}" for _ in range(25)]
    while True:
        team = [f"{vocabulary.given_name(rng.choice('FM'), rng)} {vocabulary.surname(rng)}" for _ in range(4)]
        topic, year = _prose(3, rng), rng.randint(1990, 2020)
        for _paper in range(rng.choice([1, 1, 2, 4])):
            yield {
                "title": f"{_prose(rng.randint(2, 6), rng)} {topic}".capitalize(),
                "authors": ", ".join(rng.sample(team, rng.randint(1, 4))),
                "venue": venues[skewed(len(venues), rng)],
                "year": str(year + rng.randrange(3)),
            }


def _reword_paper(paper: Details, noise: float, rng: Random) -> Details:
    told = paper | {"title": _retyped(paper["title"], 2 * noise, rng)}
    if rng.random() < 0.5:
        told["authors"] = ", ".join(f"{one[0]}. {one.split()[-1]}" for one in paper["authors"].split(", "))
    return told | {name: "" for name in ("venue", "year") if rng.random() < 0.1 * noise}


SUBJECTS: dict[Subject, SubjectMatter] = {
    "companies": SubjectMatter(
        _companies,
        _reword_company,
        (
            ("company",),
            ("company", "town"),
            ("company", "whole_address"),
            ("company", "address", "town"),
            ("company", "address", "postcode", "phone"),
        ),
    ),
    "products": SubjectMatter(
        _products, _reword_product, (("product",), ("product", "price"), ("product", "description", "price"))
    ),
    "papers": SubjectMatter(
        _papers, _reword_paper, (("title", "authors"), ("title", "authors", "venue", "year"))
    ),
}
