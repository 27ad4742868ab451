"""Applying an analyst's rules to pairs of records."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Ints
from engine.blocking.join import join
from engine.blocking.keys import KeyCodes
from engine.compare.labels import Labels
from engine.compare.pair_list import PairList
from engine.compare.pair_tests import PreparedTests, column_reading, differ
from engine.errors import PairdeskError
from engine.records.clean import dates, text
from engine.records.clean.standardise import standard_values, standardise
from engine.records.persons import Rows
from engine.records.succession import sources_in
from engine.records.table import RecordTable, field_named, name_key
from engine.spec.fields import Recipe
from engine.spec.linkage import Cardinality, Spec
from engine.spec.rules import NO_RULE, PairRule

_MOST_PAIRS_A_RECORD, _ALWAYS_ALLOWED = 20, 100_000  # of a rule to always link; more mean a placeholder


class RuleBook:
    """The rules, prepared for two tables. When deduplicating, those are one table twice."""

    def __init__(self, spec: Spec, a: RecordTable, b: RecordTable) -> None:
        self.rules, self._files = spec.rules, len({a, b})
        named = {name for rule in spec.rules for name in rule.fields}
        self._records = standardise(
            a, None if a is b else b, [one for one in spec.fields if one.name in named]
        )
        self._passing = {
            at: _passing_rows(rule, a, b) for at, rule in enumerate(spec.rules) if rule.kind == "only"
        }
        self._tests = {
            at: PreparedTests(rule.tests, spec.fields, a, b)
            for at, rule in enumerate(spec.rules)
            if rule.tests
        }

    def left_out(self, place: int) -> int:
        """The records that a filter keeps from linking."""
        return sum(int((~side).sum()) for side in self._passing[place][: self._files])

    def filtering(self, side: int, row: int) -> int:
        """The first filter that the record fails, or NO_RULE."""
        return next((at for at, passes in self._passing.items() if not passes[side][row]), NO_RULE)

    def barring(self, a: Ints, b: Ints) -> Ints:
        """For each pair, the first rule that forbids its link, or NO_RULE."""
        found = np.full(len(a), NO_RULE, np.int8)
        for at, rule in reversed(list(enumerate(self.rules))):
            if rule.kind == "only":
                found[~(self._passing[at][0][a] & self._passing[at][1][b])] = at
            elif rule.kind == "never" and rule.tests:
                found[self._tests[at].hold(a, b)] = at
            elif rule.kind == "never":
                differing = (differ(field_named(self._records, name), a, b) for name in rule.fields)
                found[np.all(list(differing), axis=0)] = at
        return found

    def holding(self, a: Ints, b: Ints) -> Ints:
        """For each pair, the first rule that holds its link for a clerk, or NO_RULE."""
        found = np.full(len(a), NO_RULE, np.int8)
        for at, rule in reversed(list(enumerate(self.rules))):
            if rule.kind == "review":
                found[self._tests[at].hold(a, b)] = at
        return found

    @cached_property
    def demanded(self) -> tuple[Ints, Ints, Ints]:
        """The pairs that rules would always link, candidates or not, in order; and each one's first rule."""
        records, found = self._records, [np.empty((3, 0), np.int64)]
        most = max(_MOST_PAIRS_A_RECORD * (records.size_a + records.size_b), _ALWAYS_ALLOWED)
        for at, rule in enumerate(self.rules):
            if rule.kind != "always":
                continue
            fields = (field_named(records, name) for name in rule.fields)
            keys = [KeyCodes(one.a, one.b, len(one.values)) for one in fields]
            blocks = join(keys, records.size_a, records.size_b, records.deduplicating)
            if blocks.pairs > most:
                raise PairdeskError(
                    f'The rule "{rule}" would link {blocks.pairs:,} pairs; the limit for these files is '
                    f"{most:,}. Add a field to it, or mark the value that so many share as missing."
                )
            a, b = blocks.draw(most, np.random.default_rng(0))
            found.append(np.array([a, b, np.full(len(a), at)]))
        a, b, place = np.hstack(found)
        first = np.unique(a * records.size_b + b, return_index=True)[1]
        return a[first], b[first], place[first]


def _passing_rows(rule: PairRule, a: RecordTable, b: RecordTable) -> tuple[Flags, Flags]:
    """A person passes if any of their rows does."""
    rows = [Rows.of(table) for table in dict.fromkeys((a, b))]
    sources = sources_in(rows[0].table, rows[-1].table, ())
    chosen = [one for one in sources if rule.source in ("", one.name)]
    if not chosen:
        names = ", ".join(one.name for one in sources)
        raise PairdeskError(f'A filter names "{rule.source}", which is not a source. Sources: {names}.')
    key = name_key(rule.column)
    holding = [one for one in chosen if key in map(name_key, one.records.columns.column_names)]
    passes = np.ones(sum(len(one.places) for one in sources), bool)
    for source in holding or chosen:  # with none, the first says what its columns are
        passes[source.places] = _passes_test(source.records, rule)
    return rows[0].any(passes[: len(rows[0].table)]), rows[-1].any(passes[-len(rows[-1].table) :])


def _passes_test(records: RecordTable, rule: PairRule) -> Flags:
    """Letter case, accents and outer spaces aside. A blank is neither at least nor at most anything."""
    column, wanted = records.spelling_of([rule.column])[0], text.fold(pa.array(rule.values, pa.string()))
    if not rule.test.startswith("is at"):
        typed = records.columns[column].combine_chunks().dictionary_encode()
        holds = pc.is_in(text.fold(typed.dictionary), wanted if rule.values else pa.array([""]))
        return np.asarray(holds, bool)[typed.indices.to_numpy()] != rule.test.startswith("is not")
    if np.isnan(limit := text.numbers_or_nan(wanted)[0]):
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", rule.values[0]):
            raise PairdeskError(f'In "{rule}", the value must be a number, or a date such as 2020-12-31.')
        limit = dates.day_range(dates.to_iso(wanted, "ymd", None))[0][0]
        values, index = standard_values(records, column_reading(records, column)[1], "date")
        # A partial date passes if any day that it allows does.
        days = dates.day_range(values)[rule.test == "is at least"][index]
        numbers = np.where(np.isfinite(days), days, np.nan)
    else:
        values, index = standard_values(records, Recipe((column,)), "number")
        numbers = text.to_numbers(values)[index]
    if np.isnan(numbers).all():
        raise PairdeskError(f'In "{rule}", no {column} of {records.name} can be compared with the value.')
    return numbers >= limit if rule.test == "is at least" else numbers <= limit


@dataclass(frozen=True, eq=False)
class RuledPairs:
    """What the rules decide. A label comes first, then a bar, a review, and a rule to always link."""

    book: RuleBook
    barred_by: Ints  # (N,) of the retained pairs
    held_by: Ints  # (N,) for review
    links: Labels  # to be treated as labelled matches are
    linked_by: Ints  # each link's rule
    asked: Ints  # what a rule would link but for one that holds it, each as row_a * len(b) + row_b

    @property
    def barred(self) -> Flags:
        return self.barred_by != NO_RULE

    @property
    def held(self) -> Flags:
        return self.held_by != NO_RULE


def apply_rules(book: RuleBook, pairs: PairList, labels: Labels, cardinality: Cardinality) -> RuledPairs:
    """Where a rule would give a record two partners and it can have one, the model is left to choose."""
    a, b, place = book.demanded
    keep = book.barring(a, b) == NO_RULE
    keep &= ~np.isin(a * pairs.size_b + b, labels.a.astype(np.int64) * pairs.size_b + labels.b)
    if pairs.sources is not None:
        keep &= pairs.sources.allows(a, b)
    held = keep & (book.holding(a, b) != NO_RULE)
    asked, keep = (a[held], b[held]), keep & ~held
    a, b, place, matches = a[keep], b[keep], place[keep], labels.where(labels.is_match)
    alone, is_free = np.ones(len(a), bool), np.ones(len(asked[0]), bool)
    certain = np.append(a, matches.a), np.append(b, matches.b)
    for claim, wanted in zip(
        pairs.claims(cardinality, certain), pairs.claims(cardinality, asked), strict=True
    ):
        alone &= (np.bincount(claim)[claim] == 1)[: len(a)]
        is_free &= ~np.isin(wanted, claim[len(a) :])
    links = Labels(a, b, pairs.find(a, b), np.ones(len(a), bool), np.ones(len(a))).where(alone)
    barred_by, held_by = book.barring(pairs.a, pairs.b), book.holding(pairs.a, pairs.b)
    keys = (asked[0] * pairs.size_b + asked[1])[is_free]
    return RuledPairs(book, barred_by, held_by, links, place[alone], keys)
