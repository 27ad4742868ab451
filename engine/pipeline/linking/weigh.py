"""Comparing and weighing any pairs of a project's records with its model, candidates or not."""

from dataclasses import replace

import msgspec
import numpy as np

from engine.arrays import Ints
from engine.blocking.overlap import codes_for
from engine.compare.comparisons import Comparisons
from engine.compare.given_pairs import tally_of_rows
from engine.compare.merging import retaining, with_tally
from engine.errors import PairdeskError
from engine.model.fit import Scores
from engine.model.rescoring import rescore
from engine.pipeline.linking.model_input import model_input
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.frequencies import as_fitted
from engine.records.table import EncodedRecords, field_named
from engine.spec.blocking import Pass
from engine.store.fitted_on import load_fitted_on


def weigh(
    analysis: Analysis, rows_a: Ints, rows_b: Ints, progress: Progress = silent
) -> tuple[Comparisons, Scores]:
    """These pairs alone, each once and in order, so look them up with `find`; when deduplicating, a < b.

    A retained pair has its weight in the project. Any other has what it would have as a candidate, among the
    project's rivals, for which the analysis must be `able_to_score`. Nothing is saved.
    """
    known, scores = analysis.comparisons, analysis.scores
    if known.deduplicating:
        rows_a, rows_b = np.minimum(rows_a, rows_b), np.maximum(rows_a, rows_b)
        if (rows_a == rows_b).any():
            raise PairdeskError("A record cannot be compared with itself.")
    a, b = np.divmod(np.unique(np.asarray(rows_a, np.int64) * known.size_b + rows_b), known.size_b)
    if (absent := known.find(a, b) < 0).any():
        known, scores = _with_pairs(analysis, a[absent], b[absent], progress)
    at = known.find(a, b)
    terms = {name: term[at] for name, term in scores.terms.items()}
    return retaining(known, at), replace(scores, weight=scores.weight[at], terms=terms)


def passes_missing(analysis: Analysis, a: Ints, b: Ints) -> list[dict[Pass, str]]:
    """For each pair of rows, the blocking passes that do not find it, and why."""
    found: list[dict[Pass, str]] = [{} for _ in a]
    alone, own = analysis.deduplicating, np.arange(len(a))
    if not len(a):
        return found
    # Only these rows are standardised, each side in turn, so that a million others cost nothing.
    first, second = (
        replace(table, ids=table.ids.take(rows), columns=table.columns.take(rows))
        for table, rows in ((analysis.a, a), (analysis.b, b))
    )
    fields = [msgspec.structs.replace(one, b=None) if alone else one for one in analysis.spec.fields]
    few = standardise(first, second, fields, check_dates=False)
    retained = analysis.pairs.find(a, b)
    for bit, one in enumerate(analysis.spec.passes):
        if one.is_listed:
            finds = (retained >= 0) & (analysis.comparisons.found_by[retained] >> bit & 1 == 1)
            for at in np.flatnonzero(~finds):
                found[at][one] = "not near enough"
            continue
        for key in one.keys:
            encoded = field_named(few, key.field)
            for at in np.flatnonzero(~codes_for(encoded, key).agree(own, own)):
                why = f"{key.field} is blank" if min(encoded.a[at], encoded.b[at]) < 0 else f"{key} differs"
                found[at][one] = f"{found[at][one]}; {why}" if one in found[at] else why
    return found


def _with_pairs(analysis: Analysis, a: Ints, b: Ints, progress: Progress) -> tuple[Comparisons, Scores]:
    known, spec = analysis.comparisons, analysis.spec
    # An analyst asks about one pair after another, and only the first should wait for the records.
    given = spec.fields, analysis.state.records_b, analysis.state.fitted_on
    records = analysis.a.remembered("standardised", lambda: _standardised(analysis, progress), given)
    pairs = with_tally(
        known, tally_of_rows(records, spec.passes, known.fields, (a, b), progress, "Comparing")
    )
    was_at = np.insert(np.arange(len(known)), known.places(a, b), -1)
    data = model_input(spec, (analysis.a, analysis.b), pairs, analysis.labels)
    return pairs, rescore(analysis.fit, data, analysis.scores, was_at, (a, b))


def _standardised(analysis: Analysis, progress: Progress) -> EncodedRecords:
    second = None if analysis.deduplicating else analysis.b
    records = standardise(analysis.a, second, analysis.spec.fields, progress)
    name = analysis.state.fitted_on
    return as_fitted(records, load_fitted_on(analysis.project, name).frequencies) if name else records
