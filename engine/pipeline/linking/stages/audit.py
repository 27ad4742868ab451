"""Audit: what blocking lost, whether the model fits, and the checks that do not rely on it.

Its evidence is gathered from the standardised records, beside the fit, which leaves a core idle.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from engine.checks.look_alikes import LookAlikes, find_look_alikes
from engine.compare.comparisons import Comparisons
from engine.compare.labels import NO_LABELS
from engine.compare.search import SearchSample, search_sample
from engine.decide.blocking_loss import blocking_loss
from engine.decide.cutoffs import default_cutoffs
from engine.decide.loss_estimate import BlockingLoss
from engine.distributed.standard import StandardFiles
from engine.model.diagnostics import fit_warnings
from engine.model.fit import Scores
from engine.model.train import train
from engine.pipeline.linking.delivered import with_delivery
from engine.pipeline.linking.few_links import few_links_warnings
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.saved_model import SavedModel, rows_by_source
from engine.pipeline.linking.setup import unused_column_warnings
from engine.pipeline.linking.stages.compare import Compared
from engine.pipeline.linking.stages.read import Files
from engine.pipeline.linking.stages.score import Scored
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.linking.stages.standardise import Standardised
from engine.pipeline.project.analysis import Analysis, assemble
from engine.progress import Progress
from engine.records.duplicates import duplicate_warnings
from engine.records.table import EncodedRecords
from engine.spec.blocking import leaves_pairs_out
from engine.spec.linkage import Cardinality, Spec
from engine.spec.model import ModelSpec
from engine.store.project import State
from engine.threads import attended, together
from engine.workers import Workers

_CHECKING_RECORDS = "Checking the records"


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the audit needs of the standardised records."""

    warnings: tuple[str, ...] = ()
    look_alikes: LookAlikes | None = None
    search: SearchSample | None = None  # that ignores the passes
    saved: tuple[SavedModel, EncodedRecords] | None = None  # a saved model, and the records as it sees them
    searched: Scores | None = None  # the scores of the search's pairs, if it found any


@contextmanager
def gathering_evidence(
    setup: SetUp, standard: Standardised | None, compared: Compared, workers: Workers
) -> Iterator[Callable[[], Evidence]]:
    """Gives what waits for the evidence. Imported pairs have no `standard` records, and so none."""
    records, model = (standard.records, standard.model) if standard else (None, None)
    saved = (model, records) if model and isinstance(records, EncodedRecords) else None
    if records is None or setup.files.delivery:
        yield partial(Evidence, saved=saved)
        return
    pairs = compared.pairs
    # A pair that its housemates brought in was not lost.
    housed = pairs if isinstance(pairs, Comparisons) and pairs.households else None
    examined = setup.files, records, setup.spec, model is None, housed
    with workers.beside(_CHECKING_RECORDS, _examine, *examined) as examining:

        def evidence() -> Evidence:
            found = attended(_CHECKING_RECORDS, workers.progress, examining.result)
            return replace(found, warnings=found.warnings + compared.warnings + setup.warnings, saved=saved)

        yield evidence


def _examine(
    files: Files,
    records: EncodedRecords | StandardFiles,
    spec: Spec,
    will_fit: bool,
    housed: Comparisons | None,
    progress: Progress,
) -> Evidence:
    rows, share = None, 1.0
    if isinstance(records, StandardFiles):
        rows = records.for_one_worker(spec.seed)
        share = records.share_of_pairs(rows)
        records = records.of_rows(rows)
    warnings, look_alikes = together(
        _CHECKING_RECORDS,
        progress,
        partial(duplicate_warnings, records, spec.cardinality, (files.a.name, files.tables[1].name)),
        partial(find_look_alikes, records),
    )
    if will_fit:
        warnings += unused_column_warnings(files.a, files.b, spec)
    can_search = will_fit and share == 1 and leaves_pairs_out(spec.passes)
    search = search_sample(records, spec.passes, spec.seed, progress) if can_search else None
    if search and housed is not None:
        search = replace(search, missed=search.missed & (housed.find(search.a, search.b) < 0))
    cardinality = "many-to-many" if records.deduplicating else spec.cardinality
    searched = _scores_of(search, cardinality, progress) if search and len(search.a) else None
    look_alikes = look_alikes.among(*rows, share) if rows else look_alikes
    return Evidence(warnings, look_alikes, search, searched=searched)


def audit(plan: Plan, setup: SetUp, scored: Scored, evidence: Evidence, workers: Workers) -> Analysis:
    """The result, ranked and checked, with a state that does not yet name its saved parts."""
    spec, fit, scores, progress = setup.spec, scored.fit, scored.scores, workers.progress
    if evidence.saved:
        model, records = evidence.saved
        loss, drift = model.blocking_loss(scores), _drift(model, records, setup.files, scored)
    else:
        loss, drift = blocking_loss(scored.pairs, scores, spec, evidence.search, evidence.searched), ()
        warnings = *fit.warnings, *fit_warnings(scored.pairs, fit, scores, spec)
        warnings += tuple(few_links_warnings(setup.files.a, setup.files.b, spec, scored.pairs, scores))
        fit = msgspec.structs.replace(fit, warnings=warnings)
    state = _state(plan, setup, scored, loss, evidence.warnings + drift)
    parts = plan.project, state, setup.files.tables, scored.pairs, (fit, scores), scored.answers
    checked = attended("Checking the links", progress, assemble, *parts, evidence.look_alikes)
    if plan.addition and setup.files.delivery:
        return with_delivery(plan.addition.before, checked, setup.files.delivery, drift)
    return checked


def _scores_of(search: SearchSample, cardinality: Cardinality, progress: Progress) -> Scores:
    """The default model is fitted afresh, to the search's pairs, since the project's fit is unfair to them.

    With passes on the address that fit has never seen a mover, and finds too few. With passes on the birth
    date it has never seen siblings, and takes them for lost matches.
    """
    return train(search.comparisons, NO_LABELS, ModelSpec(), cardinality, progress=progress)[1]


def _drift(model: SavedModel, records: EncodedRecords, files: Files, scored: Scored) -> tuple[str, ...]:
    """A warning for each file that is unlike what the saved model was fitted on."""
    assert isinstance(scored.pairs, Comparisons)
    drift = partial(model.drift, records, scored.pairs, scored.scores)
    if new := files.delivery:
        return drift(new.source, new.side, new.rows, new.file.name)
    names, stacked = [source.name for source in model.fitted_on.origin.sources], files.a.stacked
    warnings: tuple[str, ...] = ()
    for at, (side, rows) in enumerate(rows_by_source(files.tables)):
        source, file = (
            (names.index(stacked[at].name), stacked[at].file) if stacked else (at, files.tables[at].name)
        )
        warnings += drift(source, side, rows, file)
    return warnings


def _state(
    plan: Plan, setup: SetUp, scored: Scored, loss: BlockingLoss | None, warnings: tuple[str, ...]
) -> State:
    if plan.addition:
        return msgspec.structs.replace(plan.addition.before.state, blocking_loss=loss, kept=())
    model, latest = plan.model, plan.keeping.revision
    state = State(
        latest if plan.revision is None else min(plan.revision, latest),
        setup.spec, "", None, "", "",
        cutoffs=model.cutoffs if model else default_cutoffs(scored.scores),
        cutoffs_chosen=bool(model and model.cutoffs_chosen),
        file_warnings=warnings,
        blocking_loss=loss,
        proposed=model.proposed if model else setup.proposed,
    )  # fmt: skip
    return plan.keeping.state(state, setup.files.a, setup.files.b)
