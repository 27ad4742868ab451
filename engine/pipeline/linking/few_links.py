"""Why a linkage has no links, or mostly doubtful ones, and which columns would help."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Ints
from engine.compare.comparisons import BLANK, Comparisons
from engine.compare.pair_list import PairList
from engine.decide.cutoffs import default_cutoffs
from engine.model.fit import Scores
from engine.plural import counted
from engine.records.persons import as_one_row
from engine.records.propose.overlooked import overlooked_columns
from engine.records.table import RecordTable
from engine.spec.linkage import Spec

_LIKELIEST = (100, 2000)  # the fewest and the most pairs whose other columns are looked at
_COLUMNS_NAMED = 3


def few_links_warnings(
    a: RecordTable, b: RecordTable | None, spec: Spec, pairs: PairList, scores: Scores
) -> Iterator[str]:
    """None of them quotes a value."""
    if not isinstance(pairs, Comparisons):
        return
    cutoffs = default_cutoffs(scores)
    sure, possible = (int((scores.weight >= cutoff).sum()) for cutoff in (cutoffs.upper, cutoffs.lower))
    if not sure:
        yield f"No pair is likely enough to be linked. {_cause(pairs, scores)}"
    if b is None or possible < 2 * sure:
        return
    best = _likeliest(pairs, scores, int(np.clip(possible, *_LIKELIEST)))
    if columns := overlooked_columns(as_one_row(a), as_one_row(b), spec.fields, pairs.a[best], pairs.b[best]):
        named = "; ".join(f'"{ours}" with "{theirs}"' for ours, theirs in columns[:_COLUMNS_NAMED])
        yield (
            f"The likeliest pairs also agree on columns that are not compared: {named}. To settle more of "
            "them, make those fields on the Files screen or in the spec."
        )


def _cause(pairs: Comparisons, scores: Scores) -> str:
    if not len(pairs.a):
        return (
            "No two records that the blocking passes bring together are at all alike. Either no one is there "
            "twice, or the passes are too strict, or the fields compare the wrong columns."
        )
    names = ", ".join(field.name for field in pairs.fields)
    by_chance = np.prod([field.u[-1] / max(1 - field.u[BLANK], field.u[-1]) for field in pairs.fields])
    if (strangers := by_chance * min(pairs.size_a, pairs.size_b)) > 0.5:
        others = counted(max(1, round(strangers)), "other record")
        return f"By chance, about {others} would agree with a record on {names}. Add a more telling field."
    pattern = pairs.patterns[pairs.pattern[np.argmax(scores.weight)]]
    levels = ", ".join(
        f"{field.name} ({field.levels[at]})" for field, at in zip(pairs.fields, pattern, strict=True)
    )
    return (
        f"The likeliest has {levels}, and too few others are like it. Either no one is there twice, or the "
        "fields compare the wrong columns or say too little. A few answers in Check would show which."
    )


def _likeliest(pairs: Comparisons, scores: Scores, count: int) -> Ints:
    """The heaviest pairs that are the best of both their records."""
    heavy = np.flatnonzero(scores.weight >= np.sort(scores.weight)[-10 * count :][:1].min(initial=np.inf))
    order = heavy[np.argsort(-scores.weight[heavy], kind="stable")]
    first_a, first_b = (np.unique(rows[order], return_index=True)[1] for rows in (pairs.a, pairs.b))
    return order[np.intersect1d(first_a, first_b)[:count]]
