"""A reviewer's view of the clusters of a deduplication, and splitting and merging them by labels."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import combinations, product

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import Labels
from engine.decide.linkage import DecidedPairs, Linkage
from engine.errors import PairdeskError
from engine.pipeline.clerical.reviewing import Reviewing
from engine.records.sources import sources_of
from engine.review.cards import Value
from engine.review.events import IdPair, Label, Note, Verdict, as_one_action, signed
from engine.review.ids import pair_ids, present_statuses, settled_rows
from engine.review.ledger import UNRESOLVED
from engine.review.marks import differences, folded
from engine.review.search import search
from engine.review.sheets import are_strangers, card_for

_MOST_RECORDS = 3_000  # listed at once; the search reaches the rest
_MOST_LABELS = 5_000  # from one split or merge
UNLIKE = "These look like different people."
_TRIED = 3  # records of each person, in looking for a likeness between two
_TIES = 9  # from each merged record to the next ones, so that the rest hold when some are split off


@dataclass(frozen=True)
class EntityView:
    rows: tuple[int, ...]
    title: str
    confirmed: bool  # match labels join all its records
    unsure: bool  # a verdict within it awaits the supervisor
    contradictions: tuple[IdPair, ...]  # labelled not a match, though match labels join them


@dataclass(frozen=True)
class ClusterList:
    clusters: list[EntityView]  # contradictions first, then the most weakly linked; related ones together
    complete: bool
    done_today: int  # this reviewer's answers about clusters


@dataclass(frozen=True)
class MemberView:
    row: int
    id: str
    values: list[Value]  # marked where they differ from the commonest
    weight: float  # of its best link among these records; NaN with none, or where scores are not shown


@dataclass(frozen=True)
class Members:
    titles: list[str]
    records: list[MemberView]
    notes: list[Note]


def list_clusters(work: Reviewing, query: str = "") -> ClusterList:
    """Clusters as an export would give them. With a query, those of the records found, even lone ones."""
    from engine.decide.entities import components, entities  # scipy, which a clerk's first pair does without

    size = len(work.docket.records[0])
    rows_a, rows_b, is_match = settled_rows(work.ledger, *work.docket.records, "many-to-many")
    labels = Labels(rows_a, rows_b, np.full(len(rows_a), -1), is_match, np.ones(len(rows_a)))
    model, matches = work.docket.links, labels.where(is_match)
    by_labels = components(size, matches.a, matches.b)
    # Entities never reach across these groups, so only those that are listed need be worked out.
    group = components(size, np.append(model.a, matches.a), np.append(model.b, matches.b))
    doubt = np.where(np.bincount(group) > 1, 1.0, np.inf)
    np.minimum.at(doubt, group[model.a], model.probability)
    doubt[group[rows_a[~is_match & (by_labels[rows_a] == by_labels[rows_b])]]] = -1
    searches = [search(work.presenter, 0, part) for part in query.split(";")]
    hits = [hit.row for found in searches for hit in found.hits]
    order = np.unique(group[hits]) if query.strip() else np.flatnonzero(np.isfinite(doubt))
    order = order[np.argsort(doubt[order], kind="stable")]
    listed = order[: np.searchsorted(np.cumsum(np.bincount(group)[order]), _MOST_RECORDS) + 1]
    inside = np.isin(group, listed)
    labels = labels.where(inside[labels.a] & inside[labels.b])
    sources = sources_of(work.docket.records[0])
    made = entities(
        _linkage(work, inside, labels),
        labels,
        size,
        (lambda a, b: ~sources.allows(a, b)) if sources else None,
    )
    statuses, ends, _ = present_statuses(work.ledger, *work.docket.records, "many-to-many")
    unsure = {
        int(made.entity[row])
        for row, status in zip(ends, statuses.values(), strict=True)
        if status in UNRESOLVED
    }

    members: dict[int, list[int]] = {}
    for row in np.flatnonzero(inside).tolist():
        members.setdefault(int(made.entity[row]), []).append(row)
    contradictions: dict[int, list[IdPair]] = {}
    clashes = made.contradictions
    for row, pair in zip(clashes.a, pair_ids(*work.docket.records, clashes.a, clashes.b), strict=True):
        contradictions.setdefault(int(made.entity[row]), []).append(pair)
    clusters = [
        EntityView(
            tuple(rows),
            max((work.presenter.name(0, row) for row in rows[:_TRIED]), key=len),
            len(rows) > 1 and len(set(by_labels[rows])) == 1,
            entity in unsure,
            tuple(contradictions.get(entity, ())),
        )
        for entity, rows in members.items()
    ]
    clusters.sort(
        key=lambda cluster: (
            doubt[group[cluster.rows[0]]],
            group[cluster.rows[0]],
            not cluster.contradictions,
        )
    )
    today = datetime.now(UTC).date().isoformat()
    own = [one for one in work.own if isinstance(one, Label) and one.via == "cluster" and one.time >= today]
    complete = len(listed) == len(order) and sum(found.total for found in searches) == len(hits)
    return ClusterList(clusters, complete, sum(one.action in ("", one.id) for one in own))


def _linkage(work: Reviewing, inside: Flags, labels: Labels) -> Linkage:
    model, size = work.docket.links, len(inside)
    labelled = np.isin(model.a.astype(np.int64) * size + model.b, labels.a * size + labels.b)
    model, matches = model.where(inside[model.a] & ~labelled), labels.where(labels.is_match)

    def pairs(a: Ints, b: Ints, weight: Floats, probability: Floats, by_label: Flags) -> DecidedPairs:
        order = np.lexsort((b, a))
        return DecidedPairs(
            a[order], b[order], np.full(len(a), -1), weight[order], probability[order], by_label[order]
        )

    links = pairs(
        np.append(model.a, matches.a),
        np.append(model.b, matches.b),
        np.append(model.weight, np.full(len(matches), np.nan)),
        np.append(model.probability, np.ones(len(matches))),
        np.arange(len(model.a) + len(matches)) >= len(model.a),
    )
    return Linkage(
        "cutoffs", links, pairs(links.a[:0], links.b[:0], np.empty(0), np.empty(0), np.empty(0, bool)), 0.0
    )


def cluster_members(work: Reviewing, rows: list[int]) -> Members:
    presenter = work.presenter
    lines = presenter.brief_lines
    texts = [[presenter.text(line, 0, row) for line in lines] for row in rows]
    usual = [max(filter(None, column), key=column.count, default="") for column in zip(*texts, strict=True)]
    links = work.docket.links.where(np.isin(work.docket.links.a, rows) & np.isin(work.docket.links.b, rows))

    def marked(text: str, commonest: str) -> Value:
        if not text or folded(text) == folded(commonest):
            return Value(text)
        return Value(text, differences(text, commonest)[0] or ((0, len(text)),))

    def weight(row: int) -> float:
        own = links.weight[(links.a == row) | (links.b == row)]
        return float(own.max()) if len(own) and (work.analyst or presenter.settings.show_score) else np.nan

    records = [
        MemberView(row, presenter.id(0, row), list(map(marked, cells, usual)), weight(row))
        for row, cells in zip(rows, texts, strict=True)
    ]
    ids = {record.id for record in records}
    notes = [
        note
        for note in work.ledger.live(Note)
        if {note.id_a, note.id_b} <= ids and (work.analyst or work.is_mine(note))
    ]
    return Members([line.name for line in lines], records, notes)


def _ends(work: Reviewing, rows: list[int]) -> tuple[int, int]:
    """The pair that stands for a cluster: its weakest link, or else its first and last records."""
    if len(rows) < 2:
        raise PairdeskError("Select a person of two or more records, or several people.")
    links = work.docket.links.where(np.isin(work.docket.links.a, rows) & np.isin(work.docket.links.b, rows))
    if len({*links.a.tolist(), *links.b.tolist()}) < len(rows):
        return rows[0], rows[-1]
    return int(links.a[links.weight.argmin()]), int(links.b[links.weight.argmin()])


def mark_unsure(work: Reviewing, rows: list[int]) -> int:
    _label(work, [_ends(work, rows)], "unsure")
    return 0


def add_note(work: Reviewing, rows: list[int], text: str) -> None:
    id_a, id_b = work.ledger.key(*(work.presenter.id(0, row) for row in _ends(work, rows)))
    if text.strip():
        work.record([Note(**signed(work.reviewer), id_a=id_a, id_b=id_b, text=text.strip())])


def split_off(work: Reviewing, leaving: list[int], staying: list[int]) -> int:
    """Label each leaving record as not a match of each staying one. Counts the labels left in dispute."""
    if not leaving or not staying:
        raise PairdeskError("Select the records that don't belong, leaving at least one.")
    _check_size(len(leaving) * len(staying))
    return _label(work, list(product(leaving, staying)), "nonmatch")


def strangers_among(work: Reviewing, people: list[list[int]]) -> list[list[int]]:
    """Those of these people who look like someone other than the first."""

    def are_unlike(rows: tuple[int, int]) -> bool:
        card = card_for(work.docket, work.presenter, rows)
        return card.nothing_in_common or are_strangers(work.docket, rows, card)

    _check_size(sum(map(len, people)) * _TIES)
    return [rows for rows in people[1:] if all(map(are_unlike, product(people[0][:_TRIED], rows[:_TRIED])))]


def merge(work: Reviewing, people: list[list[int]]) -> int:
    """Label the people's records as one, and correct any verdict that parts two of them.

    With strangers among them, each gets one label that waits for a ruling, and no one is joined.
    Counts the labels that do not yet hold.
    """
    if sum(map(len, people)) < 2:
        raise PairdeskError("Select two or more people to join.")
    strangers = strangers_among(work, people)
    rows = [row for own in people for row in own]
    ids = [work.presenter.id(0, row) for row in rows]
    pairs = [
        (rows[one], rows[other])
        for one, other in combinations(range(len(rows)), 2)
        if other - one <= _TIES or work.ledger.status((ids[one], ids[other])) is not None
    ]
    doubted = [(people[0][0], own[0]) for own in strangers]
    return _label(work, doubted or pairs, "match", UNLIKE * bool(doubted))


def _check_size(labels: int) -> None:
    if labels > _MOST_LABELS:
        raise PairdeskError(
            "That is too many records to label at once. Ask the analyst to raise the upper cutoff."
        )


def _label(work: Reviewing, rows: list[tuple[int, int]], verdict: Verdict, concern: str = "") -> int:
    pairs = [work.ledger.key(work.presenter.id(0, one), work.presenter.id(0, other)) for one, other in rows]
    if labels := [
        work.held(work.label(pair, verdict, "cluster"), concern)
        for pair in pairs
        if work.ledger.status(pair) != verdict
    ]:
        work.record([*as_one_action(labels)])
    return sum(work.ledger.status(pair) != verdict for pair in pairs)
