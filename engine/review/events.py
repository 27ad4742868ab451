"""Everything that reviewers do, as events that are written once and never changed.

These structs are a file format: a field may be added with a default, and none may be renamed or removed.
"""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, TypedDict

import msgspec

from engine.errors import PairdeskError

MAX_NAME_LENGTH = 60

IdPair = tuple[str, str]
Verdict = Literal["match", "nonmatch", "unsure", "refer"]


class _AboutRecords(msgspec.Struct, frozen=True, omit_defaults=True, gc=False, kw_only=True):
    records: str = ""  # the `records_key` of the saved tables whose ids it uses; empty in format 1


class BaseEvent(_AboutRecords, frozen=True, tag_field="type"):
    id: str
    reviewer: str
    time: str  # UTC, for people to read: merging never looks at it


class Label(BaseEvent, frozen=True, tag="label"):
    id_a: str
    id_b: str
    verdict: Verdict
    supersedes: tuple[str, ...] = ()  # the labels that this one corrects
    ruling: bool = False  # an analyst's last word, which outranks other verdicts
    via: str = "review"  # otherwise import, rival, search, unlinked, household, cluster or adjudication
    batch: str = ""  # the id of the batch that it answers
    fit: str = ""  # the fit in force when it was given
    seconds: float = 0.0  # how long the pair was on the screen
    action: str = ""  # shared by labels that one key press made
    concern: str = ""  # why it waits for a ruling, and binds nothing until then
    duplicate: bool = False  # a match whose record repeats the one that its partner is linked to


class Note(BaseEvent, frozen=True, tag="note"):
    id_a: str
    id_b: str
    text: str


class Reveal(BaseEvent, frozen=True, tag="reveal"):
    """Someone looked at a pair's masked values."""

    id_a: str
    id_b: str
    fields: tuple[str, ...]


class Undo(BaseEvent, frozen=True, tag="undo"):
    """Voids events, so that whatever they superseded stands again. A reveal cannot be undone."""

    undoes: tuple[str, ...]
    withdraws: str = ""  # the clerk whose work a supervisor takes out; only such an undo can be undone


class Batch(BaseEvent, frozen=True, tag="batch"):
    number: int
    pairs: tuple[IdPair, ...]
    known: tuple[IdPair, ...] = ()  # those of `pairs` that already have a ruling, and test the clerk
    repeats: str = ""  # the id of the batch of which this is a second reading
    sample: str = ""  # the id of the band sample that it holds, which puts it before other batches
    checks: str = ""  # the clerk whose verdicts it gives a second reading


class Assignment(BaseEvent, frozen=True, tag="assignment"):
    batch: str
    clerk: str  # empty: the batch is free again
    supersedes: tuple[str, ...] = ()

    @property
    def is_claim(self) -> bool:
        return self.clerk == self.reviewer


class BandSample(BaseEvent, frozen=True, tag="band-sample"):
    """A random sample of the unlabelled pairs in a band of weights, and the test that it will be put to."""

    fit: str
    low: float
    high: float
    claim: Literal["match", "nonmatch"]  # what the band's pairs are taken for if it is accepted
    band_size: int
    tolerance: float  # the share of wrong pairs at which the band should be rejected
    risk: float  # the chance of accepting it all the same
    allowed_errors: int
    pairs: tuple[IdPair, ...]


class BandDecision(BaseEvent, frozen=True, tag="band-decision"):
    sample: str
    accepted: bool
    errors: int
    spared: tuple[IdPair, ...] = ()  # pairs in batches that the moved cutoff decides, and no one need read


Event = Label | Note | Reveal | Undo | Batch | Assignment | BandSample | BandDecision


class Signature(TypedDict):
    id: str
    reviewer: str
    time: str


def signed(reviewer: str) -> Signature:
    """The fields that every new event starts with."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return {"id": secrets.token_hex(10), "reviewer": reviewer, "time": now.replace("+00:00", "Z")}


def records_key(name_a: str, name_b: str | None) -> str:
    """One name for a version of a project's files, from the names of its saved tables."""
    return name_a if name_b is None else f"{name_a} {name_b}"


def given_on(records: str, events: Iterable[Event]) -> list[Event]:
    """New events, tied to the version of the files that their author had."""
    return [event if event.records else msgspec.structs.replace(event, records=records) for event in events]


def as_one_action(labels: list[Label]) -> list[Label]:
    """The labels, tied together so that one undo takes them all back."""
    if len(labels) < 2:
        return labels
    return [msgspec.structs.replace(label, action=labels[0].id, time=labels[0].time) for label in labels]


def reviewer_name(typed: str) -> str:
    name = " ".join(typed.split())
    if not name:
        raise PairdeskError("Give a name, so that each label says who gave it.")
    if len(name) > MAX_NAME_LENGTH:
        raise PairdeskError(f"A name can have up to {MAX_NAME_LENGTH} characters; this has {len(name)}.")
    if not name.replace("\u200c", "").replace("\u200d", "").isprintable():  # some scripts need joiners
        raise PairdeskError("A name can hold only printable characters.")
    return name


def same_person(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()
