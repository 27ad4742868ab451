"""One revision of a project."""

import msgspec

from engine.decide.linkage import Cutoffs
from engine.decide.loss_estimate import BlockingLoss
from engine.spec.linkage import Spec
from engine.store.delivery import Delivery


class State(msgspec.Struct, frozen=True):
    """Which saved parts make up the project now."""

    revision: int  # 0 until committed
    spec: Spec
    records_a: str
    records_b: str | None  # None when deduplicating
    run: str
    fit: str
    cutoffs: Cutoffs
    cutoffs_chosen: bool = False  # by an analyst, so that a refit leaves them be
    file_warnings: tuple[str, ...] = ()
    saved_at: str = ""  # shown to people; never used to order anything
    look_alikes: str | None = None  # None where they were never sought
    blocking_loss: BlockingLoss | None = None  # None where it was never estimated
    format: int = 1  # of the release that committed it
    fitted_on: str | None = None  # None where the model was fitted to these very records
    deliveries: tuple[Delivery, ...] = ()  # oldest first
    deliveries_fitted: int = 0  # how many of them the model was fitted on
    proposed: tuple[str, ...] = ()  # "fields" and "passes", where the analyst left them to Pairdesk
    kept: tuple[str, ...] = ()  # sentences on what linking again carried over

    @property
    def unfitted_deliveries(self) -> tuple[Delivery, ...]:
        return self.deliveries[self.deliveries_fitted :]
