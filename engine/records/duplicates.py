"""Noticing that a file said to be free of duplicates plainly is not."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Ints
from engine.progress import silent
from engine.records.table import BLANK_CODE, EncodedRecords, field_named
from engine.spec.fields import Field, Kind
from engine.spec.linkage import Cardinality, single_sides
from engine.threads import in_threads

PLAINLY_MORE = 5  # times as many repeats as chance would give
FEWEST_REPEATS = 5  # a handful may be fathers and sons
WORTH_A_WARNING = 0.002  # of the records
WELL_FILLED = 0.75  # of a record's fields, for it to count as a repeat
_NAME_AND_BIRTH: tuple[tuple[Kind, ...], ...] = (("given-name", "surname", "date"), ("full-name", "date"))


def duplicate_warnings(
    records: EncodedRecords, cardinality: Cardinality, names: tuple[str, str]
) -> tuple[str, ...]:
    """One warning for each file, of those named, that the kind of linkage takes to hold each person once."""
    if not records.fields:
        return ()
    named = [field_named(records, one.name) for one in name_and_birth([one.field for one in records.fields])]
    fields, compared = (named, "name and birth date") if named else (list(records.fields), "every field")
    personal = [one.field.role == "person" for one in fields]

    if (sources := records.sources) is not None:
        clean = np.flatnonzero(~sources.duplicates)
        found = (plain_repeats([one.a[sources.code == at] for one in fields], personal) for at in clean)
        return tuple(
            f"{repeats:,} of the records in {sources.names[at]} repeat another on {compared}, but it "
            "is taken to hold each person once. Say that it may hold a person twice (--duplicates)."
            for at, repeats in zip(clean, found, strict=True)
            if repeats
        )

    def repeats_in(side: int) -> int:
        return plain_repeats([(one.a, one.b)[side] for one in fields], personal)

    warnings = []
    # A record can have only one match because the other file holds each person once.
    sides = sorted(1 - single for single in single_sides(cardinality, records.deduplicating))
    for side, repeats in zip(sides, in_threads(repeats_in, sides, "", silent), strict=True):
        if repeats:
            instead = "many-to-one" if side == 0 else "many-to-many"
            warnings.append(
                f"{repeats:,} of the records in {names[side]} repeat another on {compared}, but a "
                f"{cardinality} linkage takes it to hold each person once. Name the column that says which "
                f"rows are one person (--person), find its duplicates first, or choose {instead}."
            )
    return tuple(warnings)


def name_and_birth(fields: Sequence[Field]) -> list[Field]:
    """A full name and then a birth date, if there are such. A person's other fields vary between visits."""
    first = {one.kind: one for one in reversed(fields)}
    kinds = next((kinds for kinds in _NAME_AND_BIRTH if first.keys() >= set(kinds)), ())
    return [first[kind] for kind in kinds]


def plain_repeats(codes: list[Ints], personal: list[bool]) -> int:
    """Records that equal an earlier one, if too many do for namesakes and twins to explain."""
    size = len(codes[0])
    # Housemates with blank names are alike without being duplicates.
    full = np.sum([code != BLANK_CODE for code in codes], axis=0) >= WELL_FILLED * len(codes)
    if any(personal):
        full &= codes[personal.index(True)] != BLANK_CODE
    kept = [code[full] for code in codes]
    repeats = _count_repeats(kept)
    if repeats < max(FEWEST_REPEATS, WORTH_A_WARNING * size):
        return 0
    rng = np.random.default_rng(0)
    by_chance = _count_repeats(
        [rng.permutation(code) if own else code for code, own in zip(kept, personal, strict=True)]
    )
    return repeats if repeats > PLAINLY_MORE * by_chance else 0


def _count_repeats(codes: list[Ints]) -> int:
    hashes = np.zeros(len(codes[0]), np.uint64)
    for code in codes:
        hashes = (hashes ^ (hashes >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15) + code.astype(np.uint64)
    hashes.sort()
    return int((hashes[1:] == hashes[:-1]).sum())
