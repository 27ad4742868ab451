"""The rounds of pairs that were handed out, under the ids that their records have now."""

from weakref import WeakKeyDictionary

from msgspec.structs import replace

from engine.pipeline.project.versions import Follower, Tables, key_of
from engine.records.table import RecordTable
from engine.review.sampling import Round
from engine.store.lineage import answers_stamp
from engine.store.project import Project
from engine.store.samples import load_rounds

# Rounds are read at each move of a cutoff, which is too often to trace their records again.
_followed: WeakKeyDictionary[RecordTable, dict[tuple[object, Round], Round]] = WeakKeyDictionary()


def present_rounds(project: Project, tables: Tables, deduplicating: bool) -> tuple[Round, ...]:
    """Every round, without the pairs whose records are not to be recognised."""
    follower, known = Follower.to(project, tables, deduplicating), _followed.setdefault(tables[0], {})

    now = follower.present, answers_stamp(project)

    def followed(one: Round) -> Round:
        if (now, one) not in known:
            origins = {one.records} if one.records else set(map(key_of, follower.unnamed.possible))
            places = follower.places(origins, [(draw.id_a, draw.id_b) for draw in one.draws])
            draws = (
                replace(draw, id_a=place[0], id_b=place[1])
                for draw in one.draws
                if not isinstance(place := places[draw.id_a, draw.id_b], str)
            )
            known[now, one] = replace(one, draws=tuple(draws))
        return known[now, one]

    return tuple(one if one.records == follower.present else followed(one) for one in load_rounds(project))
