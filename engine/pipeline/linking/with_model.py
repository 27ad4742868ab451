"""Linking files with another project's model and cutoffs, and no fitting."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from engine.blocking.passes import candidate_pairs
from engine.checks.look_alikes import find_look_alikes
from engine.compare.comparisons import Comparisons
from engine.compare.housemates import with_housemates
from engine.compare.merging import with_tally
from engine.compare.saved_levels import no_pairs, tally_candidates
from engine.errors import PairdeskError
from engine.model.families import family_of
from engine.pipeline.linking.keeping import Keeping
from engine.pipeline.linking.link import check_target, new_state
from engine.pipeline.linking.saved_model import SavedModel, model_input, rows_by_source, saved_model
from engine.pipeline.linking.sources import read_files
from engine.pipeline.project.analysis import Analysis, open_analysis, read_answers
from engine.pipeline.project.saving import commit, save_parts
from engine.pipeline.project.versions import Tables
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.records.frequencies import as_fitted
from engine.records.read.files import for_another_file
from engine.records.sources import default_names
from engine.records.table import EncodedRecords
from engine.spec.linkage import Spec
from engine.spec.sources import sources_for
from engine.store.fitted_on import save_fitted_on
from engine.store.project import Project
from engine.threads import attended


def link_with_model(
    paths: Sequence[Path],
    model_folder: Path,
    folder: Path,
    progress: Progress = silent,
    reading: Callable[[Spec], Spec] = lambda spec: spec,
    in_order: bool = False,
) -> Analysis:
    """`reading` may change how the files are read. Files `in_order` are as the model lists its sources."""
    if folder.resolve() == model_folder.resolve():
        raise PairdeskError(
            "Give a new project folder. To bring records into the model's own, add a delivery."
        )
    keeping = Keeping.of(Project(folder), progress)
    origin = open_analysis(model_folder, progress)
    model = saved_model(origin, progress=progress)
    names = [source.name for source in model.fitted_on.origin.sources]
    spec = _for_files(reading(model.spec), model, paths, names if in_order else default_names(paths))
    files = read_files(paths, spec, keeping.project, progress)
    check_target(keeping.project, *files)
    a, b = files = keeping.with_deliveries(*files)
    spec, tables = keeping.with_rules(spec, a, b), (a, b or a)
    records = as_fitted(standardise(a, b, spec.fields, progress), model.fitted_on.frequencies)
    pairs = _compare(model, records, tables, progress)
    warnings = duplicate_warnings(records, spec.cardinality, (a.name, tables[1].name))
    state = new_state(keeping, spec, warnings, find_look_alikes(records))
    answers = read_answers(keeping.project, *tables, pairs, spec.cardinality)
    data = model_input(spec, tables, pairs, answers.labels)
    scores = attended("Scoring the pairs", progress, origin.family.score, model.fit, data)
    for at, (side, rows) in enumerate(rows_by_source(tables)):
        source, file = (
            (names.index(a.stacked[at].name), a.stacked[at].file) if a.stacked else (at, tables[at].name)
        )
        warnings += model.drift(records, pairs, scores, source, side, rows, file)
    state = msgspec.structs.replace(
        state,
        cutoffs=model.cutoffs,
        cutoffs_chosen=origin.state.cutoffs_chosen,
        file_warnings=warnings,
        blocking_loss=model.blocking_loss(scores),
        fitted_on=save_fitted_on(keeping.project, model.fitted_on),
        proposed=origin.state.proposed,
    )
    fitted = model.fit, scores
    return commit(
        save_parts(keeping.project, keeping.state(state, *files), tables, pairs, fitted, answers, progress)
    )


def _for_files(spec: Spec, model: SavedModel, paths: Sequence[Path], names: Sequence[str]) -> Spec:
    """Files take the model's sources by name, or else in order. Their formats are their own."""
    fitted = len(model.fitted_on.origin.sources)
    if len(paths) != fitted:
        raise PairdeskError(
            f"The model of {model.fitted_on.origin.project} is for {counted(fitted, 'file')}, not "
            f"{len(paths)}."
        )
    if not spec.sources:
        return msgspec.structs.replace(
            spec, a=for_another_file(spec.a, paths[0]), b=for_another_file(spec.b, paths[-1])
        )
    named = zip(sources_for(spec, names), paths, strict=True)
    sources = (msgspec.structs.replace(one, read=for_another_file(one.read, path)) for one, path in named)
    return msgspec.structs.replace(spec, sources=tuple(sources))


def _compare(model: SavedModel, records: EncodedRecords, tables: Tables, progress: Progress) -> Comparisons:
    passes, known = model.spec.passes, no_pairs(model.levels, records)
    candidates, keep_all = candidate_pairs(records, passes, progress), not family_of(model.fit).allows_pruning
    pairs = with_tally(
        known, tally_candidates(known, records, candidates, candidates.pairs, keep_all, progress)
    )
    households = model.households(tables, records)
    return pairs if households is None else with_housemates(pairs, records, passes, households, progress)
