"""What the Review screen shows at one moment."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from engine.review.cards import PairCard
from engine.review.events import IdPair, Label, Note, Verdict
from engine.review.households import Housemates as Housemates
from engine.review.layout import ReviewSettings, Side
from engine.review.listed import Listed as Listed

Occasion = Literal["review", "second look", "rival", "search"]

VERDICT_WORDS: dict[Verdict, str] = {
    "match": "Match",
    "nonmatch": "Not a match",
    "unsure": "Unsure",
    "refer": "Referred",
}


@dataclass(frozen=True)
class OwnVerdict:
    """One of the reviewer's own verdicts."""

    pair: IdPair
    verdict: Verdict
    time: str
    texts: tuple[str, str]
    remark: str = ""  # what will come of it, if it does not simply count


@dataclass(frozen=True)
class Standing:
    """Where the reviewer is in their work."""

    done: int  # today
    left: int  # of the batch, or else of the queue
    size: int  # of the same
    batch: int | None
    batches_wait: bool  # for other people, when this reviewer has nothing left
    seconds_per_pair: float | None


@dataclass(frozen=True)
class Safety:
    spooled: int  # labels that wait on this computer
    trouble: str  # why, as the end of a sentence about the folder
    damage: tuple[str, ...]


@dataclass(frozen=True)
class DeskView:
    card: PairCard | None  # None when the work is finished
    occasion: Occasion
    score: tuple[float, float] | None
    headings: tuple[str, ...]  # of the rivals' and the mates' values
    rivals: list[tuple[Listed, Verdict | None]]  # each with the reviewer's own verdict on it
    chosen_rival: int | None
    linked_to: list[str]  # for each rival, the ids that it is linked to already
    mates: tuple[list[Listed], list[Listed]]  # when deduplicating, the rest of each record's person
    one_cluster: bool
    concern: str  # why Match must be confirmed, and then waits for a ruling
    concern_about_both: str
    unlinked: tuple[Side, int] | None  # while unlinked records are sought: their side, and how many are left
    news: str  # of the reviewer's batch
    fields: tuple[str, ...]  # that can be searched
    source_pairs: tuple[tuple[str, str], ...]
    asks_about: Side | None  # the sampled unlinked record, if the question is which rival matches it, if any
    households: Housemates | None
    verdicts: list[Label]  # a clerk sees only their own, and the same goes for notes
    notes: list[Note]
    is_ruling: bool  # whether a verdict given now would be one
    last: OwnVerdict | None
    can_undo: bool
    remark: str  # on the pair that is shown
    standing: Standing
    awaiting_ruling: int  # counted only for an analyst who has nothing left
    safety: Safety
    settings: ReviewSettings
    files: tuple[str, str]
    deduplicating: bool
    answers_file: Path | None  # when working from a batch file
