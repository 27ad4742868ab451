"""The kinds of the chosen columns, at the end: a guess that nothing bears out becomes a plain code or number.

The model expects much of a birth, an address or an identifier, and little of those, so a mistake is cheap.
"""

from collections.abc import Sequence

from engine.records.propose.candidates import Candidate, Pair, own_pair
from engine.records.propose.evidence import MOSTLY
from engine.records.propose.headings import Hint
from engine.records.propose.kinds import POSTCODE_SHAPE
from engine.records.propose.recognition import TIMES
from engine.records.propose.roles import RARE, is_shared_by_namesakes

RECORDS_A_PERSON = 3  # that may share an identifier, beyond what is rare


def with_settled_kinds(pairs: Sequence[Pair]) -> list[Pair]:
    settled: list[Pair] = []
    for at, pair in enumerate(pairs):
        is_guess = not any(one.recognised or one.is_hashed for one in pair)
        plain = _plain_kind(pair, [*settled, *pairs[at + 1 :]]) if is_guess else None
        if pair[0].content in ("organisation", "title") and (
            all(one.is_sparse for one in pair) or _is_a_brand(pair, pairs)
        ):
            plain = "text"  # it is not what the records are called
        if plain == "text" and pair[0].tally.matching(r"^\d+$") > MOSTLY:
            plain = "category"
        sides = [one.changed(plain) for one in dict.fromkeys(pair)]
        settled.append((sides[0], sides[-1]) if plain else pair)
    return settled


def is_ones_own(one: Candidate) -> bool:
    """Whether a value is nearly one person's."""
    return one.tally.chance < RARE + RECORDS_A_PERSON / max(one.tally.filled, 1)


def _is_a_brand(pair: Pair, pairs: Sequence[Pair]) -> bool:
    """Whether it is an organisation that many records share, beside a title that is more their own."""
    title = own_pair(pairs, "title")
    return pair[0].content == "organisation" and bool(
        title and RECORDS_A_PERSON * title[0].tally.chance < pair[0].tally.chance
    )


def _plain_kind(pair: Pair, others: Sequence[Pair]) -> Hint | None:
    one, street = pair[0], own_pair(others, "street")
    match one.content:
        case "date":
            return "event-date"
        case "surname" if own_pair(others, "title"):
            return "text"  # a brand
        case "year":
            return "number"
        case "age":
            is_of_people = any(
                own_pair(others, content) for content in ("given-name", "surname", "full-name", "sex")
            )
            return None if is_of_people and not any(own_pair(others, time) for time in TIMES) else "number"
        case "house-number" if own_pair(others, "house-number"):
            return "text"
        case "house-number" | "postcode" if not street and one.tally.matching(POSTCODE_SHAPE) < MOSTLY:
            return None if is_shared_by_namesakes(one, [other[0] for other in others]) else "text"
        case "identifier" if not (one.named or is_ones_own(one) or one.recipe.separators):
            return "text"
    return None
