"""Whether a record that has changed is still the same person's, judged by the model that the project had.

The record as it was and as it is are weighed like any pair. That they hold one id, or are among the few left
over, makes a stranger unlikely, but not a relative. So that head start counts only where nothing of the
person's own has changed; otherwise the model must be sure without it, or the record is doubtful.
"""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np
import pyarrow as pa

from engine.arrays import Flags, Floats, Ints
from engine.blocking.passes import candidate_pairs
from engine.compare.comparisons import BLANK, DISAGREE, Comparisons
from engine.compare.given_pairs import tally_of_rows
from engine.compare.loop import PairSource
from engine.compare.merging import with_tally
from engine.compare.saved_levels import no_pairs, with_candidates
from engine.compare.similarities import RecordValues
from engine.errors import PairdeskError
from engine.model.families import family_of
from engine.model.family import ModelInput
from engine.model.fit import Fit, field_weight_sum
from engine.progress import silent
from engine.records.clean.standardise import standardise
from engine.records.frequencies import as_fitted, count_values, of_rows
from engine.records.succession import Rows, SourceRecords, same_ids, some_rows
from engine.records.table import RecordTable, name_key
from engine.spec.fields import Field, Recipe
from engine.store.project import Project, State
from engine.store.runs import load_fit, load_levels

_SURE = np.log(9)  # odds of nine to one, either way
_RARITY_SAMPLE = 100_000  # records that show how common a value is
_NOTHING = Recipe(("(blank)",))


def judge(
    project: Project, state: State, old: SourceRecords, new: SourceRecords, left: Rows, ids_last: bool
) -> tuple[Rows, Rows]:
    """Among the rows that are `left`, the pairs that are the same record, and those in doubt.

    Where ids last, only records of one id are paired. Otherwise the blocking passes find the pairs.
    """
    nothing = left[0][:0], left[1][:0]
    if ids_last and not len((left := same_ids(old, new, *left))[0]):
        return nothing, nothing
    try:
        fit, pairs, weight = _weighed(project, state, old, new, left, ids_last)
    except PairdeskError:  # the scores were imported, or the fit is lost
        return nothing, left if ids_last else nothing
    is_own_changed, is_own_replaced, may_be_a_relative = _changes(pairs, state.spec.fields)
    log_odds = weight - (0 if ids_last else np.log(max(map(len, left))))
    # That neither record has a rival speaks for a slip, but as much for a son in his father's place.
    prior = fit.prior_log_odds + (fit.unopposed_gain or 0) * ~is_own_replaced
    is_sure_alone = (weight + prior > _SURE) & ~may_be_a_relative
    same = (log_odds > _SURE) & (~is_own_changed | is_sure_alone)
    best = _best_partners(pairs.a, pairs.b, weight, log_odds > (-_SURE if ids_last else 0))
    rows = left[0][pairs.a], left[1][pairs.b]
    return (rows[0][best & same], rows[1][best & same]), (rows[0][best & ~same], rows[1][best & ~same])


def _changes(pairs: Comparisons, fields: Sequence[Field]) -> tuple[Flags, Flags, Flags]:
    """Whether a value of the person's own has changed; by more than a slip; and as to a relative's.

    A file may hold too few relatives to teach the model those: another sex with another value, as a twin has,
    or another home with nothing left that names the person.
    """
    levels = pairs.patterns[pairs.pattern]
    agrees = levels == [field.exact for field in pairs.fields]
    differs = ~agrees & (levels != BLANK)
    own = np.array([field.role == "person" for field in fields])
    sex, naming = np.array([(one.traits.topic == "sex", one.traits.identifying) for one in fields]).T
    changed = differs[:, own].sum(axis=1)
    is_unnamed = differs[:, own & naming].any(axis=1) & ~agrees[:, own & naming].any(axis=1)
    is_like_a_twin = differs[:, sex].any(axis=1) & (changed > 1)
    is_replaced, has_moved = ((levels[:, some] == DISAGREE).any(axis=1) for some in (own, ~own))
    return changed > 0, is_replaced, is_like_a_twin | (is_unnamed & has_moved)


def _weighed(
    project: Project, state: State, old: SourceRecords, new: SourceRecords, left: Rows, in_step: bool
) -> tuple[Fit, Comparisons, Floats]:
    """Pairs of places in `left`, each weighed alone. `in_step`: the first with the first, and so on."""
    fit, levels = load_fit(project, state.fit), load_levels(project, state.run)
    if not levels:
        raise PairdeskError("There is no model.")
    fields = tuple(_between_versions(field, old, new) for field in state.spec.fields)
    tables = _with_sample(old.records, left[0]), _with_sample(new.records, left[1])
    records = standardise(*tables, fields, check_dates=False)
    records = as_fitted(records, [count_values(one) for one in records.fields])
    records = of_rows(records, slice(len(left[0])), slice(len(left[1])))
    pairs = no_pairs(levels, records)
    if in_step:
        rows = np.arange(len(left[0]))
        pairs = with_tally(pairs, tally_of_rows(records, (), levels, (rows, rows), silent, ""))
    else:
        source = PairSource.of_passes(records, candidate_pairs(records, state.spec.passes))
        pairs = with_candidates(pairs, records, source, False, silent)
    if not (fit.can_score and len(pairs)):
        return fit, pairs, field_weight_sum(fit.fields, pairs.patterns)[pairs.pattern]
    data = ModelInput(pairs, "many-to-many", values=RecordValues(*tables, fields))
    return fit, pairs, family_of(fit).score(fit, data).weight


def _with_sample(records: RecordTable, rows: Ints) -> RecordTable:
    """These rows, then others evenly spread, with a blank column for a field that the file lacks."""
    others = np.setdiff1d(np.arange(0, len(records), len(records) // _RARITY_SAMPLE + 1), rows)
    some = some_rows(records, np.append(rows, others))
    return replace(some, columns=some.columns.append_column(*_NOTHING.columns, pa.repeat("", len(some))))


def _between_versions(field: Field, old: SourceRecords, new: SourceRecords) -> Field:
    """The field, read from both versions alike if the columns are still there, or else as each has it."""
    before = next((recipe for own, recipe in old.recipes if own.name == field.name), _NOTHING)
    wanted = list(map(name_key, before.all_columns))
    if set(wanted) <= set(map(name_key, new.records.columns.column_names)):
        alike = (one for _, one in new.recipes if list(map(name_key, one.all_columns)) == wanted)
        after = msgspec.structs.replace(before, date_order=next(alike, before).date_order)
    else:
        rank = [own.name for own, _ in old.recipes if own.kind == field.kind]
        alike = (one for own, one in new.recipes if own.kind == field.kind)
        after = dict(zip(rank, alike, strict=False)).get(field.name, _NOTHING)
    return msgspec.structs.replace(field, a=before, b=after)


def _best_partners(a: Ints, b: Ints, weight: Floats, is_open: Flags) -> Flags:
    """Among the open pairs, the heaviest first, with each record in one at most."""
    chosen, rest = np.zeros(len(a), bool), np.flatnonzero(is_open)
    rest = rest[np.argsort(-weight[rest], kind="stable")]
    while len(rest):
        first_of_a, first_of_b = (np.unique(end[rest], return_index=True)[1] for end in (a, b))
        best = rest[np.intersect1d(first_of_a, first_of_b)]
        chosen[best] = True
        rest = rest[~np.isin(a[rest], a[best]) & ~np.isin(b[rest], b[best])]
    return chosen
