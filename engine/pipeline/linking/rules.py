"""Changing a project's rules, and seeing what each does."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from engine.compare.rule_book import RuleBook, apply_rules
from engine.decide.rule_effects import RuleEffect as RuleEffect
from engine.decide.rule_effects import rule_effects
from engine.errors import PairdeskError
from engine.model.rescoring import rescore
from engine.model.terms import reaching
from engine.pipeline.linking.model_input import model_input
from engine.pipeline.linking.renewal import able_to_score
from engine.pipeline.project.analysis import Analysis, assemble, latest_answers
from engine.pipeline.project.rule_books import barred_pairs
from engine.pipeline.project.saving import commit
from engine.plural import counted
from engine.progress import Progress, silent
from engine.spec.linkage import check_spec
from engine.spec.pair_tests import parse_tests
from engine.spec.rules import PairRule, field_rule, row_filter
from engine.store.patches import Base
from engine.store.runs import save_fit
from engine.threads import attended


def set_rules(analysis: Analysis, rules: Sequence[PairRule], progress: Progress = silent) -> Analysis:
    """The pairs are scored again, since one that a rule bars is no longer a rival."""
    spec = msgspec.structs.replace(analysis.spec, rules=tuple(rules))
    check_spec(spec)
    tables, answers = (analysis.a, analysis.b), latest_answers(analysis)
    progress("Applying the rules", None)
    was, now = (barred_pairs(one, *tables, analysis.pairs) for one in (analysis.spec, spec))
    changed = np.flatnonzero(np.logical_xor(False if was is None else was, False if now is None else now))
    is_rescored = len(changed) and reaching(analysis.family.terms, analysis.scores, "rivals")
    analysis = able_to_score(analysis, progress) if is_rescored else analysis
    state, scores = msgspec.structs.replace(analysis.state, spec=spec), analysis.scores
    if is_rescored:
        pairs = analysis.comparisons
        data, disturbed = (
            model_input(spec, tables, pairs, answers.labels),
            (pairs.a[changed], pairs.b[changed]),
        )
        scores = attended(
            "Applying the rules",
            progress,
            rescore,
            analysis.fit,
            data,
            scores,
            np.arange(len(pairs)),
            disturbed,
        )
        state = msgspec.structs.replace(
            state,
            fit=save_fit(
                analysis.project, state.run, analysis.fit, scores, Base(state.fit, np.arange(len(pairs)))
            ),
        )
    return commit(assemble(analysis.project, state, tables, analysis.pairs, (analysis.fit, scores), answers))


def edited_rules(
    analysis: Analysis,
    always: Iterable[str | Sequence[str]],
    never: Iterable[str | Sequence[str]],
    only: Iterable[str],
    remove: Collection[int],
    never_if: Iterable[str] = (),
    review_if: Iterable[str] = (),
) -> tuple[PairRule, ...]:
    """The project's rules without those numbered in `remove`, and with new ones as they are typed."""
    rules = analysis.spec.rules
    if unknown := sorted(set(remove) - set(range(1, len(rules) + 1))):
        raise PairdeskError(f"There is no rule {unknown[0]}; the project has {len(rules)}.")
    new = [*(field_rule("always", one) for one in always), *(field_rule("never", one) for one in never)]
    new += [PairRule("never", tests=parse_tests(one)) for one in never_if]
    new += [PairRule("review", tests=parse_tests(one)) for one in review_if]
    kept = (rule for number, rule in enumerate(rules, 1) if number not in remove)
    return tuple(dict.fromkeys([*kept, *new, *map(row_filter, only)]))


def effects_of_rules(analysis: Analysis) -> list[RuleEffect]:
    return rule_effects(analysis.ranking, analysis.cutoffs)


def trial_effect(analysis: Analysis, rule: PairRule) -> RuleEffect:
    """What one more rule would decide, at the present weights. Nothing is saved."""
    spec = msgspec.structs.replace(analysis.spec, rules=(*analysis.spec.rules, rule))
    check_spec(spec)
    book = RuleBook(spec, analysis.a, analysis.b)
    ruled = apply_rules(book, analysis.pairs, analysis.labels, spec.cardinality)
    return rule_effects(replace(analysis.ranking, ruled=ruled), analysis.cutoffs)[-1]


def effect_in_words(effect: RuleEffect) -> str:
    if effect.rule.kind == "review":
        return f"Sends to review {counted(effect.decides, 'pair')} that would be linked."
    parts = [
        f"{'Links' if effect.rule.kind == 'always' else 'Forbids'} {counted(effect.decides, 'pair')}",
        f"against the model: {len(effect.against_model[0]):,}",
        f"overruled by a label: {len(effect.against_labels[0]):,}",
        *[f"left to the model or another rule: {effect.left_to_model:,}"] * bool(effect.left_to_model),
        *[f"rows left out: {effect.rows_left_out:,}"] * (effect.rule.kind == "only"),
    ]
    return "; ".join(parts) + "."
