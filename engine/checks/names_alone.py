"""The check for things that only their names tell apart."""

import numpy as np

from engine.checks.check import Alarm, Check, Exhibits
from engine.model.anchored.priors import aspects_of, known_by_name

_NEARLY_ALL = 0.8  # of the smaller file; with so many linked, rivals show what a near miss looks like
_ENOUGH_LABELS = 100


class NamesAlone(Check):
    name = "names-alone"
    title = "Links on a name alone"

    def applies(self, exhibits: Exhibits) -> bool:
        return True  # records of people pass it

    def run(self, exhibits: Exhibits) -> Alarm | None:
        comparisons = exhibits.comparisons
        if not known_by_name(aspects_of(comparisons.fields)):
            return None
        a, b = comparisons.a[exhibits.links], comparisons.b[exhibits.links]
        linked = min(len(np.unique(a)), len(np.unique(b)))
        nearly_all = linked >= _NEARLY_ALL * min(comparisons.size_a, comparisons.size_b)
        if (nearly_all and not comparisons.deduplicating) or len(exhibits.ranking.labels) >= _ENOUGH_LABELS:
            return None
        message = (
            "These records have a name or title, but no address or contact. The files cannot show whether "
            "similar names are one thing, or two of a chain or range, so the error rates are assumed more "
            f"than measured. Label at least {_ENOUGH_LABELS} pairs and refit."
        )
        return self.alarm(message, a, b)
