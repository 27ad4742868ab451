"""An analyst's rules about pairs, which outrank the model and yield to labels."""

import re
from collections.abc import Sequence
from typing import Literal, get_args

from engine.errors import PairdeskError
from engine.spec.base import Settings
from engine.spec.pair_tests import PairTest, check_test

MAX_RULES = 30
NO_RULE = -1  # in place of a rule's place in the list

RuleKind = Literal["always", "never", "review", "only"]
RowTest = Literal["is not blank", "is blank", "is at least", "is at most", "is not", "is"]
ROW_TESTS: tuple[RowTest, ...] = get_args(RowTest)  # each before any that it begins with


class PairRule(Settings, frozen=True):
    """Always link where `fields` all agree; never where they all differ; or only rows that pass a test.

    With `tests` in place of fields: never link where they all hold, or never without a review.
    """

    kind: RuleKind
    fields: tuple[str, ...] = ()
    column: str = ""
    test: RowTest = "is"
    values: tuple[str, ...] = ()  # any of them, for "is" and "is not"
    source: str = ""  # empty: every file that has the column
    tests: tuple[PairTest, ...] = ()

    def __str__(self) -> str:
        return self.in_words(" or ".join(self.values))

    def in_words(self, values: str) -> str:
        if self.kind == "only":
            rows = f"rows of {self.source}" if self.source else "rows"
            return f"Link only {rows} whose {self.column} {self.test} {values if self.values else ''}".strip()
        if self.tests:
            verb = "Never link" if self.kind == "never" else "Send to review"
            return f"{verb} where {' and '.join(map(str, self.tests))}"
        *others, last = self.fields
        verb = "agree" if self.kind == "always" else "differ"
        subject = f"{', '.join(others)} and {last} all {verb}" if others else f"{last} {verb}s"
        return f"{self.kind.capitalize()} link where {subject.replace(' all ', ' both ', len(others) == 1)}"


def rule_name(place: int) -> str:
    """What `decided_by` says."""
    return f"rule {place + 1}"


def field_rule(kind: RuleKind, fields: str | Sequence[str]) -> PairRule:
    names = fields.split(",") if isinstance(fields, str) else fields
    return PairRule(kind, tuple(dict.fromkeys(name.strip() for name in names)))


def row_filter(text: str) -> PairRule:
    """A filter as it is typed in a command, such as "status is active|pending" or "b: born is not blank"."""
    found = re.fullmatch(rf"\s*(?:(.+?):\s+)?(.+?)\s+({'|'.join(ROW_TESTS)})(?:\s+(.*?))?\s*", text)
    if not found:
        raise PairdeskError(
            f'"{text}" is not a filter. Write a column, one of {", ".join(ROW_TESTS[::-1])}, and a value, '
            'as in "status is active".'
        )
    values = tuple(value.strip() for value in found[4].split("|")) if found[4] else ()
    test = next(one for one in ROW_TESTS if one == found[3])
    return PairRule("only", column=found[2], test=test, values=values, source=found[1] or "")


def check_rules(rules: Sequence[PairRule]) -> None:
    if len(rules) > MAX_RULES:
        raise PairdeskError(f"There are {len(rules)} rules; the limit is {MAX_RULES}.")
    for rule in rules:
        for test in rule.tests:
            check_test(test)
        if rule.tests or rule.kind == "review":
            if rule.kind not in ("never", "review") or rule.fields or not rule.tests:
                raise PairdeskError('Tests go with the kinds "never" and "review", in place of fields.')
        elif rule.kind != "only":
            if not rule.fields:
                raise PairdeskError(f"A rule to {rule.kind} link needs at least one field.")
        elif not rule.column:
            raise PairdeskError("A filter needs a column.")
        elif rule.test.endswith("blank") == bool(rule.values and all(rule.values)):
            raise PairdeskError(
                f'A filter by "{rule.test}" takes {"no" if "blank" in rule.test else "a"} value.'
            )
        elif rule.test.startswith("is at") and len(rule.values) > 1:
            raise PairdeskError(f'A filter by "{rule.test}" takes one value.')
        if rules.count(rule) > 1:
            raise PairdeskError(f'There is already a rule "{rule}".')
