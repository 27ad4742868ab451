"""Events about earlier versions of the files, restated for the records as they are now."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from engine.review.events import BandDecision, BandSample, Batch, Event, IdPair, Label, Note, Reveal

Loss = Literal["changed", "gone"]  # the ids name other records now, or name none
Place = IdPair | Loss  # where a pair of records is now
Follow = Callable[[Sequence[Event]], Mapping[str, Event | Loss]]  # by event id; those that stand are left out


def pairs_in(event: Event) -> tuple[IdPair, ...]:
    if isinstance(event, Label | Note | Reveal):
        return ((event.id_a, event.id_b),)
    if isinstance(event, Batch | BandSample):
        return event.pairs
    return event.spared if isinstance(event, BandDecision) else ()


def restated(event: Event, places: Mapping[IdPair, Place]) -> Event | Loss:
    """The event with the ids that its records have now. A list of pairs goes on without those it has lost."""

    def kept(pairs: tuple[IdPair, ...]) -> tuple[IdPair, ...]:
        return tuple(place for pair in pairs if not isinstance(place := places[pair], str))

    if isinstance(event, Label | Note | Reveal):
        place = places[event.id_a, event.id_b]
        return place if isinstance(place, str) else replace(event, id_a=place[0], id_b=place[1])
    if isinstance(event, Batch):
        return replace(event, pairs=kept(event.pairs), known=kept(event.known))
    if isinstance(event, BandSample):
        return replace(event, pairs=kept(event.pairs))
    return replace(event, spared=kept(event.spared)) if isinstance(event, BandDecision) else event
