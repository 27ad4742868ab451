"""Block: the passes that choose which pairs are compared. Their pairs are listed only as they are."""

import dataclasses

from msgspec.structs import replace

from engine.distributed.standard import StandardFiles
from engine.pipeline.linking.passes import default_budget, propose_passes
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.linking.stages.standardise import Standardised
from engine.progress import Progress
from engine.records.table import EncodedRecords
from engine.spec.blocking import Pass
from engine.workers import Workers


def block(setup: SetUp, standard: Standardised, workers: Workers) -> SetUp:
    """The set-up with its passes, which are proposed unless it has them."""
    if setup.spec.passes:
        return setup
    passes = workers.watched("Choosing blocking passes", _propose, standard.records, setup.spec.seed)
    return dataclasses.replace(setup, spec=replace(setup.spec, passes=passes))


def _propose(records: EncodedRecords | StandardFiles, seed: int, progress: Progress) -> tuple[Pass, ...]:
    if isinstance(records, EncodedRecords):
        return propose_passes(records, seed=seed, progress=progress)
    rows = records.for_one_worker(seed)
    sample, share = records.of_rows(rows), records.share_of_pairs(rows)
    budget = max(round(default_budget(*records.shape[:2]) * share), 1) if share < 1 else None
    return propose_passes(sample, seed=seed, budget=budget, for_cluster=True)
