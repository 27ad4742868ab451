"""Columns that no field compares, although the pairs that a fitted model likes best agree on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Ints
from engine.progress import silent
from engine.records.propose.candidates import Candidate, column_candidates
from engine.records.propose.pairing import by_evidence
from engine.records.propose.points import with_points
from engine.records.propose.profile import sample_of, take_rows
from engine.records.propose.repetition import repeats, without_repetition
from engine.records.propose.seed_matches import SeedMatches
from engine.records.propose.usefulness import why_useless
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field

RECORDS_PROFILED = 3000  # enough to see one column follow from another


def overlooked_columns(
    a: RecordTable, b: RecordTable, fields: Sequence[Field], rows_a: Ints, rows_b: Ints
) -> list[tuple[str, str]]:
    """Pairs of headings, the most telling first. The rows stand in for seed matches."""
    used, unused = [], []
    for table, recipes in ((a, [one.a for one in fields]), (b, [one.b or one.a for one in fields])):
        sample = sample_of(table, RECORDS_PROFILED)
        used.append(
            [Candidate(sample, recipe, one.kind) for one, recipe in zip(fields, recipes, strict=True)]
        )
        taken = {name_key(name) for recipe in recipes for name in recipe.all_columns}
        rest = [name for name in sample.columns.column_names if name_key(name) not in taken]
        columns = with_points(column_candidates(replace(sample, columns=sample.columns.select(rest)), silent))
        unused.append([one for one in columns if not why_useless(one)])
    seeds = SeedMatches(take_rows(a, rows_a), take_rows(b, rows_b), np.zeros(len(rows_a)))
    found = by_evidence(unused[0], unused[1], seeds)
    new = [pair for pair in without_repetition(found)[0] if not any(repeats(pair[0], one) for one in used[0])]
    new.sort(key=lambda pair: -seeds.agreement(pair).weight)
    return [(" + ".join(left.recipe.columns), " + ".join(right.recipe.columns)) for left, right in new]
