"""Why a record did or did not link, and the weight of any two records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.compare.comparisons import Comparisons
from engine.errors import PairdeskError
from engine.model.fit import WaterfallStep
from engine.model.waterfall import waterfall
from engine.pipeline.linking.renewal import able_to_score
from engine.pipeline.linking.weigh import passes_missing, weigh
from engine.pipeline.project.analysis import Analysis
from engine.pipeline.project.queue import clusters_now, presenter_of
from engine.pipeline.results.listing import ListedPair, list_rows, weight_steps
from engine.plural import counted
from engine.progress import Progress, silent
from engine.records.ids import about_row_ids
from engine.records.persons import PERSON_PREFIX, known_ids
from engine.records.sources import own_ids, source_codes, source_names
from engine.review.cards import PairCard
from engine.review.layout import SIDES, Side
from engine.review.search import nearest, search
from engine.spec.blocking import Pass
from engine.spec.rules import NO_RULE, rule_name

_MOST_CANDIDATES = 12
_NEAREST = 3  # records that no pass found, which show whether blocking is to blame
_BY_NEW_MODEL = (
    "Weighed by a refit that was not saved, since an earlier Pairdesk's fit cannot score new pairs."
)


@dataclass(frozen=True)
class Record:
    side: Side
    row: int
    id: str
    source: str
    text: str

    def __str__(self) -> str:
        return f"{self.id} of {self.source}"


@dataclass(frozen=True)
class PairExplained:
    listed: ListedPair
    records: tuple[Record, Record]
    card: PairCard
    steps: list[WaterfallStep]  # empty where imported scores lack the pair
    found_by: tuple[str, ...]  # passes
    missed_by: tuple[str, ...]  # each with the keys on which the two differ
    note: str = ""


@dataclass(frozen=True)
class RecordExplained:
    record: Record
    fate: str
    pairs: list[PairExplained]  # its candidates, heaviest first, and then the nearest records that were none
    more: int  # candidates beyond those


def find_records(analysis: Analysis, query: str) -> list[Record]:
    """The closest records of every file, the best of each first."""
    presenter = presenter_of(analysis)
    found = [search(presenter, side, query) for side in SIDES[: 1 if analysis.deduplicating else 2]]
    whole = [one for one in found if one.hits and not one.partial] or found
    hits = (hit for some in zip_longest(*(one.hits for one in whole)) for hit in some if hit)
    return [record_at(analysis, hit.side, hit.row) for hit in hits]


def record_at(analysis: Analysis, side: Side, row: int) -> Record:
    presenter, table = presenter_of(analysis), (analysis.a, analysis.b)[side]
    place = 0 if analysis.deduplicating else side
    source = source_names(analysis.a, analysis.b)[place + source_codes(table, np.array([row]))[0]]
    return Record(side, row, own_ids(table)[row].as_py(), source, presenter.brief(side, row))


def records_named(analysis: Analysis, name: str) -> list[Record]:
    """Those with this id, in any file; or the one that SOURCE:ID names."""

    def with_id(id: str) -> Iterator[Record]:
        for side, table in zip(SIDES, dict.fromkeys((analysis.a, analysis.b)), strict=False):
            ids, record = known_ids(table)
            spellings = pa.array([id.strip(), PERSON_PREFIX + id.strip()])
            for row in dict.fromkeys(record[np.asarray(pc.is_in(ids, spellings), bool)].tolist()):
                yield record_at(analysis, side, row)

    source, _, id = name.partition(":")
    if found := list(with_id(name)) or [one for one in with_id(id) if one.source == source]:
        return found
    raise PairdeskError(
        f'No record has the id "{name}".{about_row_ids(analysis.a) or about_row_ids(analysis.b)}'
    )


def pair_named(analysis: Analysis, first: str, second: str) -> tuple[Record, Record]:
    """Where both files have both ids, the first is taken to be the first file's."""
    pairs = list(product(records_named(analysis, first), records_named(analysis, second)))
    if not analysis.deduplicating:
        pairs = sorted((two for two in pairs if two[0].side != two[1].side), key=lambda two: two[0].side)[:1]
    if len(pairs) > 1:
        raise PairdeskError("Several sources have that id. Write it as SOURCE:ID.")
    if not pairs:
        raise PairdeskError(
            "Those two records are of one file, and only pairs across the files have a weight."
        )
    return pairs[0]


def explain_pair(
    analysis: Analysis, one: Record, other: Record, progress: Progress = silent
) -> PairExplained:
    if not analysis.deduplicating and one.side == other.side:
        raise PairdeskError(
            "Those two records are of one file, and only pairs across the files have a weight."
        )
    return _explained(analysis, one, [other.row], progress)[0]


def explain_record(analysis: Analysis, record: Record, progress: Progress = silent) -> RecordExplained:
    pairs, row = analysis.pairs, record.row
    ends = [(pairs.a, pairs.b), (pairs.b, pairs.a)]
    own = [
        (np.flatnonzero(here == row), there)
        for here, there in (ends if analysis.deduplicating else [ends[record.side]])
    ]
    weight = np.concatenate([analysis.scores.weight[at] for at, _ in own])
    partners = np.concatenate([there[at] for at, there in own])[np.argsort(-weight, kind="stable")].tolist()
    linked = _linked_rows(analysis, record)
    shown = list(dict.fromkeys([*linked, *partners]))
    more, shown = max(len(shown) - _MOST_CANDIDATES, 0), shown[:_MOST_CANDIDATES]
    if not linked and analysis.family.compares_fields:
        side: Side = 0 if analysis.deduplicating or record.side else 1
        near = nearest(presenter_of(analysis), side, row, _NEAREST + analysis.deduplicating)
        shown += [one for one in near if one not in partners and not (analysis.deduplicating and one == row)]
    explained = _explained(analysis, record, shown, progress)
    explained.sort(key=lambda one: -np.nan_to_num(one.listed.weight, nan=np.inf))
    others = [record_at(analysis, 0 if analysis.deduplicating or record.side else 1, one) for one in linked]
    return RecordExplained(record, _fate(analysis, record, others, explained), explained, more)


def _linked_rows(analysis: Analysis, record: Record) -> list[int]:
    """Its partners at the cutoffs or, in one table, the rest of its cluster."""
    if analysis.deduplicating:
        entity = clusters_now(analysis)
        return [row for row in np.flatnonzero(entity == entity[record.row]).tolist() if row != record.row]
    linkage = analysis.ranking.linkage(analysis.cutoffs)
    here, there = (linkage.links.b, linkage.links.a) if record.side else (linkage.links.a, linkage.links.b)
    return there[here == record.row].tolist()


def _fate(analysis: Analysis, record: Record, linked: list[Record], pairs: list[PairExplained]) -> str:
    if linked:
        named = ", ".join(map(str, linked[:5]))
        return f"Linked to {named}{f' and {len(linked) - 5:,} more' if linked[5:] else ''}."
    if (ruled := analysis.ranking.ruled) and (at := ruled.book.filtering(record.side, record.row)) != NO_RULE:
        return f"Not linked: {rule_name(at)} leaves it out. {ruled.book.rules[at]}."
    if waiting := sum(one.listed.fate == "To review" for one in pairs):
        return (
            f"Not linked yet: {counted(waiting, 'pair')} of it {'awaits' if waiting == 1 else 'await'} "
            "review."
        )
    if not pairs:
        return "Not linked: it has no candidate."
    best, cutoffs = pairs[0], analysis.cutoffs
    other = next(one for one in best.records if one != record)
    start = f"Not linked. The closest record is {other}, at weight {best.listed.weight:.1f}"
    if best.listed.fate.startswith(("Labelled", "Forbidden", "Displaced")):
        return f"{start}, but the pair is {best.listed.fate[0].lower()}{best.listed.fate[1:]}."
    if not best.listed.weight >= cutoffs.lower:
        to_rivals = sum(step.weight for step in best.steps if step.name == "rivals")
        taken = best.listed.weight - to_rivals >= cutoffs.lower
        return (
            f"{start}, under the lower cutoff of "
            f"{cutoffs.lower:g}{', since it has a likelier partner' * taken}."
        )
    if best.listed.pair < 0:
        return (
            f"{start}, but "
            f"{'it was pruned as hopeless' if best.found_by else 'no blocking pass found the pair'}."
        )
    return (
        f"{start}, but "
        f"{'it does not fit that person' if best.listed.fate == 'Link' else 'it has a better partner'}."
    )


def _explained(
    analysis: Analysis, record: Record, others: list[int], progress: Progress
) -> list[PairExplained]:
    own, partners = np.full(len(others), record.row), np.array(others, np.int64)
    a, b = (partners, own) if record.side else (own, partners)
    a, b = (np.minimum(a, b), np.maximum(a, b)) if analysis.deduplicating else (a, b)
    pairs, scores, presenter = analysis.pairs, analysis.scores, presenter_of(analysis)
    scoring = analysis
    if analysis.family.compares_fields and (pairs.find(a, b) < 0).any():
        pairs, scores = weigh(scoring := able_to_score(analysis, progress), a, b, progress)
    missing = passes_missing(analysis, a, b) if analysis.family.compares_fields else [{}] * len(a)

    def explained(listed: ListedPair, at: int, missed: dict[Pass, str]) -> PairExplained:
        steps, levels = [], []
        if listed.pair >= 0:
            steps = weight_steps(analysis, listed.pair)
        elif at >= 0:
            steps, listed = (
                waterfall(pairs, scoring.fit, scores, at),
                replace(listed, weight=float(scores.weight[at]), probability=float(scores.probability[at])),
            )
        if at >= 0 and isinstance(pairs, Comparisons):
            levels = pairs.patterns[pairs.pattern[at]].tolist()
        records = (
            record_at(analysis, 0, listed.rows[0]),
            record_at(analysis, 0 if analysis.deduplicating else 1, listed.rows[1]),
        )
        found_by = tuple(str(one) for one in analysis.spec.passes if one not in missed)
        missed_by = tuple(f"{one} ({why})" for one, why in missed.items())
        note = _BY_NEW_MODEL if listed.pair < 0 and scoring is not analysis else ""
        return PairExplained(
            listed, records, presenter.card(listed.rows, levels), steps, found_by, missed_by, note
        )

    return list(map(explained, list_rows(analysis, a, b), pairs.find(a, b).tolist(), missing))
