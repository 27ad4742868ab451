"""m from the matches' counts: smoothed by the prior, made monotone, and kept within bounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.compare.comparisons import DISAGREE, FieldLevels
from engine.kernels import kernel
from engine.kernels.layouts import Float64s, Int64s, Out
from engine.model.anchored.aspects import Aspect
from engine.model.anchored.levels import AGREES, Levels
from engine.spec.model import Bound, ClassName

_NEARLY = 1e-9  # a bound of 0 or 1 is kept this far from it, so that weights stay finite


class MatchPrior(NamedTuple):
    """Shares of the matches that have a field in both records; for one field, or (L,) for each level's."""

    partial: Floats  # typically agree in part
    disagree: Floats  # typically disagree outright
    most_disagree: Floats  # a class that disagrees more often is not one of matches


# Names are misspelt, but seldom replaced, except a surname at marriage. People move and change their phone.
_PRIORS = {
    Aspect.NAME: (0.2, 0.02, 0.25),
    Aspect.OWN: (0.2, 0.02, 0.35),
    Aspect.SURNAME: (0.15, 0.04, 0.4),
    Aspect.BIRTH: (0.1, 0.02, 0.35),
    Aspect.THING: (0.6, 0.02, 0.25),
    Aspect.SEX: (0.0, 0.01, 0.15),
    Aspect.SUFFIX: (0.0, 0.01, 0.05),
    Aspect.IDENTIFIER: (0.1, 0.05, 1.0),
}
_VAGUE = 0.2, 0.1, 1.0


def match_prior(levels: Levels, aspects: Sequence[Aspect]) -> MatchPrior:
    partial, disagree, most = np.array([_PRIORS.get(one, _VAGUE) for one in aspects])[levels.field].T
    # Where a field cannot agree in part, its slips look like disagreement.
    return MatchPrior(partial, disagree, np.minimum(most + 2 * partial * ~levels.is_graded, 1))


def typical_m(levels: Levels, prior: MatchPrior, u: Floats) -> Floats:
    """(L,)"""
    is_partial = ((levels.level > DISAGREE) & ~levels.exact) * levels.grade**2  # small slips are commoner
    filled = (
        (1 - prior.partial - prior.disagree) * levels.exact
        + np.maximum(prior.partial, _NEARLY) * is_partial / np.maximum(levels.field_total(is_partial), 1)
        + prior.disagree * (levels.level == DISAGREE)
    )
    return levels.with_blanks(filled, u)


def plausible(levels: Levels, prior: MatchPrior, m: Floats) -> Floats:
    """With no more outright disagreement than a class of matches can have."""
    return _with_share(levels, m, levels.disagrees, levels.filled, 0.0, prior.most_disagree)


def monotone(fields: Sequence[FieldLevels], levels: Levels, m: Floats, u: Floats) -> Floats:
    """The likeliest m whose weights do not fall as a graded field agrees more closely."""
    m = m.copy()
    for field, first in zip(fields, levels.starts, strict=True):
        if field.ordered:
            _pool_violators(m, u, first + np.array(field.ordered))
    return m


@kernel
def _pool_violators(m: Out[Float64s], u: Float64s, ordered: Int64s) -> None:
    """Isotonic regression of m / u, weighted by u. scipy's would make every command import its optimisers."""
    pool_m, pool_u, ends, pools = m[ordered], u[ordered], np.arange(1, len(ordered) + 1), 0
    for at in range(len(ordered)):
        pool_m[pools], pool_u[pools], ends[pools] = pool_m[at], pool_u[at], at + 1
        while pools and pool_m[pools - 1] * pool_u[pools] > pool_m[pools] * pool_u[pools - 1]:
            pools -= 1
            pool_m[pools] += pool_m[pools + 1]
            pool_u[pools] += pool_u[pools + 1]
            ends[pools] = at + 1
        pools += 1
    pool = 0
    for at in range(len(ordered)):
        pool += at == ends[pool]
        m[ordered[at]] = u[ordered[at]] * pool_m[pool] / pool_u[pool]


def within_bounds(
    fields: Sequence[FieldLevels], levels: Levels, values: Floats, bounds: Sequence[Bound], within: ClassName
) -> Floats:
    """With the analyst's limits on each field's probability of agreeing in one class."""
    for bound in bounds:
        if bound.within == within:
            own = levels.field == [field.name for field in fields].index(bound.field)
            values = _with_share(
                levels, values, own & (levels.grade == AGREES), own, bound.at_least, bound.at_most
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
