"""The rounds of pairs that were handed out, under the ids that their records have now."""

from functools import partial

from msgspec.structs import replace

from engine.pipeline.project.versions import Follower, Tables, key_of
from engine.review.sampling import Round
from engine.store.project import Project
from engine.store.samples import load_rounds


def present_rounds(project: Project, tables: Tables, deduplicating: bool) -> tuple[Round, ...]:
    """Every round, without the pairs whose records are not to be recognised."""
    follower = Follower.to(project, tables, deduplicating)

    def followed(one: Round) -> Round:
        origins = {one.records} if one.records else set(map(key_of, follower.unnamed.possible))
        places = follower.places(origins, [(draw.id_a, draw.id_b) for draw in one.draws])
        draws = (
            replace(draw, id_a=place[0], id_b=place[1])
            for draw in one.draws
            if not isinstance(place := places[draw.id_a, draw.id_b], str)
        )
        return replace(one, draws=tuple(draws))

    # Rounds are read at each move of a cutoff, which is too often to trace their records again.
    return tuple(
        one
        if one.records == follower.present
        else tables[0].remembered(one, partial(followed, one), follower.present)
        for one in load_rounds(project)
    )
