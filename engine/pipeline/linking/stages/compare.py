"""Compare: each candidate pair's level on every field, and then those of the likely pairs' housemates."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Ints
from engine.blocking.delivered import DeliveredPairs
from engine.blocking.passes import candidate_pairs
from engine.compare import candidates
from engine.compare.housemates import with_housemates
from engine.compare.loop import PairSource
from engine.compare.merging import without
from engine.compare.pair_list import PairList
from engine.compare.saved_levels import no_pairs, with_candidates, with_rows
from engine.distributed.cluster import Cluster
from engine.distributed.comparing import compare_on_cluster
from engine.distributed.housemates import with_housemates_on_cluster
from engine.distributed.standard import CodedFiles, StandardFiles
from engine.model.families import family_named
from engine.model.rescoring import possible
from engine.pipeline.linking.households import usable_households
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.saved_model import SavedModel
from engine.pipeline.linking.stages.read import Files
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.linking.stages.standardise import Standardised
from engine.pipeline.project.analysis import Analysis
from engine.progress import Progress
from engine.records.households import Households
from engine.records.table import EncodedRecords
from engine.spec.linkage import Spec
from engine.store.level_cache import FolderLevelCache
from engine.store.project import writing
from engine.threads import attended, begun
from engine.workers import Workers

_HOUSEHOLDS = "Finding the households"


@dataclass(frozen=True, eq=False)
class Compared:
    """The pairs, and for a delivery what it has changed among them."""

    pairs: PairList
    model: SavedModel | None = None  # whose levels they have
    warnings: tuple[str, ...] = ()
    was_at: Ints | None = None  # each pair's place among the earlier ones, or -1
    disturbed: tuple[Ints, Ints] | None = None  # each table's rows that have changed or lost a partner


def compare(plan: Plan, setup: SetUp, standard: Standardised, workers: Workers) -> Compared:
    records, model = standard.records, standard.model
    if isinstance(records, StandardFiles):
        assert isinstance(workers, Cluster)
        return _on_cluster(setup, records, workers)
    if model is None:
        return _afresh(plan, setup, records, workers.progress)
    if plan.addition is None:
        return _with_model(setup, records, model, workers.progress)
    return _delivered(plan.addition.before, setup, records, model, workers.progress)


def _keeps_all(spec: Spec) -> bool:
    return not family_named(spec.model.name).allows_pruning


def _afresh(plan: Plan, setup: SetUp, records: EncodedRecords, progress: Progress) -> Compared:
    spec, folder = setup.spec, plan.project.folder
    cache = FolderLevelCache(folder) if plan.keeping.earlier else None  # most are linked only once
    finding = begun(usable_households, setup.files.a, setup.files.b, records, spec)
    with writing(folder):
        pairs = candidates.compare(
            records, spec.passes, seed=spec.seed, keep_all=_keeps_all(spec), cache=cache, progress=progress
        )
    homes, warnings = attended(_HOUSEHOLDS, progress, finding.result)
    if homes is not None:
        pairs = with_housemates(pairs, records, spec.passes, homes, progress)
    return Compared(pairs, warnings=warnings)


def _on_cluster(setup: SetUp, parts: StandardFiles, cluster: Cluster) -> Compared:
    spec = setup.spec
    pairs, pair_files = compare_on_cluster(cluster, parts, spec.passes, spec.seed, _keeps_all(spec))
    homes, warnings = None, tuple[str, ...]()
    if spec.households and spec.households.enabled:
        homes, warnings = cluster.run(
            _HOUSEHOLDS, _households, setup.files, CodedFiles.of(cluster, parts), spec
        )
    if homes is not None:
        pairs = with_housemates_on_cluster(cluster, pairs, pair_files, parts, spec.passes, homes)
    cluster.files.discard("pairs-*", "housemates-*")
    return Compared(pairs, warnings=warnings)


def _households(files: Files, coded: CodedFiles, spec: Spec) -> tuple[Households | None, tuple[str, ...]]:
    return usable_households(files.a, files.b, coded.records(), spec)


def _with_model(setup: SetUp, records: EncodedRecords, model: SavedModel, progress: Progress) -> Compared:
    passes = setup.spec.passes
    source = PairSource.of_passes(records, candidate_pairs(records, passes, progress))
    pairs = with_candidates(
        no_pairs(model.levels, records), records, source, _keeps_all(setup.spec), progress
    )
    if (homes := model.households(setup.files.tables, records)) is not None:
        pairs = with_housemates(pairs, records, passes, homes, progress)
    return Compared(pairs, model)


def _delivered(
    before: Analysis, setup: SetUp, records: EncodedRecords, model: SavedModel, progress: Progress
) -> Compared:
    """The earlier pairs, less those of corrected records, and the pairs of the delivered rows."""
    delivery, old, passes, tables = (
        setup.files.delivery,
        before.comparisons,
        setup.spec.passes,
        setup.files.tables,
    )
    assert delivery is not None
    side, rows, corrected = delivery.side, delivery.rows, delivery.corrected
    sides = (0, 1) if old.deduplicating else (side,)

    def touching(pairs: PairList, some: Ints) -> Flags:
        return np.any([np.isin((pairs.a, pairs.b)[at], some, kind="table") for at in sides], axis=0)

    gone, share = touching(old, corrected), len(sides) * len(corrected) / len((before.a, before.b)[side])
    known = with_rows(without(old, gone, min(share, 1)) if len(corrected) else old, records, side, rows)
    found = DeliveredPairs.of(records, passes, side, rows, progress)
    source = PairSource.of_passes(records, found.candidates, found.pairs)
    pairs = with_candidates(known, records, source, _keeps_all(setup.spec), progress)
    own = (rows[:0], rows) if side else (rows, rows[:0])
    if (homes := model.households(tables, records)) is not None:
        in_a, in_b = (np.isin(np.arange(len(table)), some) for table, some in zip(tables, own, strict=True))
        pairs = with_housemates(pairs, records, passes, homes, progress, (in_a, in_b))
    was_at = np.full(len(pairs), -1)
    was_at[~touching(pairs, rows)] = np.flatnonzero(~gone)
    bereft = gone & possible(before.fit, before.scores)
    disturbed = np.append(own[0], old.a[bereft]), np.append(own[1], old.b[bereft])
    return Compared(pairs, model, was_at=was_at, disturbed=disturbed)
