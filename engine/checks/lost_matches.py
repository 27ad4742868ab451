"""Checks for matches that are neither linked nor left for review."""

import numpy as np

from engine.arrays import Flags, Ints, among
from engine.checks.check import TOLERATED, Alarm, Check, Exhibits, unrefuted
from engine.checks.look_alikes import LookAlikes
from engine.graphs import components
from engine.spec.linkage import single_sides

_DEPENDENCE = 3  # names go with ages and origins, so strangers agree more often than independence says
_CAUSES = (
    "{} were not kept as candidates: add a blocking pass on {fields}.",
    "{} lost to a rival pair: if a file repeats people, find its duplicates first or link many-to-many.",
    "{} scored too low: remove any field that does not describe the person, or label some and refit.",
)


class LostLookAlikes(Check):
    name = "look-alikes"
    title = "Obvious matches lost"

    def applies(self, exhibits: Exhibits) -> bool:
        return exhibits.look_alikes is not None

    def run(self, exhibits: Exhibits) -> Alarm | None:
        alike, labels = exhibits.look_alikes, exhibits.ranking.labels
        assert alike is not None
        pair = exhibits.comparisons.find(alike.a, alike.b)
        lost = _lost(exhibits, alike, pair)
        size = exhibits.comparisons.size_b
        keys, labelled = alike.a * size + alike.b, labels.a.astype(np.int64) * size + labels.b
        verdicts = labels.is_match[among(labelled, keys[lost])]
        lost &= ~among(keys, labelled) & ~exhibits.ranking.kept_apart(alike.a, alike.b)
        if ruled := exhibits.ranking.ruled:
            lost &= ~among(keys, ruled.links.a * size + ruled.links.b)
        count = alike.design_weight[lost].sum()
        beyond_chance = count * unrefuted(verdicts.sum(), (~verdicts).sum()) - _DEPENDENCE * alike.by_chance
        if beyond_chance <= max(1, TOLERATED * exhibits.link_count):
            return None
        cause = np.select([pair < 0, _has_rival(exhibits, alike, lost)], [0, 1], 2)
        counts = np.bincount(cause[lost], alike.design_weight[lost], len(_CAUSES))
        fields = ", ".join(alike.fields)
        about = "About " if alike.design_weight[lost].max() > 1 else ""
        sentences = [
            f"{about}{count:,.0f} pairs agree exactly on {fields} and are alike beyond chance, "
            "yet are neither linked nor for review.",
            *(
                text.format("They" if n == counts.sum() else f"{n:,.0f}", fields=fields)
                for text, n in zip(_CAUSES, counts, strict=True)
                if n
            ),
        ]
        return self.alarm(" ".join(sentences), alike.a[lost], alike.b[lost])


def _lost(exhibits: Exhibits, alike: LookAlikes, pair: Ints) -> Flags:
    """Marks those that the model, left to itself, neither links, joins by a chain nor sends to review."""
    ranking, comparisons = exhibits.ranking, exhibits.comparisons
    lost = pair < 0
    lost[~lost] = ranking.scores.weight[pair[~lost]] < np.float32(exhibits.cutoffs.lower)
    if comparisons.deduplicating and lost.any():
        group = components(comparisons.size_a, comparisons.a[exhibits.links], comparisons.b[exhibits.links])
        lost &= group[alike.a] != group[alike.b]
    return lost


def _has_rival(exhibits: Exhibits, alike: LookAlikes, lost: Flags) -> Flags:
    """Marks those with a record that may link only once, and that is linked or has other look-alikes."""
    comparisons, contested = exhibits.comparisons, np.zeros(len(lost), bool)
    for side in single_sides(exhibits.ranking.cardinality):
        rows, linked = ((alike.a, comparisons.a), (alike.b, comparisons.b))[side]
        contested |= (np.bincount(rows)[rows] > 1) | np.isin(rows, linked[exhibits.links])
    return contested
