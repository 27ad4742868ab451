"""The residual check of the anchored model."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, sum_by
from engine.compare.combinations import combined_fields
from engine.compare.comparisons import Comparisons
from engine.model.anchored.scoring import AnchoredModel
from engine.model.fit import Fit
from engine.model.residuals import Residual, field_pairs, residual
from engine.model.saving import decode_parameters


def anchored_residuals(comparisons: Comparisons, fit: Fit, matches: Floats) -> Iterator[Residual]:
    """Its nonmatches are those of the whole product. Blocking hides most, so only an excess can be seen."""
    if not fit.can_score:
        return
    fitted = decode_parameters(fit.parameters, AnchoredModel)
    housemates = fitted.parameters.sizes / fitted.background.people_a_record**2
    by_level = np.vstack([fitted.parameters.related, fitted.parameters.u])
    places = combined_fields(comparisons.fields)
    dependence = fitted.commonness.dependence * fit.model.frequencies
    allowed_for = {frozenset(two) for two, strength in zip(places, dependence, strict=False) if strength}
    ends = np.cumsum([len(levels.levels) for levels in comparisons.fields])
    agrees = (
        np.concatenate([levels.grades for levels in comparisons.fields]) == comparisons.fields[0].grades[-1]
    )
    agreed = agrees[comparisons.patterns + np.append(0, ends[:-1])]
    nonmatches = np.maximum(comparisons.counts - matches, 0)

    def table(pair: tuple[int, int], counts: Floats) -> Floats:
        return sum_by(2 * agreed[:, pair[0]] + agreed[:, pair[1]], counts, 4).reshape(2, 2)

    # Each class of nonmatches, then the unrelated pairs: its size, and its agreement on each field.
    sizes = np.array([*housemates, max(comparisons.all_pairs - matches.sum() - sum(housemates), 0)])
    agreement = np.add.reduceat(by_level * agrees, [0, *ends[:-1]], axis=1)
    states = np.stack([1 - agreement, agreement], axis=-1)
    for pair, names in field_pairs(fit):
        observed = table(pair, matches)
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / max(observed.sum(), 1e-300)
        yield residual("matches", names, observed, expected)

        expected = np.einsum("c,ci,cj->ij", sizes, states[:, pair[0]], states[:, pair[1]])
        excess = table(pair, nonmatches)[1, 1] - expected[1, 1]
        if excess > 0 and frozenset(pair) not in allowed_for:
            observed = np.maximum(expected + excess * np.array([[1, -1], [-1, 1]]), 0)
            observed[1, 1] = expected[1, 1] + excess
            yield residual("nonmatches", names, observed, expected)
