"""Block: the passes that choose which pairs are compared. Their pairs are listed only as they are."""

import dataclasses

from msgspec.structs import replace

from engine.arrays import Ints
from engine.compare.pilot import Askers
from engine.distributed.cluster import Cluster
from engine.distributed.pilot_sample import STAGE, pilot_sample
from engine.distributed.standard import StandardFiles
from engine.pipeline.linking.passes import default_budget, propose_passes
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.linking.stages.standardise import Standardised
from engine.spec.blocking import Pass
from engine.workers import Workers


def block(setup: SetUp, standard: Standardised, workers: Workers) -> SetUp:
    """The set-up with its passes, which are proposed unless it has them."""
    if setup.spec.passes:
        return setup
    records, seed = standard.records, setup.spec.seed
    if isinstance(records, StandardFiles):
        assert isinstance(workers, Cluster)
        passes = workers.run(STAGE, _from_sample, records, *pilot_sample(workers, records, seed), seed)
    else:
        passes = propose_passes(records, seed=seed, progress=workers.progress)
    return dataclasses.replace(setup, spec=replace(setup.spec, passes=passes))


def _from_sample(
    files: StandardFiles, rows: tuple[Ints, Ints], askers: Askers | None, seed: int
) -> tuple[Pass, ...]:
    budget = askers and max(round(default_budget(*files.shape[:2]) * files.share_of_pairs(rows)), 1)
    return propose_passes(files.of_rows(rows), seed=seed, budget=budget, for_cluster=True, askers=askers)
