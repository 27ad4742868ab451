"""What a model is given of a project."""

from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.compare.similarities import RecordValues
from engine.model.family import ModelInput
from engine.model.winkler.regions import region_codes
from engine.pipeline.project.rule_books import barred_pairs
from engine.pipeline.project.versions import Tables
from engine.spec.linkage import Spec
from engine.workers import Workers


def model_input(
    spec: Spec, tables: Tables, pairs: PairList, labels: Labels, workers: Workers | None = None
) -> ModelInput:
    regions = None if spec.model.region is None else region_codes(tables[0], spec.model.region)
    values, barred = RecordValues(*tables, spec.fields), barred_pairs(spec, *tables, pairs)
    return ModelInput(pairs, spec.cardinality, labels, regions, values, barred, workers or Workers())
