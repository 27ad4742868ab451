"""The record of which pairs were handed out, why, and with what probability."""

import msgspec

from engine.review.sampling import Round
from engine.store.files import content_name, write_atomically
from engine.store.project import Project, reading, writing


def load_rounds(project: Project) -> tuple[Round, ...]:
    rounds = []
    for path in sorted(project.folder.glob("samples/[0-9]*.json")):
        with reading(path):
            rounds.append(msgspec.json.decode(path.read_bytes(), type=Round))
    return tuple(rounds)


def save_round(project: Project, number: int, drawn: Round) -> None:
    """Save one round of drawn pairs.

    The name holds the content's hash, so two people who draw at once keep both rounds.
    """
    content = msgspec.json.encode(drawn)
    with writing(project.folder):
        write_atomically(project.folder / "samples" / f"{number:06}-{content_name(content)}.json", content)
