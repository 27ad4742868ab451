"""Whether a field describes a person or a household."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.records.propose.candidates import Candidate
from engine.records.propose.evidence import both_filled, equality
from engine.spec.fields import Role

SHARED_AT_HOME = ("surname", "house-number", "street", "place", "postcode", "phone")
UNDECIDED = ("text", "category", "number", "identifier", "email", "organisation")
ADDRESSES = ("street", "house-number", "phone", "postcode")
FEWEST_HOUSEMATES = 20  # pairs, for a kappa worth reading
SHARED_BIRTHS = 0.4  # kappa above which the supposed housemates are duplicates
SHARED = 0.6  # kappa among housemates that makes a household field


def find_roles(columns: Sequence[Candidate]) -> list[Role]:
    """Most kinds have one role. The rest are household fields if people who live together share them."""
    first, second = _housemates(columns)

    def shared(one: Candidate) -> float:
        return equality(*both_filled(one.cells.take(first), one.cells.take(second))).kappa

    # Housemates who share a birth date are one person under two names, and show nothing about households.
    births = [shared(one) for one in columns if one.kind in ("date", "age")]
    telling = len(first) >= FEWEST_HOUSEMATES and min(births, default=0) < SHARED_BIRTHS

    def is_household(one: Candidate) -> bool:
        in_doubt = one.content in UNDECIDED or (one.content == "age" and not one.named)
        return one.content in SHARED_AT_HOME or (telling and in_doubt and shared(one) > SHARED)

    return ["household" if is_household(one) else "person" for one in columns]


def _housemates(columns: Sequence[Candidate]) -> tuple[Ints, Ints]:
    """Pairs of sampled rows with one surname and address, and given names that start differently."""
    wanted = (("given-name",), ("surname",), ADDRESSES)
    found = [[one for one in columns if one.content in contents] for contents in wanted]
    if not all(found):
        return np.zeros(0, int), np.zeros(0, int)
    given, surname, address = (min(some, key=lambda one: one.weakness).cells for some in found)
    home = pc.binary_join_element_wise(surname, address, "|")
    rows = np.flatnonzero(
        np.all([np.asarray(pc.not_equal(cells, "")) for cells in (given, surname, address)], axis=0)
    )
    rows = rows[pc.sort_indices(home.take(rows)).to_numpy()]
    first, second = rows[:-1], rows[1:]
    initial = pc.utf8_slice_codeunits(given, 0, 1)
    together = np.asarray(pc.equal(home.take(first), home.take(second)), bool)
    together &= np.asarray(pc.not_equal(initial.take(first), initial.take(second)), bool)
    return first[together], second[together]
