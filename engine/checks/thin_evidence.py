"""Checks for fields that cannot tell a match from a look-alike, however many records there are."""

from abc import abstractmethod

import numpy as np

from engine.checks.check import Alarm, Check, Exhibits
from engine.model.anchored.priors import Aspect, aspects_of, known_by_name

_NEARLY_ALL = 0.8  # of the smaller file; with so many linked, rivals show what a near miss looks like
_ENOUGH_LABELS = 100
_MOST_IN_DOUBT = 0.15  # of the expected matches; beyond that, the scenarios' fits fail as often as not
_FEWEST_IN_DOUBT = 15  # a clerk settles fewer in a minute


class ThinEvidence(Check):
    """Fails until there are enough labels to show what the files cannot."""

    fault: str  # what the records lack, and what the files therefore cannot show

    @abstractmethod
    def is_thin(self, exhibits: Exhibits, aspects: list[Aspect]) -> bool: ...

    def applies(self, exhibits: Exhibits) -> bool:
        return True  # records of other kinds pass it

    def run(self, exhibits: Exhibits) -> Alarm | None:
        comparisons = exhibits.comparisons
        if len(exhibits.ranking.labels) >= _ENOUGH_LABELS:
            return None
        if not self.is_thin(exhibits, aspects_of(comparisons.fields)):
            return None
        message = (
            f"{self.fault}, so the error rates are assumed more than measured. "
            f"Label at least {_ENOUGH_LABELS} pairs and refit."
        )
        return self.alarm(message, comparisons.a[exhibits.links], comparisons.b[exhibits.links])


class NamesAlone(ThinEvidence):
    name = "names-alone"
    title = "Links on a name alone"
    fault = (
        "These records have a name or title, but no address or contact. The files cannot show whether "
        "similar names are one thing, or two of a chain or range"
    )

    def is_thin(self, exhibits: Exhibits, aspects: list[Aspect]) -> bool:
        if not known_by_name(aspects):
            return False
        pairs = exhibits.comparisons
        linked = min(len(np.unique(rows[exhibits.links])) for rows in (pairs.a, pairs.b))
        return pairs.deduplicating or linked < _NEARLY_ALL * min(pairs.size_a, pairs.size_b)


class MuchInDoubt(ThinEvidence):
    name = "doubt"
    title = "Links among much doubt"
    fault = (
        "A large share of the expected matches are pairs that the model is unsure of. The fields cannot "
        "show how many more there are, such as people who moved"
    )

    def is_thin(self, exhibits: Exhibits, aspects: list[Aspect]) -> bool:
        if any(check.is_thin(exhibits, aspects) for check in (NamesAlone(), NoOwnName(), NoBirth())):
            return False  # they name the cause
        ranking = exhibits.ranking
        weight, expected = ranking.scores.weight, ranking.expected_matches
        unsure = ranking.probability.sum(where=ranking.is_open & (weight <= exhibits.cutoffs.upper))
        return bool(unsure > max(_MOST_IN_DOUBT * expected, _FEWEST_IN_DOUBT))


class NoOwnName(ThinEvidence):
    name = "no-given-name"
    title = "Links with no given name"
    fault = (
        "No field holds a given name or a personal identifier. The files cannot show whether two like "
        "records are one person, or twins, spouses or neighbours of one age"
    )

    def is_thin(self, exhibits: Exhibits, aspects: list[Aspect]) -> bool:
        of_people = {Aspect.SURNAME, Aspect.BIRTH, Aspect.SEX}.intersection(aspects)
        own = {Aspect.OWN_NAME, Aspect.THING_NAME, Aspect.IDENTIFIER}.intersection(aspects)
        # A full birth date leaves only twins, and as rivals for one record they go to review.
        dated = any(field.kind == "date" for field in exhibits.comparisons.fields)
        return bool(of_people and not own and not (_has_rivals(exhibits) and dated) and len(exhibits.links))


class NoBirth(ThinEvidence):
    name = "no-birth-date"
    title = "Links with no birth date"
    fault = (
        "No field holds a birth date or an age, yet suffixes such as Jr show that relatives here share "
        "names. Where no suffix is written, a father and his son can look like one person"
    )

    def is_thin(self, exhibits: Exhibits, aspects: list[Aspect]) -> bool:
        undated_namesakes = Aspect.SUFFIX in aspects and Aspect.BIRTH not in aspects
        return bool(undated_namesakes and not _has_rivals(exhibits) and len(exhibits.links))


def _has_rivals(exhibits: Exhibits) -> bool:
    return exhibits.ranking.cardinality == "one-to-one" and not exhibits.comparisons.deduplicating
