"""A project as it stands: the snapshot that every screen and command works from."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from engine.arrays import Flags, Ints
from engine.checks.check import Alarm as Alarm
from engine.checks.check import Exhibits
from engine.checks.look_alikes import LookAlikes
from engine.checks.registry import IN_DOUBT, CheckResults, run_checks
from engine.compare.comparisons import Comparisons
from engine.compare.labels import Labels as Labels
from engine.compare.pair_list import PairList
from engine.compare.rule_book import apply_rules
from engine.decide.design_rates import RandomSample
from engine.decide.entities import Clusters, entities
from engine.decide.histogram import Histogram, weight_histogram
from engine.decide.linkage import Cutoffs, Linkage
from engine.decide.ranking import Ranking, rank
from engine.decide.rule_effects import rule_warnings
from engine.model.families import family_of
from engine.model.family import ModelFamily
from engine.model.fit import Fit, Scores
from engine.pipeline.project.erasure.remake import finish_erasure
from engine.pipeline.project.labels import labels_stamp, lost_labels, read_ledger, settled_labels
from engine.pipeline.project.lineage import Lineages, key_for
from engine.pipeline.project.rounds import present_rounds
from engine.pipeline.project.rule_books import rule_book
from engine.pipeline.project.set_aside import Strays, count_strays
from engine.pipeline.project.versions import key_of
from engine.progress import Progress, silent
from engine.records.propose.id_columns import mistakable_rows
from engine.records.sources import sources_of
from engine.records.table import RecordTable
from engine.review.ids import pair_ids, present_statuses
from engine.review.layout import Line
from engine.review.ledger import Ledger
from engine.review.lines import lines_for
from engine.review.sampling import RANDOM, Round, design_weights
from engine.spec.linkage import Cardinality, Spec
from engine.store.journal import Stamp
from engine.store.project import Project, State
from engine.store.runs import load_fit, load_look_alikes, load_run, load_scores
from engine.store.team import mask_warnings
from engine.threads import together


@dataclass(frozen=True, eq=False)
class Answers:
    """The settled labels as last read from the journals, and which of them were drawn at random."""

    labels: Labels
    drawn_at_random: Flags
    confirmed: Flags  # drawn at random, and given a second verdict or a ruling
    stamp: Stamp
    strays: Strays  # labels that were given on other versions of the files
    losses: tuple[str, ...]  # warnings of labels that the project once had, or that may miss their records


@dataclass(frozen=True, eq=False)
class Analysis:
    """A fitted project in memory: its records, fit, labels and ranked pairs."""

    project: Project
    state: State
    a: RecordTable
    b: RecordTable  # the same table as `a` when deduplicating
    fit: Fit
    answers: Answers
    ranking: Ranking
    histogram: Histogram
    sample: RandomSample
    checks: CheckResults
    left_undone: tuple[str, ...] = ()  # by the last save, as warnings

    @property
    def spec(self) -> Spec:
        return self.state.spec

    @property
    def cutoffs(self) -> Cutoffs:
        return self.state.cutoffs

    @property
    def family(self) -> ModelFamily:
        return family_of(self.fit)

    @property
    def pairs(self) -> PairList:
        """The retained pairs, whether they were compared here or scored by another tool."""
        return self.ranking.pairs

    @property
    def comparisons(self) -> Comparisons:
        """The same pairs with their fields' levels. Only where `family.compares_fields`."""
        return self.ranking.comparisons

    @property
    def scores(self) -> Scores:
        return self.ranking.scores

    @property
    def labels(self) -> Labels:
        return self.answers.labels

    @property
    def warnings(self) -> tuple[str, ...]:
        return (
            tuple(alarm.message for alarm in self.checks.alarms)
            + self.left_undone
            + (self.state.blocking_loss.warnings if self.state.blocking_loss else ())
            + self.answers.losses
            + self.answers.strays.warnings
            + tuple(warning for one in self.state.unfitted_deliveries for warning in one.warnings)
            + self._rule_warnings
            + mask_warnings(self.project.folder)
            + self.state.file_warnings
            + self.fit.warnings
        )

    @cached_property
    def _rule_warnings(self) -> tuple[str, ...]:
        return rule_warnings(self.ranking, self.cutoffs)

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        """The rows in which a pair of its records is shown."""
        return lines_for(self.spec.fields, self.a, self.b)

    def clusters(self, linkage: Linkage) -> Clusters:
        """The people that some links make of one table's records."""
        is_bound = self.ranking.ruled is not None or self.pairs.sources is not None
        return entities(linkage, self.labels, len(self.a), self.ranking.never_chained if is_bound else None)

    @property
    def doubt(self) -> str:
        """What must be said beside any error rate that the model expects; empty if no check fails."""
        return IN_DOUBT if self.checks.alarms else ""

    @property
    def deduplicating(self) -> bool:
        return self.pairs.deduplicating


def read_answers(
    project: Project, a: RecordTable, b: RecordTable, pairs: PairList, cardinality: Cardinality
) -> Answers:
    stamp = labels_stamp(project.folder)
    rows_a, rows_b, is_match = settled_labels(project.folder, a, b, cardinality, pairs.deduplicating)
    labels = Labels(rows_a, rows_b, pairs.find(rows_a, rows_b), is_match, np.ones(len(rows_a)))
    rounds = present_rounds(project, (a, b), pairs.deduplicating)
    weights = _design_weights(rounds, a, b, labels, pairs.deduplicating)
    drawn = np.isin(np.arange(len(labels)), list(weights))
    labels.design_weight[list(weights)] = list(weights.values())
    ledger, confirmed = read_ledger(project.folder, pairs.deduplicating, (a, b)), drawn.copy()
    verdicts = map(ledger.labels, pair_ids(a, b, labels.a[drawn], labels.b[drawn]))
    confirmed[drawn] = [len(some) > 1 or any(one.ruling for one in some) for some in verdicts]
    key = key_for(a, None if pairs.deduplicating else b)
    losses = lost_labels(project.folder) + Lineages(project, {key: (a, b)}).warnings(key)
    losses += tuple(filter(None, [mistakable_rows(a, b)]))
    return Answers(labels, drawn, confirmed, stamp, count_strays(ledger), losses)


def _design_weights(
    rounds: tuple[Round, ...], a: RecordTable, b: RecordTable, labels: Labels, deduplicating: bool
) -> dict[int, float]:
    if not any(draw.reason == RANDOM for one in rounds for draw in one.draws):
        return {}
    answered = {ids: index for index, ids in enumerate(pair_ids(a, b, labels.a, labels.b))}
    if deduplicating:
        answered |= {(second, first): index for (first, second), index in answered.items()}
    return design_weights(rounds, answered)


def assemble(
    project: Project,
    state: State,
    tables: tuple[RecordTable, RecordTable],
    pairs: PairList,
    fitted: tuple[Fit, Scores],
    answers: Answers,
    look_alikes: LookAlikes | None = None,  # if they are not yet saved
) -> Analysis:
    """An Analysis from its parts, with the pairs ranked, the histogram counted and the checks run."""
    fit, scores = fitted
    book = rule_book(state.spec, *tables)
    ruled = None if book is None else apply_rules(book, pairs, answers.labels, state.spec.cardinality)
    ranking = rank(pairs, scores, answers.labels, state.spec.cardinality, ruled)
    histogram = weight_histogram(pairs, scores, answers.labels)
    sample = RandomSample(ranking, answers.drawn_at_random, answers.confirmed)
    checks = CheckResults()
    if family_of(fit).compares_fields:
        look_alikes = load_look_alikes(project, state.look_alikes) if state.look_alikes else look_alikes
        checks = run_checks(Exhibits(tables, state.spec.fields, ranking, look_alikes))
    return Analysis(project, state, *tables, fit, answers, ranking, histogram, sample, checks)


def open_analysis(folder: Path, progress: Progress = silent) -> Analysis:
    finish_erasure(project := Project(folder), progress)
    return load_analysis(project, project.state(), progress)


def load_analysis(project: Project, state: State, progress: Progress = silent) -> Analysis:
    def scored_pairs() -> tuple[tuple[Fit, Scores], PairList]:
        fitted = load_fit(project, state.fit), load_scores(project, state.fit)
        return fitted, load_run(project, state.run, fitted[1])

    files = partial(project.load_files, state.records_a, state.records_b)
    (a, b), (fitted, pairs) = together("Opening the project", progress, files, scored_pairs)
    if isinstance(pairs, Comparisons):
        pairs = replace(pairs, sources=sources_of(a))
    answers = read_answers(project, a, b, pairs, state.spec.cardinality)
    progress("Opening the project", None)
    return assemble(project, state, (a, b), pairs, fitted, answers)


def with_latest_labels(analysis: Analysis) -> Analysis:
    """Take in new labels and other analysts' changes. With none, gives the same object back, cheaply."""
    project = analysis.project
    if project.revision() != analysis.state.revision:
        state = project.state()
        if (state.fit, state.spec, key_of(state)) != (
            analysis.state.fit,
            analysis.spec,
            key_of(analysis.state),
        ):
            return load_analysis(project, state)
        analysis = replace(analysis, state=state)
    if labels_stamp(project.folder) == analysis.answers.stamp:
        return analysis
    answers = latest_answers(analysis)
    tables, fitted = (analysis.a, analysis.b), (analysis.fit, analysis.scores)
    return assemble(project, analysis.state, tables, analysis.pairs, fitted, answers)


def latest_answers(analysis: Analysis) -> Answers:
    if labels_stamp(analysis.project.folder) == analysis.answers.stamp:
        return analysis.answers
    return read_answers(analysis.project, analysis.a, analysis.b, analysis.pairs, analysis.spec.cardinality)


def ledger_of(analysis: Analysis) -> Ledger:
    """Every review event of the project, as of now."""
    return read_ledger(analysis.project.folder, analysis.deduplicating, (analysis.a, analysis.b))


def rounds_of(analysis: Analysis) -> tuple[Round, ...]:
    """The rounds of pairs that were handed out, under the ids that their records have now."""
    return present_rounds(analysis.project, (analysis.a, analysis.b), analysis.deduplicating)


def seen_pairs(analysis: Analysis) -> Ints:
    """The retained pairs that have a standing verdict, settled or not."""
    _, a, b = present_statuses(ledger_of(analysis), analysis.a, analysis.b, analysis.spec.cardinality)
    found = analysis.pairs.find(a, b)
    return found[found >= 0]
