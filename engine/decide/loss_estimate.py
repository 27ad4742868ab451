"""An estimate of the matches lost in blocking, as it is saved with a project."""

import msgspec


class BlockingLoss(msgspec.Struct, frozen=True):
    lost: float | None  # None where it cannot be estimated
    assumption: str
    warnings: tuple[str, ...] = ()
