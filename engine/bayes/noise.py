"""Homonymy and variation rates: how often nonmatches agree on a field, and matches do not."""

import msgspec
import numpy as np
from scipy.special import betaincinv

from engine.arrays import Floats, Ints
from engine.bayes.graph import level_counts, level_totals
from engine.compare.comparisons import BLANK, Comparisons
from engine.records.table import BLANK_CODE, EncodedRecords

_FEWEST_MATCHES = 10  # as a simple random sample would count them


class FieldNoise(msgspec.Struct, frozen=True, omit_defaults=True):
    """One field's homonymy and variation rates.

    Shares of the pairs that have the field in both records; None where there are no such pairs.
    """

    field: str
    homonymy: float | None  # of nonmatches, those that agree exactly
    variation: float | None  # of matches, those that do not
    matches: int | None = None  # the known or labelled matches that have the field in both records
    variation_interval: tuple[float, float] | None = None  # 95%, where the rates come from a sample


def noise_of_pairs(
    comparisons: Comparisons, pair: Ints, share: Floats, matches: float
) -> tuple[FieldNoise, ...]:
    """Each field's rates from retained pairs, weighted by `share` and scaled to `matches` matches."""
    totals = level_totals(comparisons)
    linked = level_counts(comparisons.patterns[comparisons.pattern[pair]], share, totals.shape[1])
    linked *= matches / max(share.sum(), 1e-9)
    totals[:, BLANK] = linked[:, BLANK] = 0
    return tuple(
        _rates(field.name, total.sum(), total[field.exact], links.sum(), links[field.exact])
        for field, total, links in zip(comparisons.fields, totals, linked, strict=True)
    )


def noise_of_labels(
    comparisons: Comparisons, pair: Ints, others: Floats, unrepresented: float, matches: float
) -> tuple[FieldNoise, ...]:
    """Each field's rates from labelled matches, with intervals; no rates where the labels are too few.

    Each pair stands for itself and for so many unlabelled `others`. The intervals allow anything of the
    `unrepresented` matches, for which no label stands.
    """
    levels, totals = comparisons.patterns[comparisons.pattern[pair]], level_totals(comparisons)
    totals[:, BLANK] = 0
    unknown = unrepresented / (unrepresented + len(pair) + others.sum())
    rates = []
    for field, level, total in zip(comparisons.fields, levels.T, totals, strict=True):
        present = level != BLANK
        differs, stands_for, count = level[present] != field.exact, others[present], int(present.sum())
        drawn = stands_for.sum()
        effective = drawn**2 / (stands_for @ stands_for) if drawn else 0.0  # Kish's sample size
        unsure = drawn / max(drawn + count, 1) * (1 - unknown) + unknown
        if not count or unknown > 0.25 or (effective < _FEWEST_MATCHES and unsure > 0.25):
            rates.append(FieldNoise(field.name, None, None, count))
            continue
        share = stands_for @ differs / drawn if drawn else 0.0
        size = effective * drawn / max(effective + drawn, 1e-9)  # the unlabelled vary by chance too
        low, high = betaincinv(size * share + 0.5, size * (1 - share) + 0.5, [0.025, 0.975])
        shares = np.array([share, low if share > 0 else 0, high if share < 1 else 1])
        variation = (differs.sum() + drawn * shares) / (count + drawn)
        variation[1:] = variation[1:] * (1 - unknown) + [0, unknown]
        links = matches * (1 + others) @ present / (1 + others).sum()
        found = _rates(field.name, total.sum(), total[field.exact], links, links * (1 - variation[0]))
        interval = float(variation[1]), float(variation[2])
        rates.append(msgspec.structs.replace(found, matches=count, variation_interval=interval))
    return tuple(rates)


def noise_of_truth(records: EncodedRecords, a: Ints, b: Ints) -> tuple[FieldNoise, ...]:
    """Each field's exact rates from the rows of every true pair, whether blocking found it or not."""
    rates = []
    for field in records.fields:
        in_a, in_b = (
            np.bincount(codes[codes != BLANK_CODE], minlength=len(field.values)).astype(float)
            for codes in (field.a, field.b)
        )
        present = (field.a[a] != BLANK_CODE) & (field.b[b] != BLANK_CODE)
        agreeing = present & (field.a[a] == field.b[b])
        pairs = in_a.sum() * in_b.sum()
        found = _rates(field.field.name, pairs, in_a @ in_b, present.sum(), agreeing.sum())
        rates.append(msgspec.structs.replace(found, matches=int(present.sum())))
    return tuple(rates)


def _rates(name: str, pairs: float, pairs_agreeing: float, links: float, links_agreeing: float) -> FieldNoise:
    homonyms = max(pairs_agreeing - links_agreeing, 0)
    return FieldNoise(
        name,
        round(float(homonyms / (pairs - links)), 9) if pairs > links else None,
        round(float(1 - links_agreeing / links), 6) if links >= 0.5 else None,
    )


def noise_sentence(rates: tuple[FieldNoise, ...], candidates: int) -> str:
    """What the rates mean for a record that is looked for among `candidates` records."""
    known = [
        (rate.field, rate.homonymy, rate.variation)
        for rate in rates
        if rate.homonymy is not None and rate.variation is not None
    ]
    if not known:
        return "There are no matches from which to measure noise."
    least_stable, _, variation = max(known, key=lambda rate: rate[2])
    least_telling, homonymy, _ = max(known, key=lambda rate: rate[1])
    # Strangers who agree wherever a typical match does: each field counts as often as matches agree on it.
    lookalikes = candidates * np.prod([max(u, 1e-12) ** (1 - varies) for _, u, varies in known])
    if lookalikes < 0.01:
        verdict = "a typical match has almost no lookalikes, so the rules should give much the same count"
    elif lookalikes < 0.3:
        verdict = (
            f"about 1 match in {1 / lookalikes:.0f} has a lookalike, so Sadinle's rule will link too few"
        )
    else:
        verdict = "a typical match has lookalikes, so count people from the posterior, not from the links"
    return (
        f"Matches differ most often on {least_stable} ({variation:.0%}), and nonmatches agree most often on "
        f"{least_telling} ({homonymy:.1%}). If the fields are independent, {verdict}."
    )
