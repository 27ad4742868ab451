"""m from the matches' counts: smoothed by the prior, made monotone, and kept within bounds."""

from collections.abc import Sequence
from dataclasses import astuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import DISAGREE, FieldLevels
from engine.model.anchored import priors
from engine.model.anchored.levels import Levels
from engine.model.anchored.priors import Aspect
from engine.spec.model import Bound, ClassName

_AGREES = 4  # Winkler's grade
_NEARLY = 1e-9  # a bound of 0 or 1 is kept this far from it, so that weights stay finite


_PRIORS = np.array([astuple(priors.MATCH_PRIORS.get(aspect, priors.VAGUE_MATCH_PRIOR)) for aspect in Aspect])


def _priors(levels: Levels) -> Floats:
    """(3, L) the parts of each level's `MatchPrior`."""
    return _PRIORS[levels.aspect - min(Aspect)].T


def typical_m(levels: Levels) -> Floats:
    """(L,) by each field's aspect, with blanks as common as among all pairs."""
    partial, disagree = _priors(levels)[:2]
    # Small slips are commoner than large ones.
    is_partial = ((levels.level > DISAGREE) & ~levels.exact) * levels.grade**2
    filled = (
        (1 - partial - disagree) * levels.exact
        + np.maximum(partial, _NEARLY) * is_partial / np.maximum(levels.field_total(is_partial), 1)
        + disagree * (levels.level == DISAGREE)
    )
    blank = levels.product_u * ~levels.filled
    return blank + levels.normalised(filled) * (1 - levels.field_total(blank))


def plausible(levels: Levels, m: Floats) -> Floats:
    """With no more outright disagreement than a class of matches can have."""
    most = _priors(levels)[2]
    return _with_share(levels, m, levels.disagrees, levels.filled, 0.0, most)


def with_fewer_wrong_names(levels: Levels, counts: Floats) -> Floats:
    """The matches' counts, with any unusual share whose own names differ drawn back towards the typical one.

    Relatives look just like those pairs, so the likelihood may be flat in that share, and EM would drift.
    """
    own = [one for one in priors.TELLING_HOUSEMATES_APART if levels.of(one).any()][:1]
    wrong = levels.of(*own) & (levels.level == DISAGREE)
    excess = np.maximum(counts - _priors(levels)[1] * levels.field_total(counts * levels.filled), 0)
    return counts - priors.PRIOR_PULL * excess * wrong


def without_blank_evidence(levels: Levels, m: Floats) -> Floats:
    """A blank never counts for a match. Fields go blank together, and the class would gather such pairs."""
    everything, blank_u = np.ones(len(m), bool), levels.field_total(levels.product_u * ~levels.filled)
    return _with_share(levels, m, ~levels.filled, everything, 0.0, blank_u)


def monotone(fields: Sequence[FieldLevels], levels: Levels, m: Floats) -> Floats:
    """The likeliest m whose weights do not fall as a graded field agrees more closely."""
    m = m.copy()
    from scipy.optimize import isotonic_regression  # slow to load, and only a fit needs it

    for field, first in zip(fields, np.flatnonzero(levels.level == 0), strict=True):
        if field.ordered:
            at = first + np.array(field.ordered)
            u = levels.product_u[at]
            m[at] = u * isotonic_regression(m[at] / u, weights=u).x
    return m


def within_bounds(
    fields: Sequence[FieldLevels], levels: Levels, values: Floats, bounds: Sequence[Bound], within: ClassName
) -> Floats:
    """With the analyst's limits on each field's probability of agreeing in one class."""
    for bound in bounds:
        if bound.within == within:
            own = levels.field == [field.name for field in fields].index(bound.field)
            values = _with_share(
                levels, values, own & (levels.grade == _AGREES), own, bound.at_least, bound.at_most
            )
    return values


def _with_share(
    levels: Levels, values: Floats, part: Flags, whole: Flags, low: float, high: Floats | float
) -> Floats:
    """Rescaled within each field, so that `part` holds from `low` to `high` of `whole`."""
    share = levels.field_total(values * part) / np.maximum(levels.field_total(values * whole), 1e-300)
    wanted = np.clip(share, min(low, 1 - _NEARLY), np.maximum(high, _NEARLY))
    changed = whole & (wanted != share)
    values = values.copy()
    values[changed] *= np.where(part, wanted, 1 - wanted)[changed] / np.where(part, share, 1 - share)[changed]
    return values
