"""Fitting a project's pairs again without saving, as a fit by an earlier model needs before it can score."""

import msgspec

from engine.compare.labels import Labels
from engine.decide.cutoffs import default_cutoffs
from engine.errors import PairdeskError
from engine.model.diagnostics import fit_warnings
from engine.model.fit import Fit, Scores
from engine.model.train import train_on
from engine.pipeline.linking.model_input import model_input
from engine.pipeline.project.analysis import Analysis, assemble
from engine.progress import Progress
from engine.spec.linkage import Spec, check_spec
from engine.workers import Workers


def fit_again(analysis: Analysis, labels: Labels, spec: Spec, progress: Progress) -> tuple[Fit, Scores]:
    check_spec(spec)
    data = model_input(spec, (analysis.a, analysis.b), analysis.pairs, labels, Workers(progress))
    fit, scores = train_on(data, spec.model, (analysis.fit, analysis.scores))
    warnings = *fit.warnings, *fit_warnings(analysis.pairs, fit, scores, spec)
    return msgspec.structs.replace(fit, warnings=warnings), scores


def able_to_score(analysis: Analysis, progress: Progress) -> Analysis:
    """The analysis itself or, if an earlier model made its fit, the same with a new one that says so.

    Its state still names the earlier fit.
    """
    name = analysis.project.folder.resolve().name
    if not analysis.family.compares_fields:
        raise PairdeskError(f"The scores of {name} were imported, so it has no model to score records with.")
    if analysis.fit.can_score:
        return analysis

    def renew() -> Analysis:
        state = analysis.state
        fit, scores = fit_again(analysis, analysis.labels, state.spec, progress)
        said = (
            f"The model of {name} was refitted, since an earlier Pairdesk's cannot score new pairs. So some "
            "weights and links may differ. This is said until you refit it yourself."
        )
        fit = msgspec.structs.replace(fit, warnings=(said, *fit.warnings))
        if not state.cutoffs_chosen:
            state = msgspec.structs.replace(state, cutoffs=default_cutoffs(scores))
        tables = analysis.a, analysis.b
        return assemble(analysis.project, state, tables, analysis.pairs, (fit, scores), analysis.answers)

    return analysis.ranking.remembered("renewed", renew, analysis.state)
