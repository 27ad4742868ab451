"""Fit: the model's parameters, from the pairs and the labels so far. A saved model brings its own."""

from dataclasses import dataclass

from engine.model.family import ModelInput
from engine.model.fit import Fit
from engine.model.train import fit_model
from engine.pipeline.linking.model_input import model_input
from engine.pipeline.linking.plan import Plan
from engine.pipeline.linking.stages.compare import Compared
from engine.pipeline.linking.stages.set_up import SetUp
from engine.pipeline.project.analysis import Answers, read_answers
from engine.workers import Workers


@dataclass(frozen=True, eq=False)
class Fitted:
    """A fit, and what it is to score."""

    fit: Fit
    data: ModelInput
    answers: Answers


def fit(plan: Plan, setup: SetUp, compared: Compared, workers: Workers) -> Fitted:
    spec, tables = setup.spec, setup.files.tables
    answers = read_answers(plan.project, *tables, compared.pairs, spec.cardinality)
    if compared.model:
        return Fitted(compared.model.fit, model_input(spec, tables, compared.pairs, answers.labels), answers)
    data = model_input(spec, tables, compared.pairs, answers.labels, workers)
    return Fitted(fit_model(data, spec.model), data, answers)
