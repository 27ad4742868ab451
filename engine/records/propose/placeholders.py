"""Values that stand for "not known", although they look like real ones.

A placeholder's holders are different people. A common value whose holders are alike is one person.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.records.propose.candidates import Candidate, from_column
from engine.records.propose.profile import sample_of
from engine.records.propose.recognition import recognise
from engine.records.propose.settling import with_settled_kinds
from engine.records.propose.stand_ins import without_stock_names
from engine.records.table import BLANK_CODE, RecordTable

IMPOSSIBLE = {
    "date": "(9999|0001|1111)-.*", "year": r"0|-\d+|9{3,}", "age": r"-1|-9+|9{3,}|1[2-9]\d",
    "number": "-9{2,}|9{4,}", "postcode": "0|9{4,}|ZZ99.*",
}  # fmt: skip
MADE_UP_NUMBER = "|".join(["0", r"1234567\d*", *(f"{digit}{{6,}}" for digit in range(1, 10))])
STOCK_DATES = (
    "1800-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1901-01-01", "1970-01-01", "1999-09-09",
)  # fmt: skip
STOCK_YEARS = {date[:4] for date in STOCK_DATES}
# The columns that show whether two records are of one person.
WITNESSES = (
    "given-name",
    "surname",
    "full-name",
    "date",
    "street",
    "phone",
    "email",
    "organisation",
    "title",
)

VALUES_TRIED = 12  # the commonest
TYPICAL_RANK = 4  # of the value that a placeholder is set against; those above may be placeholders too
MANY_VALUES = 20  # among fewer, a value may well be common
# The fewest people, and how many times those of the typical value. Dates coincide; numbers do not.
SPIKES = {"date": (10, 10), "year": (10, 4), "phone": (5, 5), "email": (5, 5), "identifier": (5, 5)}
UNWITNESSED_SPIKE = (20, 10)  # where no other column shows who is who, so that records count as people
STOCK_SPIKE = (3, 3)  # for a date that software writes for none
AGE_99_SPIKE = 5  # times those aged 98
HOLDERS_COMPARED = 100  # each with each
STRANGERS = 0.2  # people a holder, below which they are one person's records with their errors


def without_placeholders(columns: Sequence[Candidate]) -> list[Candidate]:
    """One file's candidates, with their placeholders counted as blank."""
    columns = without_stock_names(columns)
    witnesses = [one for one in columns if one.recognised and one.content in WITNESSES]
    return [
        one.with_missing(_placeholders(one, [other for other in witnesses if other is not one]))
        for one in columns
    ]


def each_column(table: RecordTable) -> dict[str, Candidate]:
    """Every column of a file by its name, whole and without its placeholders."""
    sample, names = sample_of(table), table.columns.column_names
    columns = without_placeholders(recognise([from_column(sample, name) for name in names]))
    return {one.column: one for one, _ in with_settled_kinds([(one, one) for one in columns])}


def _placeholders(one: Candidate, witnesses: list[Candidate]) -> list[str]:
    tally, kind = one.tally, one.kind
    if one.is_hashed and one.stands_for not in ("date", "phone", "email", "identifier"):
        return []  # it may be a common name
    found = list(tally.like(IMPOSSIBLE[kind])) if kind in IMPOSSIBLE else []
    if kind == "year" and tally.matching(r"^\d\d?$") > 0.5:
        return []  # 00 is then a year like any other
    if kind in ("phone", "identifier"):
        found += [value for value, count in tally.like(MADE_UP_NUMBER).items() if count > 1]
    elif kind == "email":
        found += [value for value, count in tally.like("[^@]*").items() if count > 2]
    elif kind == "age" and (oldest := tally.like("9[89]")):
        found += ["99"] * (oldest.get("99", 0) >= AGE_99_SPIKE * oldest.get("98", 1))
    elif kind == "sex" and len(tally.like("[MF]")) == 2:
        found += tally.like("[U09]")
    return found + _spikes(one, witnesses) if kind in SPIKES else found


def _spikes(one: Candidate, witnesses: list[Candidate]) -> list[str]:
    """Values that far more people hold than hold any real one."""
    stock = one.tally.like("|".join(STOCK_DATES))
    counts = dict(one.tally.top(VALUES_TRIED)) | stock
    is_varied = len(one.tally.values) > MANY_VALUES
    if not stock and not (is_varied and one.tally.counts[0] >= SPIKES[one.kind][0]):
        return []
    people = {value: _people(one.holders(value), witnesses) for value in counts}
    typical = max(1, sorted(people.values(), reverse=True)[: TYPICAL_RANK + 1][-1])

    def is_spike(value: str) -> bool:
        fewest, times = (
            STOCK_SPIKE if value in stock else SPIKES[one.kind] if witnesses else UNWITNESSED_SPIKE
        )
        return people[value] >= max(fewest, times * typical) and (one.kind != "year" or value in STOCK_YEARS)

    return list(filter(is_spike, people if is_varied else stock))


def _people(holders: Ints, witnesses: list[Candidate]) -> float:
    """How many different people some records are of. Two that agree on half the witnesses are of one."""
    rows = holders[:: len(holders) // HOLDERS_COMPARED + 1]
    compared, agreeing = np.zeros((2, len(rows), len(rows)))
    for witness in witnesses:
        codes = witness.codes[rows]
        filled = np.outer(codes != BLANK_CODE, codes != BLANK_CODE)
        compared += filled
        agreeing += filled & np.equal.outer(codes, codes)
    alike = (2 * agreeing >= np.maximum(compared, 1)) | np.eye(len(rows), dtype=bool)
    share = float(np.mean(1 / alike.sum(axis=1)))
    return round(share * len(holders)) if share > STRANGERS else 1
