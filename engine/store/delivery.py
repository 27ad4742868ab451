"""What a project remembers of each delivery."""

import msgspec


class Delivery(msgspec.Struct, frozen=True):
    file: str
    fingerprint: str  # of the file
    source: str
    records: str  # the name of the saved table of its new and corrected records
    new: int
    corrected: int
    unchanged: int
    compared: int  # pairs
    links_gained: int
    links_lost: int
    to_review: int  # pairs that it put in doubt
    revision_before: int  # whose records an undo goes back to
    fit: str  # the scores that it left
    added_at: str  # ISO 8601, UTC
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
