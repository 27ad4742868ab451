"""Whether a linkage links households too, and finding them if it does."""

import numpy as np

from engine.model.families import family_named
from engine.plural import counted
from engine.progress import Progress
from engine.records.clean.standardise import standardise
from engine.records.households import MOST_MEMBERS as MOST_MEMBERS
from engine.records.households import Households, Membership, find_households
from engine.records.table import EncodedRecords, RecordTable
from engine.spec.linkage import Spec, check_spec


def why_no_households(spec: Spec, deduplicating: bool) -> str:
    """Why this kind of linkage cannot use households; empty if it can."""
    if deduplicating:
        return "Households are not used in finding one file's duplicates."
    if spec.cardinality != "one-to-one":
        return f"Households are not used in a {spec.cardinality} linkage, since members cannot be paired off."
    if not (family_named(spec.model.name).uses_households and spec.model.rivals):
        return "Households are used only by the anchored model, with its rivals competing."
    return ""


def describe_households(a: RecordTable, b: RecordTable, spec: Spec, progress: Progress) -> tuple[str, ...]:
    """A sentence on each file's households, before a linkage is run."""
    assert spec.households is not None
    check_spec(spec)
    address = [field for field in spec.fields if field.name in spec.households.address]
    found = find_households(a, b, standardise(a, b, address, progress), spec.households)
    return _described(a, found.first), _described(b, found.second)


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
    if (reason := why_no_households(spec, b is None)) or b is None:
        # An address is compared all the same, but ids would go unused in silence.
        return None, (reason,) if spec.households.a or spec.households.b else ()
    found = find_households(a, b, records, spec.households)
    for table, membership, ids in ((a, found.first, spec.households.a), (b, found.second, spec.households.b)):
        if not (membership.sizes > 1).any():
            # People who all have addresses of their own are nothing to warn of.
            warning = (
                f"Households are not used, since no id in {table.name} has from 2 to {MOST_MEMBERS} records."
            )
            return None, (warning,) if ids else ()
    return found, ()
