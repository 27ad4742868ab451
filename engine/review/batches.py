"""Cutting the queue into batches."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from engine.errors import PairdeskError
from engine.review.events import BandSample, Batch, IdPair, signed
from engine.review.ledger import Ledger
from engine.review.roster import Roster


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
    """Batches of the pairs that are neither labelled nor in a batch, each followed by its second reading."""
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
    number = _last_number(ledger)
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


def sample_batches(ledger: Ledger, sample: BandSample) -> list[Batch]:
    """Batches of a band's sample.

    A team that works in batches would not otherwise reach a band's sample until all else was read.
    """
    if not ledger.live(Batch):
        return []
    pairs, size = [ledger.key(*pair) for pair in sample.pairs], BatchPlan().size
    return [
        Batch(**signed(sample.reviewer), number=number, pairs=tuple(pairs[at : at + size]), sample=sample.id)
        for number, at in enumerate(range(0, len(pairs), size), _last_number(ledger) + 1)
    ]


def checking_batches(ledger: Ledger, pairs: Sequence[IdPair], clerk: str, analyst: str) -> list[Batch]:
    """Batches in which someone else reads again what a clerk has answered."""
    size = BatchPlan().size
    return [
        Batch(**signed(analyst), number=number, pairs=tuple(pairs[at : at + size]), checks=clerk)
        for number, at in enumerate(range(0, len(pairs), size), _last_number(ledger) + 1)
    ]


def _last_number(ledger: Ledger) -> int:
    return max((batch.number for batch in ledger.every(Batch)), default=0)
