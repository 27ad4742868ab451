"""Standardise: each field's values as they are compared."""

from dataclasses import dataclass

from engine.distributed.cluster import Cluster
from engine.distributed.standard import StandardFiles, standardise_in_parts
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.saved_model import SavedModel, saved_model
from engine.pipeline.linking.stages.set_up import SetUp
from engine.records.clean.standardise import standardise as standardise_tables
from engine.records.frequencies import as_fitted, of_rows
from engine.records.table import EncodedRecords
from engine.workers import Workers


@dataclass(frozen=True, eq=False)
class Standardised:
    """The records, in memory or in a cluster's parts, and any saved model by which their rarity is judged."""

    records: EncodedRecords | StandardFiles
    model: SavedModel | None = None


def standardise(plan: Plan, setup: SetUp, workers: Workers) -> Standardised:
    files, model = setup.files, plan.model
    if isinstance(workers, Cluster):
        assert files.saved is not None
        return Standardised(standardise_in_parts(workers, *files.saved, setup.spec.fields))
    records = standardise_tables(files.a, files.b, setup.spec.fields, workers.progress)
    if plan.addition and files.delivery:
        # Unless it corrects some, the records that the model was fitted on are among these.
        before = plan.addition.before
        earlier = of_rows(records, slice(len(before.a)), None if files.b is None else slice(len(before.b)))
        model = saved_model(before, None if len(files.delivery.corrected) else earlier, workers.progress)
    return Standardised(records if model is None else as_fitted(records, model.fitted_on.frequencies), model)
