"""Columns that would tell the model nothing, or the same thing twice."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.records import text
from engine.records.anchors import Anchors, agreement, both_filled
from engine.records.candidates import Candidate
from engine.records.grid import name_key
from engine.records.pairing import VAGUE, Pair
from engine.records.read import ID_NAME
from engine.records.table import RecordTable

NEARLY_ALL = 0.97


def why_useless(one: Candidate) -> str | None:
    tally = one.tally
    if not tally.filled:
        return "It is empty."
    if len(tally.values) == 1 and tally.records > 1:
        return "Every record has the same value."
    if tally.counts[0] > NEARLY_ALL * tally.filled > 30:
        return "Nearly every record has the same value."
    if ID_NAME.fullmatch(name_key(one.column)) or _counts_rows(one):
        return "It numbers the records, and says nothing about the people."
    if tally.share(pc.greater(pc.binary_length(tally.values), 80)) > 0.3:
        return "It holds long free text."
    return None


def why_unrelated(pair: Pair, a: RecordTable, b: RecordTable | None, anchors: Anchors | None) -> str | None:
    left, right = pair
    if left.kind == "identifier" and len(left.tally.values) > NEARLY_ALL * left.tally.filled:
        mine = a.columns[left.column]
        if b is None and pc.count_distinct(mine).as_py() >= pc.sum(pc.not_equal(mine, "")).as_py():
            return "No two records share a value, so it is probably a record number."
        whole = b is not None and len(b) == len(right.sample)
        if whole and not pc.any(pc.is_in(left.tally.values, right.tally.values)).as_py():
            return "The files share none of its values, so it is probably a record number."
    if anchors and left.kind in (*VAGUE, "date", "house-number", "postcode"):
        x, y = anchors.cells(left, right)
        if len(x) >= 40 and (agreement(x, y) or 0) < 0.05 and not _correlated(x, y, left):
            return "It differs between the files even for records that are plainly one person."
    return None


def without_repetition(pairs: list[Pair]) -> tuple[list[Pair], list[tuple[Pair, str]]]:
    """The pairs to keep, and the others with reasons. A full name beside its parts leaves its middle names."""
    kept: list[Pair] = []
    dropped = []
    # Whatever can be worked out from another column comes after it.
    rank = {"full-name": 3, "initial": 2, "age": 2, "year": 1, "category": 1, "month": 1, "day": 1, "text": 1}
    for pair in sorted(
        pairs,
        key=lambda pair: (
            rank.get(pair[0].content, 0),
            -_mean_length(pair[0]) * (pair[0].content == "full-name"),
        ),
    ):
        reason = next(filter(None, (_repeats(pair[0], other[0]) for other in kept)), None)
        parts = [
            other for other in kept if pair[0].kind in ("full-name", "text") and _contains(pair[0], other[0])
        ]
        parts = [part for part in parts if part[0].recipe.derive is None and part[1].recipe.derive is None]
        if len(parts) > 1 or (parts and pair[0].content == "full-name"):
            names = " and ".join(f'"{part[0].column}"' for part in parts)
            left, right = (_remainder(pair[side], [part[side] for part in parts], names) for side in (0, 1))
            if left.tally.filled > 0.1 * pair[0].tally.filled and all(
                other[0].recipe.derive != "remainder" for other in kept
            ):
                kept.append((left, right))
                continue
            reason = f"It repeats {names}."
        if reason:
            dropped.append((pair, reason))
        else:
            kept.append(pair)
    return kept, dropped


def _counts_rows(one: Candidate) -> bool:
    if len(one.tally.values) < one.tally.records or one.tally.records < 5 or one.kind in ("date", "phone"):
        return False
    serials = [re.fullmatch(r"\D*(\d{1,15})", cell) for cell in one.cells[:1000].to_pylist()]
    steps = np.diff([int(serial[1]) for serial in serials if serial])
    dense = np.median(steps) <= 1 if one.tally.records <= 1000 and len(steps) else one.kind != "identifier"
    return all(serials) and bool((steps > 0).all() and (dense or (steps == 1).mean() > 0.9))


def _correlated(x: pa.Array, y: pa.Array, one: Candidate) -> bool:
    """Two measurements of a height may never be equal, and still be close."""
    return one.kind == "number" and np.corrcoef(text.to_numbers(x), text.to_numbers(y))[0, 1] > 0.5


def _mean_length(one: Candidate) -> float:
    return float(pc.binary_length(one.tally.values).to_numpy() @ one.tally.counts / max(one.tally.filled, 1))


def _repeats(one: Candidate, other: Candidate) -> str | None:
    x, y = both_filled(one.cells[:5000], other.cells[:5000])
    # A column that is filled where the other is blank still has something to say.
    if len(x) < max(5, 0.8 * pc.sum(pc.not_equal(one.cells[:5000], "")).as_py()):
        return None
    if (agreement(x, y) or 0) > 0.9:
        return f'It repeats "{other.column}".'
    if one.kind == "initial" and (agreement(x, pc.utf8_slice_codeunits(y, 0, 1)) or 0) > 0.9:
        return f'It is the first letter of "{other.column}".'
    if one.kind in ("age", "year") and other.kind in ("date", "year"):
        own = text.to_numbers(x)
        years = text.to_numbers(pc.utf8_slice_codeunits(y, 0, 4) if other.kind == "date" else y)
        gap = (years + own if one.kind == "age" else years - own) % 100
        if np.std(own) > 2 and np.mean(np.abs(gap - np.median(gap)) <= 1) > 0.75:
            return f'It follows from "{other.column}".'
    if one.kind in ("category", "identifier", "text") and _is_function_of(x, y) and _is_recoding(one, other):
        return f'It follows from "{other.column}".'
    return None


def _is_function_of(x: pa.Array, y: pa.Array) -> bool:
    """Whether records with the same y nearly always have the same x."""
    order = pc.sort_indices(y)
    x, y = x.take(order), y.take(order)
    same = pc.equal(y[1:], y[:-1])
    return (agreement(x[1:].filter(same), x[:-1].filter(same)) or 0) > 0.995 and pc.sum(same).as_py() > 100


def _is_recoding(one: Candidate, other: Candidate) -> bool:
    """A Soundex code or an age band is; a household's tenure beside its phone number is not."""
    return (
        other.kind in ("given-name", "surname", "age", "year", "date", "sex", "category")
        and one.tally.chance >= other.tally.chance
    )


def _contains(whole: Candidate, part: Candidate) -> bool:
    x, y = both_filled(whole.cells[:2000], part.cells[:2000])
    inside = [f" {some} " in f" {words} " for words, some in zip(x.to_pylist(), y.to_pylist(), strict=True)]
    return part.kind != "full-name" and len(inside) >= 5 and np.mean(inside) > 0.8


def _remainder(whole: Candidate, parts: list[Candidate], names: str) -> Candidate:
    columns = (whole.column, *(part.column for part in parts))
    note = f'It is what "{whole.column}" has besides {names}.'
    return whole.changed(
        "middle-name" if whole.content == "full-name" else "text", note, columns=columns, derive="remainder"
    )
