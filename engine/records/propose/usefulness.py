"""Columns that would tell the model nothing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records.clean import text
from engine.records.clean.standardise import MAX_COMPARED_LENGTH
from engine.records.propose.candidates import Candidate
from engine.records.propose.evidence import equality, nearness
from engine.records.propose.pairing import VAGUE, Pair, overlap
from engine.records.propose.profile import ValueCounts
from engine.records.propose.seed_matches import SeedMatches
from engine.records.read.files import ID_NAME
from engine.records.table import RecordTable, name_key

EMPTY = "It is empty."
NEARLY_ALL = 0.97  # leaves room for typing errors
FEWEST_FOR_A_SHARE = 30  # records, before "nearly all" means anything
ENOUGH_TO_CONDEMN = 40  # seed matches
LONG_TEXT = MAX_COMPARED_LENGTH - 20  # characters; values are already cut at the limit
OFTEN_LONG = 0.3  # of the values
LEAST_WEIGHT = 0.02  # expected of a match, in natural logs; choosing the seeds gives any column so much
LUCK = 2.5  # that weight times the seeds, which a G-test exceeds one time in forty
YEARS_OF_BIRTHS = {"date": 25, "year": 10}  # visits and registrations span fewer
SAME_ERA = 0.5  # overlap of two date columns' years
FEWEST_SERIALS, SERIALS_TRIED = 5, 1000  # rows
CONSECUTIVE = 0.9  # of the steps between serial numbers, since some rows are deleted


def why_useless(one: Candidate) -> str | None:
    tally = one.tally
    if not tally.filled:
        return EMPTY
    if len(tally.values) == 1 and tally.records > 1:
        return "Every record has the same value, or none."
    if tally.counts[0] > NEARLY_ALL * tally.filled > FEWEST_FOR_A_SHARE:
        return "Nearly every record has the same value."
    if ID_NAME.fullmatch(name_key(one.column)) or _counts_rows(one):
        return "It numbers the records, and says nothing about them."
    if tally.share(pc.greater(pc.binary_length(tally.values), LONG_TEXT)) > OFTEN_LONG:
        return "It holds long free text."
    return None


def why_unrelated(pair: Pair, a: RecordTable, b: RecordTable | None, seeds: SeedMatches) -> str | None:
    left, right = pair
    if left.kind == "identifier" and len(left.tally.values) > NEARLY_ALL * left.tally.filled:
        mine = a.columns[left.column]
        if b is None and pc.count_distinct(mine).as_py() >= pc.sum(pc.not_equal(mine, "")).as_py():
            return "No two records share a value, so it is probably a record number."
        whole = b is not None and len(b) == len(right.sample)
        if whole and not pc.any(pc.is_in(left.tally.values, right.tally.values)).as_py():
            return "The files share none of its values, so it is probably a record number."
    if b is None and _may_part_relatives(left):
        return None
    # Namesakes may pass for seeds, so only the surest can condemn what might tell namesakes apart.
    x, y = seeds.surest.cells(left, right)
    if len(x) < ENOUGH_TO_CONDEMN and _is_expendable(left, right):
        x, y = seeds.cells(left, right)
    if len(x) >= ENOUGH_TO_CONDEMN and not says_something(left, x, y):
        return "It differs even between records that plainly match."
    return None


def says_something(one: Candidate, x: pa.Array, y: pa.Array) -> bool:
    """Whether seed matches agree on a column more than luck, and their selection, would explain."""
    measures = [equality(x, y)]
    if one.kind in ("number", "text", "organisation", "street", "place", *text.NAME_KINDS):
        measures.append(nearness(x, y, numeric=one.kind == "number"))
    return max(measure.weight for measure in measures) > LEAST_WEIGHT + LUCK / max(len(x), 1)


def _may_part_relatives(one: Candidate) -> bool:
    """Whether a column may be what tells father from son, who can pass for a seed match in one file."""
    if one.kind == "date":
        return _years(one).usual() >= YEARS_OF_BIRTHS["date"]
    if one.kind == "year":
        return one.tally.usual() >= YEARS_OF_BIRTHS["year"]
    return one.kind not in VAGUE and (one.named or one.content in ("given-name", "sex"))


def _is_expendable(left: Candidate, right: Candidate) -> bool:
    if left.kind == "date":
        return overlap(_years(left), _years(right)) < SAME_ERA
    guessed_age = any(one.recipe.derive == "year-minus-age" and not one.named for one in (left, right))
    return guessed_age or left.kind in VAGUE


def _years(date: Candidate) -> ValueCounts:
    return ValueCounts.of(pc.utf8_slice_codeunits(date.tally.values, 0, 4), date.tally.counts)


def _counts_rows(one: Candidate) -> bool:
    if (
        len(one.tally.values) < one.tally.records
        or one.tally.records < FEWEST_SERIALS
        or one.kind in ("date", "phone")
    ):
        return False
    serials = [re.fullmatch(r"\D*(\d{1,15})", cell) for cell in one.cells[:SERIALS_TRIED].to_pylist()]
    steps = np.diff([int(serial[1]) for serial in serials if serial])
    dense = (
        np.median(steps) <= 1
        if one.tally.records <= SERIALS_TRIED and len(steps)
        else one.kind != "identifier"
    )
    return all(serials) and bool((steps > 0).all() and (dense or (steps == 1).mean() > CONSECUTIVE))
