"""Questions about unlinked records: which of these nearest records, if any, is the same?

The answers are ordinary labels on the pairs of the record with each of its partners.
"""

import zlib
from collections.abc import Sequence

import msgspec
import numpy as np

from engine.arrays import Flags, Floats, Ints, sum_by
from engine.decide.unlinked_records import spread
from engine.review.events import IdPair
from engine.review.ledger import Ledger
from engine.review.sampling import allocate

UNLINKED = "unlinked record"  # the reason, in a sample's file


class RecordQuestion(msgspec.Struct, frozen=True):
    record: str
    partners: tuple[str, ...]  # ids in the other file, the likeliest first
    inclusion_probability: float


class RecordRound(msgspec.Struct, frozen=True):
    """Unlinked records drawn together, in random order."""

    side: int
    fit: str  # whose links it tests
    files: tuple[str, str]  # the saved records' names
    packed_strata: bytes
    questions: tuple[RecordQuestion, ...]

    @property
    def strata(self) -> Ints:
        """The stratum of every record of the sampled file."""
        return np.frombuffer(zlib.decompress(self.packed_strata), "<u2").astype(np.int64)

    def pairs(self, question: RecordQuestion) -> list[IdPair]:
        return [(one, question.record) if self.side else (question.record, one) for one in question.partners]

    def match_of(self, question: RecordQuestion, ledger: Ledger) -> str | None:
        """The record's labelled match, which a clerk may also have found by searching."""
        matches = ledger.matches_of(self.side, question.record)
        return min(matches)[1 - self.side] if matches else None

    def is_unsure(self, question: RecordQuestion, ledger: Ledger) -> bool:
        statuses = {ledger.status(pair) for pair in self.pairs(question)}
        return self.match_of(question, ledger) is None and bool(statuses - {None, "nonmatch"})

    def unread(self, question: RecordQuestion, ledger: Ledger) -> list[IdPair]:
        """The pairs that the question still waits for; none once it is answered, if only with "unsure"."""
        if self.match_of(question, ledger) is not None or self.is_unsure(question, ledger):
            return []
        return [pair for pair in self.pairs(question) if ledger.status(pair) is None]


def pack_strata(strata: Ints) -> bytes:
    return zlib.compress(strata.astype("<u2").tobytes())


def pick_records(
    strata: Ints, available: Flags, chance: Floats, size: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Up to `size` available rows by Neyman's allocation, shuffled, with their inclusion probabilities."""
    frame = np.flatnonzero(available)
    sizes = np.bincount(strata[frame])
    share = sum_by(strata[frame], chance[frame], len(sizes)) / np.maximum(sizes, 1)
    counts = allocate(sizes, sizes * spread(share), min(size, len(frame)))
    picked = [rng.choice(frame[strata[frame] == at], count, replace=False) for at, count in enumerate(counts)]
    rows = rng.permutation(np.concatenate(picked))[:size]
    return rows, counts[strata[rows]] / sizes[strata[rows]]


def waiting_questions(rounds: Sequence[RecordRound], ledger: Ledger) -> list[list[IdPair]]:
    """The unread pairs of each question that has no answer."""
    return [pairs for one in rounds for question in one.questions if (pairs := one.unread(question, ledger))]
