"""Cutting the queue into batches, and who holds which."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from engine.errors import PairdeskError
from engine.review.events import Assignment, Batch, IdPair, same_person, signed
from engine.review.ledger import Ledger


@dataclass(frozen=True)
class BatchPlan:
    size: int = 100
    double_share: float = 0.1  # of each batch's pairs, which a second clerk reads too
    known_share: float = 0.0  # pairs with known answers that are added, as a share of a batch's own


def known_answers(ledger: Ledger) -> list[IdPair]:
    """The pairs that an analyst has ruled a match or not."""
    ruled = (pair for pair in ledger.pairs() if any(label.ruling for label in ledger.history(pair)))
    return sorted(
        pair
        for pair in ruled
        if ledger.status(pair) in ("match", "nonmatch") and ledger.deciding(pair)[0].ruling
    )


def cut(ledger: Ledger, queue: Sequence[IdPair], plan: BatchPlan, analyst: str, seed: int) -> list[Batch]:
    """Batches of the queue's pairs that are neither labelled nor in a batch, each followed by its second reading."""
    if plan.size < 1 or not (0 <= plan.double_share <= 1 and 0 <= plan.known_share <= 1):
        raise PairdeskError("A batch needs at least one pair, and a share is between 0 and 1 (0.1 for 10%).")
    waiting = Roster(ledger).unbatched(queue)
    if not waiting:
        raise PairdeskError("Every pair in the queue is labelled or in a batch already.")
    answers = known_answers(ledger) if plan.known_share else []
    if plan.known_share and not answers:
        raise PairdeskError(
            "No pair has a known answer yet. Rule on some pairs, or import answers as known, or mix in none."
        )
    number = max((batch.number for batch in ledger.every(Batch)), default=0)
    rng = random.Random(f"{seed} {number}")
    rng.shuffle(answers)
    batches: list[Batch] = []
    answers_used = 0
    for start in range(0, len(waiting), plan.size):
        pairs = waiting[start : start + plan.size]
        end = start + len(pairs)
        # Rounding the running totals keeps the shares true when batches are small.
        twice = rng.sample(pairs, round(end * plan.double_share) - round(start * plan.double_share))
        tests = min(round(end * plan.known_share) - round(start * plan.known_share), len(answers))
        known = [answers[(answers_used + at) % len(answers)] for at in range(tests)]
        answers_used += tests
        for pair in known:
            pairs.insert(rng.randint(0, len(pairs)), pair)
        first = Batch(
            **signed(analyst), number=number + len(batches) + 1, pairs=tuple(pairs), known=tuple(known)
        )
        batches.append(first)
        if twice:
            batches.append(
                Batch(**signed(analyst), number=first.number + 1, pairs=tuple(twice), repeats=first.id)
            )
    return batches


class Roster:
    """The batches and their holders as the ledger had them when this was made; progress is always current."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.batches = sorted(ledger.live(Batch), key=lambda batch: (batch.number, batch.id))
        self.batched = {pair for batch in self.batches for pair in batch.pairs}
        self._twins: dict[str, Batch] = {}
        by_id = {batch.id: batch for batch in self.batches}
        for batch in self.batches:
            if batch.repeats in by_id:
                self._twins |= {batch.id: by_id[batch.repeats], batch.repeats: batch}
        self._assignments: dict[str, list[Assignment]] = defaultdict(list)
        for assignment in ledger.live(Assignment):
            self._assignments[assignment.batch].append(assignment)

    def unbatched(self, queue: Sequence[IdPair]) -> list[IdPair]:
        return [pair for pair in queue if pair not in self.batched and not self.ledger.labels(pair)]

    def numbered(self, number: int) -> Batch:
        for batch in self.batches:
            if batch.number == number:
                return batch
        raise PairdeskError(f"There is no batch {number}.")

    def holder(self, batch: Batch) -> str:
        """Of assignments made at the same moment, an analyst's beats a clerk's own claim; then ids decide."""
        made = self._assignments[batch.id]
        superseded = {earlier for one in made for earlier in one.supersedes}
        standing = [one for one in made if one.id not in superseded]
        return min(standing, key=lambda one: (one.clerk == one.reviewer, one.id)).clerk if standing else ""

    def held_by(self, clerk: str) -> list[Batch]:
        return [batch for batch in self.batches if same_person(self.holder(batch), clerk)]

    def is_waiting(self, batch: Batch, pair: IdPair) -> bool:
        labels = self.ledger.labels(pair)
        if not labels:
            return True
        if any(label.batch == batch.id for label in labels):
            return False
        if pair in batch.known:
            holder = self.holder(batch)
            return not any(same_person(label.reviewer, holder) for label in labels)
        twin = self._twins.get(batch.id)
        readers = {label.reviewer.casefold() for label in labels}
        if batch.repeats:
            return len(readers) < 2 and not any(label.ruling for label in labels)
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
        """The next batch that this clerk may take. One that was taken back from them is not offered again."""
        for batch in self.batches:
            if self.holder(batch) or any(
                same_person(one.clerk, clerk) for one in self._assignments[batch.id]
            ):
                continue
            unread = (pair for pair in batch.pairs if not self.ledger.verdict_of(clerk, pair))
            if any(self.is_waiting(batch, pair) for pair in unread) and not self.has_read_twin(batch, clerk):
                return batch
        return None

    def assignment(self, batch: Batch, clerk: str, by: str) -> Assignment:
        """With no `clerk`, it takes the batch back."""
        if clerk and self.has_read_twin(batch, clerk):
            raise PairdeskError(
                f"Batches {batch.number} and {self._twins[batch.id].number} share pairs that two different "
                f"clerks must read, and {clerk} has the other one."
            )
        earlier = tuple(one.id for one in self._assignments[batch.id])
        return Assignment(**signed(by), batch=batch.id, clerk=clerk, supersedes=earlier)
