"""An error rate, which never stands without saying how it is known."""

from engine.pipeline.results.standing import KnownRate
from reviewer.widgets import formats
from reviewer.widgets.controls import Stat

_OWN = "the model's own estimate"
WAYS_OF_KNOWING = (
    "The model's own estimate is right only if the model is. Known nonmatches are the other candidates of "
    "records that are surely linked: how often one would pass for a link is a second opinion, apt to be low. "
    "Only a random sample of labels measures a rate."
)


def how_known(rate: KnownRate) -> str:
    tests = []
    if rate.by_known_nonmatches is not None:
        tests.append(f"known nonmatches point to {formats.percent(rate.by_known_nonmatches)}")
    if sample := rate.sample:
        interval = " to ".join(formats.percent(sample.rate(end)) for end in (sample.low, sample.high))
        if rate.is_measured:
            return f"measured on a sample of {sample.sampled:,} ({interval})"
        tests.append(f"a sample of {sample.sampled:,} allows {interval}")
    if rate.is_disputed:
        return "the model's own, but its sample suggests more"
    return "; ".join([_OWN, *tests])


def how_both_are_known(false: KnownRate, missed: KnownRate) -> str:
    if how_known(false) == how_known(missed) == _OWN:
        return "Both are the model's own estimates."
    return f"False: {how_known(false)}. Missed: {how_known(missed)}."


def show_rate(stat: Stat, rate: KnownRate, whole: str, doubt: str) -> None:
    """A failed check casts `doubt` on the model's figure, not on a sample's."""
    note = formats.expected_rate(rate.share, whole, "" if rate.is_measured else doubt)
    stat.show_value(f"≈ {formats.estimate(rate.count)}", note)
