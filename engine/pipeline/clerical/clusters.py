"""A reviewer's view of the clusters of a deduplication, and splitting and merging them by labels."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.compare.labels import Labels
from engine.decide.linkage import DecidedPairs, Linkage
from engine.errors import PairdeskError
from engine.pipeline.clerical.reviewing import Reviewing
from engine.review.events import IdPair, Verdict, as_one_action
from engine.review.ids import pair_ids, settled_rows
from engine.review.search import search

_MOST_RECORDS = 3_000  # listed at once; the search reaches the rest
_MOST_LABELS = 5_000  # from one split or merge
_TIES = 9  # from each merged record to the next ones, so that the rest hold when some are split off


@dataclass(frozen=True)
class EntityView:
    rows: tuple[int, ...]
    title: str
    confirmed: bool  # match labels join all its records
    contradictions: tuple[IdPair, ...]  # labelled not a match, though match labels join them


@dataclass(frozen=True)
class ClusterList:
    clusters: list[EntityView]  # contradictions first, then the most weakly linked; related ones together
    complete: bool


@dataclass(frozen=True)
class Members:
    titles: list[str]
    records: list[tuple[int, str, list[str]]]  # row, id, values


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
    made = entities(_linkage(work, inside, labels), labels, size)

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
            work.presenter.brief(0, rows[0], address=False) or work.presenter.id(0, rows[0]),
            len(rows) > 1 and len(set(by_labels[rows])) == 1,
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
    return ClusterList(
        clusters, len(listed) == len(order) and sum(found.total for found in searches) == len(hits)
    )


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
    lines = presenter.open_lines
    records = [(row, presenter.id(0, row), [presenter.text(line, 0, row) for line in lines]) for row in rows]
    return Members([line.name.replace("_", " ") for line in lines], records)


def split_off(work: Reviewing, leaving: list[int], staying: list[int]) -> int:
    """Label each leaving record as not a match of each staying one. Counts the labels left in dispute."""
    if not leaving or not staying:
        raise PairdeskError("Select the records that don't belong, leaving at least one in the cluster.")
    _check_size(len(leaving) * len(staying))
    return _label(work, list(product(leaving, staying)), "nonmatch")


def merge(work: Reviewing, rows: list[int]) -> int:
    """Label the records as one, and correct any verdict that parts two of them."""
    if len(rows) < 2:
        raise PairdeskError("Select two or more clusters to merge.")
    _check_size(len(rows) * _TIES)
    ids = [work.presenter.id(0, row) for row in rows]
    pairs = [
        (rows[one], rows[other])
        for one, other in combinations(range(len(rows)), 2)
        if other - one <= _TIES or work.ledger.status((ids[one], ids[other])) is not None
    ]
    return _label(work, pairs, "match")


def _check_size(labels: int) -> None:
    if labels > _MOST_LABELS:
        raise PairdeskError(
            "That is too many records to label at once. Ask the analyst to raise the upper cutoff."
        )


def _label(work: Reviewing, rows: list[tuple[int, int]], verdict: Verdict) -> int:
    pairs = [work.ledger.key(work.presenter.id(0, one), work.presenter.id(0, other)) for one, other in rows]
    if labels := [
        work.label(pair, verdict, "cluster") for pair in pairs if work.ledger.status(pair) != verdict
    ]:
        work.record([*as_one_action(labels)])
    return sum(work.ledger.status(pair) != verdict for pair in pairs)
