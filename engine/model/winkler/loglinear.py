"""Hierarchical log-linear models of one class, fitted by iterative proportional fitting (section 3.1).

The table of all patterns is never built. A model is a product of one small table for each interaction, and
its margins come from summing fields out one at a time, so memory follows the interactions and not the fields.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import PairdeskError

Margin = tuple[int, ...]  # the fields of one interaction, ascending
MAX_TABLE_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class Component:
    """Fields tied together by interactions, and independent of all others. Its product sums to 1."""

    terms: tuple[Margin, ...]
    tables: tuple[Floats, ...]  # one for each term, with an axis for each of its fields

    @property
    def fields(self) -> set[int]:
        return {field for term in self.terms for field in term}

    def margin(self, keep: Margin) -> Floats:
        """The joint probabilities of the fields in `keep`."""
        factors = list(zip(self.tables, self.terms, strict=True))
        for field, rest in _elimination_order(self.terms, keep):
            summed = _product([factor for factor in factors if field in factor[1]], rest)
            factors = [*(factor for factor in factors if field not in factor[1]), (summed, rest)]
        return _product(factors, keep)

    def rescaled(self, field: int, factors: Floats) -> "Component":
        """With the probability of each of one field's states multiplied by its factor."""
        at = next(index for index, term in enumerate(self.terms) if field in term)
        shape = [-1 if other == field else 1 for other in self.terms[at]]
        return self._with_table(at, self.tables[at] * factors.reshape(shape))

    def _with_table(self, at: int, table: Floats) -> "Component":
        return replace(self, tables=(*self.tables[:at], table, *self.tables[at + 1 :]))

    def fitted(self, counts: Callable[[Margin], Floats], pseudo_count: float) -> "Component":
        """After one cycle: each term's margin is scaled in turn to that of `counts` (steps 1 to 3)."""
        block = self
        for at, term in enumerate(self.terms):
            target = counts(term) + self._prior_mass(pseudo_count) / self.tables[at].size
            target /= target.sum()
            alone = len(self.terms) == 1
            block = block._with_table(at, target if alone else block.tables[at] * target / block.margin(term))
        return block

    def log_prior(self, pseudo_count: float) -> float:
        """Equation 6, as pairs spread evenly over the block's patterns so that every margin agrees."""
        return self._prior_mass(pseudo_count) * sum(float(np.log(table).mean()) for table in self.tables)

    def _prior_mass(self, pseudo_count: float) -> float:
        return pseudo_count * max(table.size for table in self.tables)


LogLinear = tuple[Component, ...]


def independent(margins: Sequence[Floats], terms: Iterable[Margin] = ()) -> LogLinear:
    """A model with room for `terms`, in which the fields are as yet independent with these margins."""
    sizes = [len(margin) for margin in margins]
    blocks = []
    for group in _connected([*terms, *((field,) for field in range(len(margins)))]):
        _check_size(group, sizes)
        block = Component(group, tuple(np.ones([sizes[field] for field in term]) for term in group))
        for field in sorted(block.fields):
            block = block.rescaled(field, margins[field])
        blocks.append(block)
    return tuple(blocks)


def margin(model: LogLinear, keep: Margin) -> Floats:
    """The joint probabilities of any few fields."""
    parts = [(block, tuple(sorted(block.fields.intersection(keep)))) for block in model]
    return _product([(block.margin(part), part) for block, part in parts if part], keep)


def _product(factors: list[tuple[Floats, Margin]], keep: Margin) -> Floats:
    operands: list[Any] = [part for table, term in factors for part in (table, list(term))]
    return np.einsum(*operands, list(keep))


def _connected(terms: list[Margin]) -> list[tuple[Margin, ...]]:
    """The terms that no other contains, grouped where they share fields."""
    groups: list[list[Margin]] = []
    for term in sorted(set(terms)):
        if not any(set(term) < set(other) for other in terms):
            touched = [group for group in groups if any(set(term) & set(other) for other in group)]
            groups = [group for group in groups if group not in touched]
            groups.append([*(other for group in touched for other in group), term])
    return [tuple(sorted(group)) for group in groups]


@lru_cache(maxsize=4096)
def _elimination_order(terms: tuple[Margin, ...], keep: Margin) -> tuple[tuple[int, Margin], ...]:
    """Each field to sum out, fewest neighbours first, with the fields of the table that it leaves."""
    scopes, order = [set(term) for term in terms], []
    while remaining := set().union(*scopes) - set(keep):
        around = {field: set().union(*(scope for scope in scopes if field in scope)) for field in remaining}
        _, field = min((len(scope), field) for field, scope in around.items())
        rest = around[field] - {field}
        scopes = [*(scope for scope in scopes if field not in scope), rest]
        order.append((field, tuple(sorted(rest))))
    return tuple(order)


def _check_size(terms: tuple[Margin, ...], sizes: list[int]) -> None:
    steps = [(field, *rest) for term in terms for field, rest in _elimination_order(terms, term)]
    cells = max(prod(sizes[field] for field in scope) for scope in [*terms, *steps])
    if cells > MAX_TABLE_CELLS:
        raise PairdeskError(
            f"The interactions tie so many fields together that they need a table of {cells:,} cells; the "
            f"limit is {MAX_TABLE_CELLS:,}. Use fewer or smaller interactions, or a smaller base."
        )
