"""What a project remembers of each delivery."""

import msgspec


class Delivery(msgspec.Struct, frozen=True):
    file: str
    fingerprint: str  # of the file
    source: str
    new: int
    corrected: int
    unchanged: int
    links_gained: int
    links_lost: int
    to_review: int  # pairs that it put in doubt
    revision_before: int  # which an undo goes back to
    added_at: str  # ISO 8601, UTC
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def __str__(self) -> str:
        return (
            f"Added {self.file} to {self.source}. New records: {self.new:,}. Corrected: {self.corrected:,}. "
            f"Unchanged: {self.unchanged:,}.\n"
            f"Links gained: {self.links_gained:,}. Lost: {self.links_lost:,}. New pairs to review: "
            f"{self.to_review:,}."
        )
