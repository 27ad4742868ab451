"""A project's rules, prepared once for its records."""

from engine.arrays import Flags
from engine.compare.pair_list import PairList
from engine.compare.rule_book import RuleBook
from engine.records.table import RecordTable
from engine.spec.linkage import Spec
from engine.spec.rules import NO_RULE
from engine.store.project import records_name


def rule_book(spec: Spec, a: RecordTable, b: RecordTable) -> RuleBook | None:
    if not spec.rules:
        return None
    key = spec.rules, spec.fields, records_name(b)
    return a.remembered("rule book", lambda: RuleBook(spec, a, b), key)


def barred_pairs(spec: Spec, a: RecordTable, b: RecordTable, pairs: PairList) -> Flags | None:
    book = rule_book(spec, a, b)
    return None if book is None else book.barring(pairs.a, pairs.b) != NO_RULE
