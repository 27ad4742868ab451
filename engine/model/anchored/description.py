"""A fitted anchored model in words, for the methods report. It follows docs/model.md."""

from collections.abc import Iterator

from engine.compare.comparisons import Comparisons
from engine.model.anchored.relations import Relation, relations_for
from engine.model.anchored.scoring import AnchoredModel
from engine.model.fit import Fit
from engine.model.saving import decode_parameters


def anchored_method(fit: Fit, comparisons: Comparisons) -> Iterator[tuple[str, str]]:
    """The parts of the model that this fit used, each as a heading and a paragraph."""
    yield (
        "Nonmatches (u)",
        "The chance of each level among unrelated pairs comes from all possible pairs, not from the "
        "candidates: exact agreement from the counts of values, and other levels from random pairs.",
    )
    if not fit.can_score:
        yield "Release", "An earlier release made this fit. Refit to use, and to describe, today's model."
        return
    fitted = decode_parameters(fit.parameters, AnchoredModel)
    yield (
        "Matches (m)",
        "The chance of each level among matches is estimated from the candidates, with a prior worth ten "
        "typical matches for each kind of field. The prior also limits how often a match can disagree on a "
        "name, a birth date or a sex, and a blank never counts for a match. Where levels are ordered, "
        "closer agreement never weighs less.",
    )
    if fit.model.classes == 3:
        yield from _related_nonmatches(
            relations_for(
                comparisons.fields, fitted.background.aspects, comparisons.deduplicating, fitted.settings
            )
        )
        yield (
            "Moves and careless records",
            "Matches are a mixture of stayers and movers, each careful or careless. So a change of address "
            "is paid for once, and each further slip in a record costs less, for relatives too.",
        )
    if fitted.commonness.dependence.any():
        yield (
            "Combinations",
            "Where the values of two fields go together, agreement on both counts for no more than the "
            "rarity of the two together, among other people.",
        )
    if len(fitted.sizes.found) > 1:
        yield (
            "People",
            "Records were merged into people, the surest first, and a pair has the odds of the merge that "
            "joins it. How many records a person tends to have was learned from the file.",
        )
    if fitted.cohesion:
        yield (
            "Households",
            "Households were linked together with their members. A pair gains weight where the people who "
            "live with its two records match each other too, allowing for members who left or joined.",
        )
    yield (
        "Assumption",
        "Apart from what the terms below allow for, fields agree independently within a class. Where they "
        "do not, probabilities are too extreme and the expected error rates too low.",
    )


def _related_nonmatches(classes: tuple[Relation, ...]) -> Iterator[tuple[str, str]]:
    if not classes:
        return
    text = (
        "Nonmatches that look like matches have classes of their own, where the fields can tell them apart. "
        f"Here: {'; '.join(dict.fromkeys(one.name for one in classes))}. Each differs in a field of "
        "a person's own, and learns from the files what else it shares."
    )
    if any(one.look_alike for one in classes):
        text += (
            " Where nothing tells a twin or a namesake from a slip, their typical numbers decide, and the "
            "pair gets a middling probability."
        )
    yield "Related nonmatches", text
