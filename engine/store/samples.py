"""The record of which pairs and records were handed out, why, and with what probability."""

from typing import TypeVar

import msgspec

from engine.review.record_questions import RecordRound
from engine.review.sampling import Round
from engine.store.files import content_name, write_atomically
from engine.store.format import migrate
from engine.store.project import Project, reading, writing

AnyRound = TypeVar("AnyRound", Round, RecordRound)
_PREFIXES = {Round: "", RecordRound: "records-"}


def load_rounds(project: Project) -> tuple[Round, ...]:
    return _load(project, Round)


def load_record_rounds(project: Project) -> tuple[RecordRound, ...]:
    return _load(project, RecordRound)


def _load(project: Project, kind: type[AnyRound]) -> tuple[AnyRound, ...]:
    rounds = []
    for path in sorted(project.folder.glob(f"samples/{_PREFIXES[kind]}[0-9]*.json")):
        with reading(path):
            rounds.append(msgspec.json.decode(path.read_bytes(), type=kind))
    return tuple(rounds)


def save_round(project: Project, number: int, drawn: Round | RecordRound) -> None:
    """Save one round of drawn pairs or records.

    The name holds the content's hash, so two people who draw at once keep both rounds.
    """
    content = msgspec.json.encode(drawn)
    name = f"{_PREFIXES[type(drawn)]}{number:06}-{content_name(content)}.json"
    with writing(project.folder):
        migrate(project.folder)
        write_atomically(project.folder / "samples" / name, content, for_good=True)
