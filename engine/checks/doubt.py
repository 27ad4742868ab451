"""The check for files that cannot show which of their like pairs are matches, however many there are."""

from collections.abc import Iterator

from engine.checks.check import Alarm, Check, Exhibits
from engine.spec.kinds import KINDS, NAME_KINDS

_ENOUGH_LABELS = 50
_MOST_IN_DOUBT = 0.15  # of the expected matches; beyond that, the scenarios' fits fail as often as not
_FEWEST_IN_DOUBT = 30  # review settles fewer sooner than questions would


class Doubt(Check):
    name = "doubt"
    title = "Links that the files cannot vouch for"

    def applies(self, exhibits: Exhibits) -> bool:
        return True

    def run(self, exhibits: Exhibits) -> Alarm | None:
        if len(exhibits.ranking.labels) >= _ENOUGH_LABELS or not (cause := next(_causes(exhibits), "")):
            return None
        message = (
            f"{cause}, so the error rates are assumed more than measured. "
            f"Answer {_ENOUGH_LABELS} of the pairs that Pairdesk asks about, and refit."
        )
        return self.alarm(
            message, exhibits.comparisons.a[exhibits.links], exhibits.comparisons.b[exhibits.links]
        )


def _causes(exhibits: Exhibits) -> Iterator[str]:
    if len(exhibits.links) and exhibits.known_false is None:  # known nonmatches would show the look-alikes
        kinds = {field.kind for field in exhibits.comparisons.fields}
        topics = {KINDS[kind].topic for kind in kinds}
        if "thing" in topics and kinds.isdisjoint(NAME_KINDS):
            if topics.isdisjoint({"address", "contact", "identifier"}):
                yield "With no address, contact or identifier, like names may be one thing or two of a range"
        elif topics & {"name", "time", "sex"} and kinds.isdisjoint({"given-name", "full-name", "identifier"}):
            yield "With no given name or identifier, like records may be one person, or twins or neighbours"
        elif "name-suffix" in kinds and topics.isdisjoint({"time", "identifier"}):
            yield "With no birth date or age, a father and son whose Jr is not written look like one person"
    ranking = exhibits.ranking
    is_unsure = ranking.is_open & (ranking.scores.weight <= exhibits.cutoffs.upper)
    unsure = ranking.probability.sum(where=is_unsure)
    if unsure > max(_MOST_IN_DOUBT * ranking.expected_matches, _FEWEST_IN_DOUBT):
        yield (
            f"{unsure / ranking.expected_matches:.0%} of the expected matches are among pairs that the "
            "fields cannot decide"
        )
