"""Who holds which batch, and what is left of each."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from engine.errors import PairdeskError
from engine.review.events import Assignment, BandDecision, Batch, IdPair, Undo, same_person, signed
from engine.review.ledger import Ledger

_CHOICES_AFTER_A_CLASH = 30


class Roster:
    """The batches and their holders as the ledger had them when this was made; progress is always current."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.batches = sorted(ledger.live(Batch), key=lambda batch: (batch.number, batch.id))
        self.batched = {pair for batch in self.batches for pair in batch.pairs}
        self._spared = {pair for decision in ledger.live(BandDecision) for pair in decision.spared}
        self._by_urgency = sorted(self.batches, key=lambda batch: not batch.sample)
        self._twins: dict[str, Batch] = {}
        by_id = {batch.id: batch for batch in self.batches}
        for batch in self.batches:
            if batch.repeats in by_id:
                self._twins |= {batch.id: by_id[batch.repeats], batch.repeats: batch}
        self._assignments: dict[str, list[Assignment]] = defaultdict(list)
        self._holders: dict[str, str] = {}
        self.add(ledger.live(Assignment))

    def add(self, assignments: Iterable[Assignment]) -> None:
        """Take in assignments.

        Of assignments made at the same moment, an analyst's beats a clerk's own claim; then ids decide.
        """
        for assignment in assignments:
            made = self._assignments[assignment.batch]
            made.append(assignment)
            superseded = {earlier for one in made for earlier in one.supersedes}
            standing = (one for one in made if one.id not in superseded)
            winner = min(standing, key=lambda one: (one.is_claim, one.id))
            self._holders[assignment.batch] = winner.clerk

    def unbatched(self, queue: Sequence[IdPair]) -> list[IdPair]:
        return [pair for pair in queue if pair not in self.batched and not self.ledger.labels(pair)]

    def numbered(self, number: int) -> Batch:
        for batch in self.batches:
            if batch.number == number:
                return batch
        raise PairdeskError(f"There is no batch {number}.")

    def holder(self, batch: Batch) -> str:
        return self._holders.get(batch.id, "")

    def held_by(self, clerk: str) -> list[Batch]:
        """A clerk's batches, in the order in which they are to be read."""
        return [batch for batch in self._by_urgency if same_person(self.holder(batch), clerk)]

    def is_waiting(self, batch: Batch, pair: IdPair) -> bool:
        labels = self.ledger.labels(pair)
        if not labels:
            return bool(batch.sample) or pair not in self._spared
        holder = self.holder(batch)
        if any(label.batch == batch.id or same_person(label.reviewer, holder) for label in labels):
            return False
        if pair in batch.known:
            return True
        if batch.repeats or batch.checks:
            readers = {label.reviewer.casefold() for label in labels}
            return len(readers) < 2 and not any(label.ruling for label in labels)
        twin = self._twins.get(batch.id)
        return twin is not None and all(label.batch == twin.id for label in labels)

    def waiting(self, batch: Batch) -> list[IdPair]:
        return [pair for pair in batch.pairs if self.is_waiting(batch, pair)]

    def has_read_twin(self, batch: Batch, clerk: str) -> bool:
        """Whether this clerk holds or has worked on the other reading of the batch's pairs."""
        twin = self._twins.get(batch.id)
        if twin is None:
            return False
        twice = (batch if batch.repeats else twin).pairs
        readers = (
            label.reviewer for pair in twice for label in self.ledger.labels(pair) if label.batch == twin.id
        )
        return any(same_person(reader, clerk) for reader in (self.holder(twin), *readers))

    def free_for(self, clerk: str) -> Batch | None:
        """The next batch that this clerk may take."""
        free = (batch for batch in self._by_urgency if self._may_take(batch, clerk))
        if not self._was_beaten(clerk):
            return next(free, None)
        # Clerks who start together all claim the first batch, and must not then all claim the second.
        choices = list(islice(free, _CHOICES_AFTER_A_CLASH))
        return min(choices, key=lambda batch: zlib.crc32(f"{clerk} {batch.id}".encode()), default=None)

    def _may_take(self, batch: Batch, clerk: str) -> bool:
        """Whether the clerk may take the batch. One that was taken back from them is not offered again."""
        if self.holder(batch) or any(same_person(one.clerk, clerk) for one in self._assignments[batch.id]):
            return False
        unread = (pair for pair in batch.pairs if self.is_new_to(clerk, pair))
        return any(self.is_waiting(batch, pair) for pair in unread) and not self.has_read_twin(batch, clerk)

    def is_new_to(self, clerk: str, pair: IdPair) -> bool:
        return not (self.ledger.verdict_of(clerk, pair) or self.ledger.is_withdrawn_from(clerk, pair))

    def taken_from(self, clerk: str, since: str) -> list[Batch]:
        """The batches that someone else has taken from the clerk since that time, with pairs still unread."""
        given = {one.batch for one in self.ledger.every(Assignment) if same_person(one.clerk, clerk)}

        def is_news(event: Assignment | Undo) -> bool:
            return event.time >= since and not same_person(event.reviewer, clerk)

        lost = {one.batch for one in self.ledger.every(Assignment) if is_news(one) and one.supersedes}
        lost |= {id for undo in self.ledger.every(Undo) if is_news(undo) for id in undo.undoes}
        held = self.held_by(clerk)
        return [
            batch
            for batch in self.ledger.every(Batch)
            if batch.id in given and batch.id in lost and batch not in held
            if not all(self.ledger.verdict_of(clerk, pair) for pair in batch.pairs)
        ]

    def _was_beaten(self, clerk: str) -> bool:
        claims = [one for one in self.ledger.every(Assignment) if same_person(one.reviewer, clerk)]
        latest = max(claims, key=lambda claim: claim.time, default=None)
        return latest is not None and not same_person(self._holders.get(latest.batch, clerk), clerk)

    def assignment(self, batch: Batch, clerk: str, by: str) -> Assignment:
        """The event that gives a batch to `clerk` or, with none, takes it back."""
        if clerk and self.has_read_twin(batch, clerk):
            raise PairdeskError(
                f"Batches {batch.number} and {self._twins[batch.id].number} share pairs that two different "
                f"clerks must read, and {clerk} has the other one."
            )
        earlier = tuple(one.id for one in self._assignments[batch.id])
        return Assignment(**signed(by), batch=batch.id, clerk=clerk, supersedes=earlier)
