"""A test between a column of each record of a pair, and how it is typed. It is parsed, never evaluated."""

import re
from typing import Literal

from engine.errors import PairdeskError
from engine.plural import counted
from engine.spec.base import Settings

Relation = Literal["before", "after", "within", "from", "equal", "different"]
Unit = Literal["days", "years"]
LONGEST_SPAN = 99_999

_EQUAL = r"==?|equals?(?: to)?|(?:the )?same(?: as)?|agrees?(?: with)?"
_DIFFERENT = r"!=|<>|different(?: from| to)?|differs?(?: from)?"
_SPAN = r"(\d{1,9}) (day|year)s?"
_SPELLINGS: dict[Relation, str] = {
    "within": f"within {_SPAN} of",
    "from": f"more than {_SPAN} from",
    "before": f"(?:more than {_SPAN} )?before",
    "after": f"(?:more than {_SPAN} )?after",
    "equal": _EQUAL,
    "different": _DIFFERENT,
}
_TEST = re.compile(
    rf"(?i)(?P<left>.+?)(?: is| are)? (?P<relation>{'|'.join(_SPELLINGS.values())})(?: (?P<right>.+))?"
)


class PairTest(Settings, frozen=True):
    """Each side is a column, a field, or a date's year, month and day."""

    left: tuple[str, ...]
    relation: Relation  # "from": further from than the span, either way
    right: tuple[str, ...]
    span: int = 0
    unit: Unit = "days"

    @property
    def is_of_dates(self) -> bool:
        return self.relation not in ("equal", "different")

    def __str__(self) -> str:
        left, right, span = "+".join(self.left), "+".join(self.right), counted(self.span, self.unit[:-1])
        if self.relation == "within":
            return f"{left} is within {span} of {right}"
        if self.is_of_dates:
            beyond = f"more than {span} " if self.span or self.relation == "from" else ""
            return f"{left} is {beyond}{self.relation} {right}"
        if left == right:
            return f"{left} is {self.relation}"
        return f"{left} {'equals' if self.relation == 'equal' else 'differs from'} {right}"


def parse_tests(text: str) -> tuple[PairTest, ...]:
    """As in 'Y+M+D before seen and name different'. A name with such words in it goes in quotation marks."""
    quoted = re.findall(r'"([^"]*)"', text)
    marks = (f"\0{at}" for at in range(len(quoted)))
    plain = " ".join(re.sub(r'"[^"]*"', lambda _: next(marks), text.replace("\0", "")).split())

    def names(side: str) -> tuple[str, ...]:
        return tuple(
            re.sub(r"\0(\d+)", lambda at: quoted[int(at[1])], one.strip()) for one in side.split("+")
        )

    tests = []
    for one in re.split("(?i) and ", plain):
        found = _TEST.fullmatch(one)
        if not found or found["left"].lower().endswith(" not"):
            raise PairdeskError(
                f'"{text}" is not a rule. Write a column of one file; before, after, equal, different, '
                '"within 30 days of" or "more than 2 years from"; and a column of the other. '
                'Join tests by "and".'
            )
        words = found["relation"].lower()
        relation = next(name for name, ways in _SPELLINGS.items() if re.fullmatch(ways, words))
        span = int(re.sub(r"\D", "", words) or 0)
        sides = names(found["left"]), names(found["right"] or found["left"])
        tests.append(PairTest(sides[0], relation, sides[1], span, "years" if "year" in words else "days"))
    return tuple(tests)


def check_test(test: PairTest) -> None:
    if not all(1 <= len(side) <= 3 and all(side) for side in (test.left, test.right)):
        raise PairdeskError(f'In "{test}", each side must be one column, or a date\'s year+month+day.')
    if not 0 <= test.span <= LONGEST_SPAN * test.is_of_dates:
        raise PairdeskError(f'In "{test}", the span must be between dates, and from 0 to {LONGEST_SPAN:,}.')
