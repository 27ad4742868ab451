"""Whether a linkage links households too, and finding them if it does."""

import numpy as np

from engine.model.families import family_named
from engine.plural import counted
from engine.progress import Progress
from engine.records.clean.standardise import standardise
from engine.records.households import MOST_MEMBERS as MOST_MEMBERS
from engine.records.households import Households, Membership, files_with_ids, find_households, memberships
from engine.records.table import EncodedRecords, RecordTable
from engine.spec.linkage import Spec, check_spec


def why_no_households(spec: Spec, one_file: bool) -> str:
    """Why this kind of linkage cannot use households; empty if it can."""
    if one_file and len(spec.sources) < 2:
        return "Households are not used in finding one file's duplicates."
    if spec.sources and sum(not source.duplicates for source in spec.sources) < 2:
        return "Households are used only between sources that hold each person once."
    if spec.cardinality != "one-to-one":
        return f"Households are not used in a {spec.cardinality} linkage, since members cannot be paired off."
    if not (family_named(spec.model.name).uses_households and spec.model.rivals):
        return "Households are used only by the anchored model, with its rivals competing."
    return ""


def describe_households(
    a: RecordTable, b: RecordTable | None, spec: Spec, progress: Progress
) -> tuple[str, ...]:
    """A sentence on each file's households, before a linkage is run."""
    assert spec.households is not None
    check_spec(spec)
    address = [field for field in spec.fields if field.name in spec.households.address]
    each = memberships(a, b, standardise(a, b, address, progress), spec.households)
    return tuple(map(_described, (table for table, _ in files_with_ids(a, b, spec.households)), each))


def _described(table: RecordTable, homes: Membership) -> str:
    none, alone, together = np.bincount(np.minimum(homes.size_at, 2), minlength=3) / len(table)
    return (
        f"{table.name}: {counted(len(homes.sizes), 'household')}. Of its records, {together:.0%} have "
        f"housemates, {alone:.0%} live alone and {none:.0%} have no household."
    )


def usable_households(
    a: RecordTable, b: RecordTable | None, records: EncodedRecords, spec: Spec
) -> tuple[Households | None, tuple[str, ...]]:
    if not (spec.households and spec.households.enabled):
        return None, ()
    if reason := why_no_households(spec, b is None):
        # An address is compared all the same, but ids would go unused in silence.
        return None, (reason,) if any(spec.households.ids()) or spec.households.sources else ()
    each, files = memberships(a, b, records, spec.households), files_with_ids(a, b, spec.households)
    alone = [file for file, homes in zip(files, each, strict=True) if not (homes.sizes > 1).any()]
    is_usable, twice = len(each) - len(alone) > 1, {file.file for file in a.stacked if file.duplicates}
    # People who all have addresses of their own are nothing to warn of.
    warnings = tuple(
        f"Households are not used{' in one source' * is_usable}, since no id in {table.name} has from 2 to "
        f"{MOST_MEMBERS} records."
        for table, ids in alone
        if ids and table.name not in twice
    )
    return find_households(a, records, each) if is_usable else None, warnings
