"""How a person's values are chosen from their records."""

from typing import Literal, get_args

from engine.errors import PairdeskError
from engine.spec.base import Settings

Way = Literal["commonest", "newest", "source", "omit"]
WAYS: tuple[Way, ...] = get_args(Way)


class ValueRule(Settings, frozen=True):
    way: Way = "commonest"
    source: str = ""  # the preferred one, for that way

    def __str__(self) -> str:
        return f"source:{self.source}" if self.way == "source" else self.way


class PeopleSpec(Settings, frozen=True):
    """A column with no rule leaves the project only when it is chosen for an export."""

    rules: dict[str, ValueRule] = {}  # noqa: RUF012 (msgspec copies it); by column of the table of people
    dated_by: str = ""  # the column of dates that says which record is newest


def value_rule(text: str) -> ValueRule:
    """A rule as it is typed in a command: commonest, newest, source:NAME or omit."""
    typed, _, source = (part.strip() for part in text.partition(":"))
    for way in WAYS:
        if typed.casefold() == way and bool(source) == (way == "source"):
            return ValueRule(way, source)
    raise PairdeskError(f'"{text}" is not a rule. The rules: commonest, newest, source:NAME, omit.')
