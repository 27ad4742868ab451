"""A project's model apart from its records: all that scoring others needs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.checks.drift import drift, profile
from engine.compare.combinations import combined_fields, count_frequencies
from engine.compare.comparisons import Comparisons, FieldLevels
from engine.decide.linkage import Cutoffs
from engine.decide.loss_estimate import BlockingLoss
from engine.model.fit import Fit, Scores
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.versions import Tables
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.households import Households, find_households, memberships
from engine.records.sources import source_codes, source_names
from engine.records.table import EncodedRecords
from engine.spec.linkage import Spec
from engine.store.fitted_on import FittedOn, FittedSource, Origin, load_fitted_on, load_origin


@dataclass(frozen=True, eq=False)
class SavedModel:
    spec: Spec  # the recipes, comparators and passes
    levels: tuple[FieldLevels, ...]
    fit: Fit
    cutoffs: Cutoffs
    fitted_on: FittedOn
    cutoffs_chosen: bool
    proposed: tuple[str, ...]  # as in its project's state

    def households(self, tables: Tables, records: EncodedRecords) -> Households | None:
        alike = self.fitted_on.origin.housemates_alike
        if alike is None or self.spec.households is None:
            return None
        each = memberships(*tables, records, self.spec.households)
        return find_households(tables[0], records, each, alike)

    def blocking_loss(self, scores: Scores) -> BlockingLoss | None:
        """The passes are taken to lose the same share of the matches as they did."""
        origin = self.fitted_on.origin
        if (loss := origin.blocking_loss) is None or not loss.lost:
            return loss
        lost = loss.lost * float(scores.probability.sum()) / max(origin.matches, 1)
        assumption = f"Scaled from the files that the model was fitted on. {loss.assumption}"
        return BlockingLoss(lost, assumption, loss.warnings)

    def drift(
        self,
        records: EncodedRecords,
        pairs: Comparisons,
        scores: Scores,
        source: int,
        side: int,
        rows: Ints,
        file: str,
    ) -> tuple[str, ...]:
        """A warning, if these rows of one source differ from what the model was fitted on."""
        now = profile(records, pairs, scores.probability, side, rows)
        signs = " ".join(
            drift(records.fields, side, rows, now, self.fitted_on.origin.sources[source].profile)
        )
        advice = "Its error rates may be wrong: check the file, and refit if it is sound."
        return (f"{file} is unlike what the model was fitted on. {signs} {advice}",) if signs else ()


def saved_model(
    analysis: Analysis, records: EncodedRecords | None = None, progress: Progress = silent
) -> SavedModel:
    """The model of a project that is `able_to_score`. `records` are its own as standardised, if at hand."""
    if name := analysis.state.fitted_on:
        fitted_on = load_fitted_on(analysis.project, name)
    else:
        second = None if analysis.deduplicating else analysis.b
        fitted_on = _own(analysis, records or standardise(analysis.a, second, analysis.spec.fields, progress))
    levels, state = analysis.comparisons.fields, analysis.state
    return SavedModel(
        state.spec, levels, analysis.fit, state.cutoffs, fitted_on, state.cutoffs_chosen, state.proposed
    )


def _own(analysis: Analysis, records: EncodedRecords) -> FittedOn:
    pairs, probability, tables = analysis.comparisons, analysis.scores.probability, (analysis.a, analysis.b)
    sources = tuple(
        FittedSource(name, columns_of(tables, at), profile(records, pairs, probability, side, rows))
        for at, (name, (side, rows)) in enumerate(
            zip(source_names(*tables), rows_by_source(tables), strict=True)
        )
    )
    origin = Origin(
        analysis.project.folder.resolve().name,
        sources,
        float(probability.sum()),
        analysis.state.blocking_loss,
        None if pairs.households is None else tuple(pairs.households.alike.tolist()),
    )
    return FittedOn(origin, count_frequencies(records, combined_fields(pairs.fields)))


def rows_by_source(tables: Tables) -> Iterator[tuple[int, Ints]]:
    """For each source, the table that holds it and its rows there."""
    for side, table in enumerate(dict.fromkeys(tables)):
        codes = source_codes(table)
        yield from ((side, np.flatnonzero(codes == code)) for code in range(max(len(table.stacked), 1)))


def columns_of(tables: Tables, source: int) -> tuple[str, ...]:
    stacked = tables[0].stacked
    return stacked[source].columns if stacked else tuple(tables[source].columns.column_names)


def model_origin(analysis: Analysis) -> str:
    """A sentence on where the model was fitted; empty if it was to the project's records as they are."""
    if analysis.state.fitted_on is None:
        return ""
    origin = load_origin(analysis.project, analysis.state.fitted_on)
    records = sum(source.profile.records for source in origin.sources)
    return f"Scored with the saved model that was fitted on {records:,} records in {origin.project}."
