"""What an analyst does to run a team: batches, adjudication, what clerks may see, and how it is all going."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import Analysis, ledger_of, with_latest_labels
from engine.pipeline.project.backlog import Backlog, backlog
from engine.pipeline.project.labels import read_journals, record_events
from engine.pipeline.project.queue import clusters_now, presenter_of, publish_queue, review_queue
from engine.records.table import NO_ROW
from engine.review.acceptance import BandTest, band_tests
from engine.review.agreement import ClerkReport as ClerkReport
from engine.review.agreement import Effort, clerk_reports, review_effort
from engine.review.batches import BatchPlan as BatchPlan
from engine.review.batches import cut, known_answers
from engine.review.docket import MAX_QUEUE
from engine.review.events import (
    Batch,
    IdPair,
    Label,
    Note,
    Reveal,
    Undo,
    Verdict,
    as_one_action,
    reviewer_name,
    signed,
)
from engine.review.ids import pair_ids, pair_rows, present_statuses
from engine.review.layout import SIDES, Line, ReviewSettings
from engine.review.ledger import UNRESOLVED, Status, in_time_order
from engine.review.roster import Roster
from engine.review.sheets import MAX_MATES
from engine.spec.linkage import single_sides
from engine.store.access import is_private
from engine.store.team import load_settings, save_settings


@dataclass(frozen=True)
class BatchReport:
    number: int
    second_reading_of: int | None
    is_sample: bool
    pairs: int
    known: int
    waiting: int
    clerk: str
    checks: str = ""  # the clerk whose verdicts it reads again


@dataclass(frozen=True)
class Case:
    """A pair that awaits adjudication."""

    pair: IdPair
    rows: tuple[int, int]
    status: Status
    verdicts: list[Label]
    notes: list[Note]
    names: tuple[str, str]  # of its records
    conflicts_with: list[IdPair]  # labelled matches
    displaces: list[tuple[int, int]]  # the rows of those, and of the links that a match would undo


@dataclass(frozen=True)
class TeamOverview:
    backlog: Backlog
    effort: Effort
    clerks: list[ClerkReport]
    batches: list[BatchReport]
    cases: list[Case]
    bands: list[BandTest]
    unbatched: int  # pairs of the queue that are in no batch
    outdated: int  # unread pairs in batches that a refit or a moved cutoff has taken out of the queue
    known_answers: int
    reveals: list[Reveal]
    settings: ReviewSettings | None  # None if they are lost
    is_private: bool  # whether only its owner can open the project
    lines: tuple[Line, ...]
    damage: list[str]
    beyond_queue: int  # doubtful pairs that wait for room in the queue

    @property
    def waiting(self) -> int:
        return self.unbatched + sum(batch.waiting for batch in self.batches)


def team_overview(analysis: Analysis) -> TeamOverview:
    ledger, damage = read_journals(analysis.project.folder, analysis.deduplicating, (analysis.a, analysis.b))
    roster = Roster(ledger)
    numbers = {batch.id: batch.number for batch in roster.batches}
    batches = [
        BatchReport(
            batch.number,
            numbers.get(batch.repeats),
            bool(batch.sample),
            len(batch.pairs),
            len(batch.known),
            len(roster.waiting(batch)),
            roster.holder(batch),
            batch.checks,
        )
        for batch in roster.batches
    ]
    queued, left = queued_pairs(analysis), backlog(analysis)
    unread = {pair for batch in roster.batches for pair in roster.waiting(batch) if not ledger.labels(pair)}
    return TeamOverview(
        backlog=left,
        effort=review_effort(ledger, analysis.spec.cardinality),
        clerks=clerk_reports(roster),
        batches=batches,
        cases=adjudication_cases(analysis),
        bands=band_tests(ledger),
        unbatched=len(roster.unbatched(queued)),
        outdated=len(unread.difference(queued)),
        known_answers=len(known_answers(ledger)),
        reveals=in_time_order(ledger.every(Reveal))[::-1],
        settings=_settings_if_sound(analysis.project.folder),
        is_private=is_private(analysis.project.folder),
        lines=analysis.lines,
        damage=[str(one) for one in damage],
        beyond_queue=max(left.left - MAX_QUEUE, 0),
    )


def adjudication_cases(analysis: Analysis) -> list[Case]:
    ledger, cardinality = ledger_of(analysis), analysis.spec.cardinality
    statuses, rows_a, rows_b = present_statuses(ledger, analysis.a, analysis.b, cardinality)
    unresolved = np.array([status in UNRESOLVED for status in statuses.values()], bool)
    rows_a, rows_b, cases = rows_a[unresolved], rows_b[unresolved], []
    if not len(rows_a):
        return []
    presenter, links = presenter_of(analysis), analysis.ranking.linkage(analysis.cutoffs).links
    near = np.isin(links.a, rows_a) | np.isin(links.b, rows_b)
    ends, once = (links.a[near], links.b[near]), single_sides(cardinality, analysis.deduplicating)
    for pair, *rows in zip(compress(statuses, unresolved), rows_a.tolist(), rows_b.tolist(), strict=True):
        verdicts, own = in_time_order(ledger.standing(pair)), (rows[0], rows[1])
        conflicts = ledger.rival_matches(pair, cardinality) if statuses[pair] == "conflict" else []
        others = list(
            zip(*(end.tolist() for end in pair_rows(analysis.a, analysis.b, conflicts, False)), strict=True)
        )
        for side in () if any(label.duplicate for label in verdicts) else once:
            others += [(int(ends[0][at]), int(ends[1][at])) for at in np.flatnonzero(ends[side] == own[side])]
        left, right = (presenter.name(side, own[side]) for side in SIDES)
        displaced = [one for one in dict.fromkeys(others) if one != own and NO_ROW not in one]
        cases.append(
            Case(pair, own, statuses[pair], verdicts, ledger.notes(pair), (left, right), conflicts, displaced)
        )
    return sorted(cases, key=lambda case: UNRESOLVED.index(case.status))


def rule(analysis: Analysis, analyst: str, pair: IdPair, verdict: Verdict) -> list[str]:
    """Give a pair its final verdict, and return the rulings' ids. A match rules out conflicting ones."""
    analyst, ledger = reviewer_name(analyst), ledger_of(analysis)
    verdicts = {ledger.key(*pair): verdict}
    is_duplicate = verdict == "match" and any(label.duplicate for label in ledger.standing(pair))
    if verdict == "match" and not is_duplicate:
        verdicts |= dict.fromkeys(ledger.rival_matches(pair, analysis.spec.cardinality), "nonmatch")
    rulings = [
        Label(
            **signed(analyst),
            id_a=ruled[0],
            id_b=ruled[1],
            verdict=verdicts[ruled],
            supersedes=ledger.to_supersede(analyst, ruled, ruling=True),
            ruling=True,
            via="adjudication",
            duplicate=is_duplicate,
            fit=analysis.state.fit,
        )
        for ruled in verdicts
    ]
    if verdict == "match" and analysis.deduplicating:
        rulings += _keeping_people_whole(analysis, analyst, pair)
    record_events(analysis.project.folder, as_one_action(rulings))
    return [ruling.id for ruling in rulings]


def _keeping_people_whole(analysis: Analysis, analyst: str, pair: IdPair) -> list[Label]:
    """A match of two people holds only if each keeps the records that it has."""
    ledger, person, rows = ledger_of(analysis), clusters_now(analysis), analysis.a.rows_of(pair)
    ties = [
        ledger.key(id, mate)
        for id, row in zip(pair, rows, strict=True)
        for mate in analysis.a.ids.take(np.flatnonzero(person == person[row])[: MAX_MATES + 1]).to_pylist()
        if mate != id and person[rows[0]] != person[rows[1]]
    ]
    return [
        Label(**signed(analyst), id_a=a, id_b=b, verdict="match", via="cluster", fit=analysis.state.fit)
        for a, b in ties
        if ledger.status((a, b)) is None
    ]


def undo_events(analysis: Analysis, analyst: str, ids: Sequence[str]) -> None:
    record_events(analysis.project.folder, [Undo(**signed(reviewer_name(analyst)), undoes=tuple(ids))])


def cut_batches(analysis: Analysis, analyst: str, plan: BatchPlan) -> list[Batch]:
    analysis = with_latest_labels(analysis)
    ledger = ledger_of(analysis)
    batches = cut(ledger, queued_pairs(analysis), plan, reviewer_name(analyst), analysis.spec.seed)
    # The pairs' rivals must be there before any clerk meets them.
    publish_queue(analysis)
    record_events(analysis.project.folder, batches)
    return batches


def assign_batches(analysis: Analysis, analyst: str, numbers: Sequence[int], clerk: str | None) -> None:
    """Give batches to a clerk or, with no `clerk`, take them back. Their labels stay."""
    analyst, clerk = reviewer_name(analyst), "" if clerk is None else reviewer_name(clerk)
    clerk = clerk and load_settings(analysis.project.folder).name_on_roster(clerk)
    roster, assignments = Roster(ledger_of(analysis)), []
    for number in numbers:
        assignments.append(roster.assignment(roster.numbered(number), clerk, analyst))
        roster.add(assignments[-1:])
    record_events(analysis.project.folder, assignments)


def dissolve_batches(analysis: Analysis, analyst: str, numbers: Sequence[int]) -> None:
    """Remove batches.

    Their labels stay, and their unread pairs go back to the queue if they still need review.
    """
    roster = Roster(ledger_of(analysis))
    chosen = {roster.numbered(number).id for number in numbers}
    undo_events(
        analysis, analyst, [batch.id for batch in roster.batches if chosen & {batch.id, batch.repeats}]
    )


def _settings_if_sound(folder: Path) -> ReviewSettings | None:
    with suppress(PairdeskError):
        return load_settings(folder)
    return None


def change_settings(folder: Path, before: ReviewSettings | None, after: ReviewSettings) -> None:
    names = [reviewer_name(name).casefold() for name in after.roster]
    if twice := [name for name in after.roster if names.count(name.casefold()) > 1]:
        raise PairdeskError(f"{twice[0]} is on the roster twice. Letter case does not tell two names apart.")
    if _settings_if_sound(folder) != before:
        raise PairdeskError(
            "Someone else has just changed what clerks see. Look at theirs, then make yours again."
        )
    save_settings(folder, replace(after, unconfirmed=()))


def queued_pairs(analysis: Analysis) -> list[IdPair]:
    ledger = ledger_of(analysis)
    queue = review_queue(analysis, ledger)
    return [ledger.key(*pair) for pair in pair_ids(analysis.a, analysis.b, queue.a, queue.b)]
