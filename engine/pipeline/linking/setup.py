"""Trying out fields before a linkage is run. Nothing here is saved."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from engine.compare.scales import MAX_CUTS, check_comparators, scale
from engine.compare.scales import comparator_choices as comparator_choices
from engine.compare.scales import default_cuts as default_cuts
from engine.progress import Progress, silent
from engine.records.clean.dates import ORDER_WORDS as ORDER_WORDS
from engine.records.clean.standardise import COLUMNS_TAKEN as COLUMNS_TAKEN
from engine.records.clean.standardise import standardise
from engine.records.duplicates import duplicate_warnings
from engine.records.persons import as_one_row
from engine.records.propose import across_sources, notices
from engine.records.propose.of_tokens import fields_of_tokens
from engine.records.propose.preview import before_and_after as before_and_after
from engine.records.propose.suggest import DateQuestion as DateQuestion
from engine.records.propose.suggest import Proposal as Proposal
from engine.records.propose.suggest import field_from_column as field_from_column
from engine.records.repeats import with_repeats as with_repeats
from engine.records.table import RecordTable
from engine.spec.fields import Field, Kind, Recipe
from engine.spec.files import DateOrder
from engine.spec.households import HouseholdSpec
from engine.spec.kinds import KINDS
from engine.spec.linkage import Spec, check_spec
from engine.spec.sources import recipes_of, with_recipes


def _as_typed(a: RecordTable, b: RecordTable | None) -> tuple[RecordTable, RecordTable | None]:
    """Columns are judged by one value a person."""
    return as_one_row(a), b and as_one_row(b)


def propose_fields(
    a: RecordTable,
    b: RecordTable | None,
    progress: Progress = silent,
    households: HouseholdSpec | None = None,
) -> Proposal:
    if tokens := fields_of_tokens(a, b):
        return Proposal(tokens, ("Its tokens were made with the same key.",) * len(tokens), (), ())
    return across_sources.propose_fields(*_as_typed(a, b), progress, households)


def set_up_notes(
    a: RecordTable, b: RecordTable | None, fields: Sequence[Field], households: HouseholdSpec | None = None
) -> tuple[str, ...]:
    return notices.set_up_notes(*_as_typed(a, b), fields, households)


def unused_column_warnings(a: RecordTable, b: RecordTable | None, spec: Spec) -> tuple[str, ...]:
    return notices.unused_column_warnings(*_as_typed(a, b), spec.fields, spec.households)


def level_labels(field: Field) -> list[str]:
    """The field's levels in words, from exact agreement down. Refuses cuts that its comparator cannot use."""
    labels = []
    for _, alike in groupby(
        (level.label for level in reversed(scale(field))), lambda label: label.rstrip(".0123456789")
    ):
        run = list(alike)
        labels += run if len(run) <= MAX_CUTS else [f"{run[0]}, and so on down to {run[-1].split()[-1]}"]
    return labels


def with_kind(field: Field, kind: Kind) -> Field:
    """The field as another kind, with that kind's usual comparator and cuts."""

    def suited(recipe: Recipe) -> Recipe:
        if recipe.derive == "year-minus-age" or KINDS[kind].form == field.traits.form:
            return recipe
        return replace(recipe, offset=0, scale=None)

    comparator = "exact" if field.a.derive == "hashed" else KINDS[kind].comparator
    second = None if field.b is None else suited(field.b)
    return replace(field, kind=kind, comparator=comparator, cuts=(), a=suited(field.a), b=second)


def with_date_order(
    field: Field, question: DateQuestion, order: DateOrder, deduplicating: bool, sources: Sequence[str] = ()
) -> Field:
    """The field, reading the column that was asked about in the order that the analyst chose."""
    if sources:
        own, name = recipes_of(field, sources), sources[question.side]
        is_asked = question.column in own[name].columns
        return with_recipes(field, own | {name: replace(own[name], date_order=order)}) if is_asked else field
    recipes = [field.a, field.b or field.a]
    if question.column in recipes[question.side].columns:
        recipes[question.side] = replace(recipes[question.side], date_order=order)
    return replace(field, a=recipes[0], b=None if deduplicating else recipes[1])


def try_fields(
    a: RecordTable, b: RecordTable | None, spec: Spec, progress: Progress = silent
) -> tuple[str, ...]:
    """The warnings that linking would give about these fields. Refuses any that cannot be compared."""
    check_spec(spec)
    check_comparators(spec.fields)
    records = standardise(a, b, spec.fields, progress)
    repeats = duplicate_warnings(records, spec.cardinality, (a.name, (b or a).name))
    return repeats + unused_column_warnings(a, b, spec)
