"""The labels that no longer count because the files have changed: how many, and which."""

from dataclasses import dataclass

from engine.plural import counted
from engine.review.events import IdPair, Label
from engine.review.following import Loss
from engine.review.ledger import Ledger, in_time_order


@dataclass(frozen=True)
class Strays:
    """Counts of the labelled pairs that the present files do not hold under the ids that they were given."""

    changed: int = 0  # their ids name other records now, which no one has labelled since
    gone: int = 0
    followed: int = 0  # found under other ids, and still used

    @property
    def unused(self) -> int:
        return self.changed + self.gone

    @property
    def warnings(self) -> tuple[str, ...]:
        said = (
            (
                self.changed,
                "set aside and not used: the records under those ids are not the ones that were read. "
                "Give them a second look on the Model screen, or with `pairdesk set-aside`.",
            ),
            (
                self.gone,
                "kept but not used: a labelled record has left the files, or has changed with its id.",
            ),
        )
        return tuple(f"{counted(count, 'label is', 'labels are')} {what}" for count, what in said if count)

    @property
    def notes(self) -> tuple[str, ...]:
        followed = f"{counted(self.followed, 'label')} followed the records that were read to their new ids."
        return (followed,) if self.followed else ()


def labels_set_aside(ledger: Ledger) -> list[tuple[Label, Loss]]:
    """The last word on each pair that is set aside, unless the records now under its ids have a label too."""
    if not ledger.set_aside:
        return []
    labels = [label for label in ledger.live(Label) if label.id in ledger.set_aside]
    superseded = {earlier for label in labels for earlier in label.supersedes}
    last: dict[IdPair, Label] = {}
    for label in sorted(in_time_order(labels), key=lambda label: label.ruling):
        if label.id not in superseded:
            last[ledger.key(label.id_a, label.id_b)] = label
    return [(label, ledger.set_aside[label.id]) for pair, label in last.items() if not ledger.labels(pair)]


def count_strays(ledger: Ledger) -> Strays:
    losses = [loss for _, loss in labels_set_aside(ledger)]
    moved = (ledger.events[id] for id in ledger.as_written if id not in ledger.undone)
    followed = {ledger.key(label.id_a, label.id_b) for label in moved if isinstance(label, Label)}
    return Strays(losses.count("changed"), losses.count("gone"), len(followed))
