"""Checks for links that a clerk would refuse."""

from abc import abstractmethod

import numpy as np
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.checks.check import TOLERATED, Alarm, Check, Exhibits, unrefuted
from engine.checks.look_alikes import BIRTH_KINDS, NAME_KINDS
from engine.model.one_to_one.contest import unopposed_weight
from engine.records.clean.standardise import standard_values
from engine.records.clean.text import to_numbers
from engine.spec.fields import Kind

_BLANK, _DIFFERS, _CLOSE, _SAME = 0, 1, 3, 4  # of `FieldLevels.grades`
_CHANGED = 0.02  # of the links: true matches change names too
_GENERATION = 15  # years
_TYPICAL_DECOYS = 0.9  # the links that are no stronger than this share of them are the suspects


class KnownNonmatches(Check):
    name = "known-nonmatches"
    title = "Links that look like known nonmatches"

    def applies(self, exhibits: Exhibits) -> bool:
        return exhibits.known_false is not None

    def run(self, exhibits: Exhibits) -> Alarm | None:
        found, ranking, comparisons = exhibits.known_false, exhibits.ranking, exhibits.comparisons
        assert found is not None
        if not len(found.decoys):
            return None
        weight = ranking.scores.weight
        strongest = np.quantile(unopposed_weight(ranking.scores)[found.decoys], _TYPICAL_DECOYS)
        suspects = np.sort(exhibits.links[weight[exhibits.links] <= strongest])
        labels = ranking.labels.where(ranking.labels.pair >= 0)
        verdicts = labels.is_match[
            (exhibits.cutoffs.upper < weight[labels.pair]) & (weight[labels.pair] <= strongest)
        ]
        false = min(found.at_least, len(suspects) * unrefuted((~verdicts).sum(), verdicts.sum()))
        admitted = ranking.tally(exhibits.cutoffs).expected_false
        if false - admitted <= max(1, TOLERATED * exhibits.link_count):
            return None
        agrees = comparisons.patterns[comparisons.pattern[found.decoys]] == [
            one.exact for one in comparisons.fields
        ]
        shared = ", ".join(
            one.name
            for one, share in zip(comparisons.fields, agrees.mean(axis=0), strict=True)
            if share > 0.5
        )
        message = (
            f"About {found.count:,.0f} of the {exhibits.link_count:,} surest links may be false, where the "
            f"model expects {admitted:,.0f}: linked records have other candidates that score as high"
            f"{shared and ', most agreeing on ' + shared}. If a file holds people twice, find its duplicates "
            "first. If not, answer some of the pairs that Pairdesk asks about, and refit."
        )
        return self.alarm(message, comparisons.a[suspects], comparisons.b[suspects])


class SuspectLinks(Check):
    """Fails where too many links are of one doubtful sort."""

    fault: str  # completes "12 of the 300 surest links ..."
    advice: str

    @abstractmethod
    def suspect(self, exhibits: Exhibits, pairs: Ints) -> Flags: ...

    def applies(self, exhibits: Exhibits) -> bool:
        return bool(_places(exhibits, *NAME_KINDS))

    def run(self, exhibits: Exhibits) -> Alarm | None:
        ranking, comparisons = exhibits.ranking, exhibits.comparisons
        pairs = np.sort(exhibits.links[self.suspect(exhibits, exhibits.links)])
        labels = ranking.labels.where(ranking.labels.pair >= 0)
        labels = labels.where(ranking.scores.weight[labels.pair] > exhibits.cutoffs.upper)
        verdicts = labels.is_match[self.suspect(exhibits, labels.pair)]
        unadmitted = ranking.probability[pairs].sum() * unrefuted((~verdicts).sum(), verdicts.sum())
        if unadmitted <= max(1, (TOLERATED + _CHANGED) * exhibits.link_count):
            return None
        message = f"{len(pairs):,} of the {exhibits.link_count:,} surest links {self.fault} {self.advice}"
        return self.alarm(message, comparisons.a[pairs], comparisons.b[pairs])


class NoNameAgrees(SuspectLinks):
    name = "names"
    title = "Links with no name alike"
    fault = "agree on no name, even in part. They may be strangers who share an estimated date or an address."
    advice = "Look at them. If they are wrong, mark the value they share as missing, or label some and refit."

    def suspect(self, exhibits: Exhibits, pairs: Ints) -> Flags:
        is_vouched = _best_grade(exhibits, pairs, _places(exhibits, "identifier")) == _SAME  # as an alias is
        return ~is_vouched & (_best_grade(exhibits, pairs, _places(exhibits, *NAME_KINDS)) == _DIFFERS)


class LikeRelatives(SuspectLinks):
    name = "relatives"
    title = "Links between relatives"
    fault = "look like relatives: their given names differ, or they were born a generation apart."
    advice = "Look at them. If they are twins, spouses, or parent and child, label some and refit."

    def suspect(self, exhibits: Exhibits, pairs: Ints) -> Flags:
        def grade(places: list[int]) -> Ints:
            return _best_grade(exhibits, pairs, places)

        fields = exhibits.comparisons.fields
        home = grade(
            [at for at, one in enumerate(fields) if one.role == "household" and one.kind != "surname"]
        )
        births = _places(exhibits, *BIRTH_KINDS)[:1]
        akin = (home >= _CLOSE) | ((home == _BLANK) & (grade(births) != _BLANK))
        akin &= grade(_places(exhibits, *NAME_KINDS)) > _DIFFERS
        akin &= grade(_places(exhibits, "identifier")) != _SAME
        differs = grade(_places(exhibits, "given-name")[:1]) == _DIFFERS
        far = np.flatnonzero(akin & (grade(births) == _DIFFERS))
        if len(far) and exhibits.fields[births[0]].traits.form != "code":  # hashes have no distance
            differs[far] |= _years_apart(exhibits, births[0], pairs[far]) >= _GENERATION
        return akin & differs


def _places(exhibits: Exhibits, *kinds: Kind) -> list[int]:
    """The places of the fields of these kinds, in the order of the kinds."""
    fields = exhibits.comparisons.fields
    return [at for kind in kinds for at, field in enumerate(fields) if field.kind == kind]


def _best_grade(exhibits: Exhibits, pairs: Ints, places: list[int]) -> Ints:
    comparisons = exhibits.comparisons
    best = np.full(len(comparisons.patterns), _BLANK, np.uint8)
    for at in places:
        grades = np.array(comparisons.fields[at].grades, np.uint8)
        np.maximum(best, grades[comparisons.patterns[:, at]], out=best)
    return best[comparisons.pattern[pairs]]


def _years_apart(exhibits: Exhibits, place: int, pairs: Ints) -> Floats:
    field, comparisons, years = exhibits.fields[place], exhibits.comparisons, []
    recipes, rows = (field.a, field.b or field.a), (comparisons.a[pairs], comparisons.b[pairs])
    for table, recipe, some in zip(exhibits.files, recipes, rows, strict=True):
        values, index = standard_values(table, recipe, field.kind, some)
        years.append(to_numbers(pc.replace_substring_regex(values, "^0000.*|-.*", ""))[index])
    return np.abs(years[0] - years[1])
