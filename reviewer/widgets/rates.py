"""An error rate, which never stands without saying how it is known."""

from engine.pipeline.results.standing import KnownRate
from reviewer.widgets import formats
from reviewer.widgets.controls import Stat

_OWN = "the model's own estimate"


def how_known(rate: KnownRate) -> str:
    if rate.is_disputed:
        return "the model's own, but its sample suggests more"
    if (sample := rate.sample) is None:
        return _OWN
    interval = " to ".join(formats.percent(sample.rate(end)) for end in (sample.low, sample.high))
    if rate.is_measured:
        return f"measured on a sample of {sample.sampled:,} ({interval})"
    return f"the model's own; a sample of {sample.sampled:,} allows {interval}"


def how_both_are_known(false: KnownRate, missed: KnownRate) -> str:
    if how_known(false) == how_known(missed) == _OWN:
        return "Both are the model's own estimates."
    return f"False: {how_known(false)}. Missed: {how_known(missed)}."


def show_rate(stat: Stat, rate: KnownRate, whole: str, doubt: str) -> None:
    """A failed check casts `doubt` on the model's figure, not on a sample's."""
    note = formats.expected_rate(rate.share, whole, "" if rate.is_measured else doubt)
    stat.show_value(f"≈ {formats.estimate(rate.count)}", note)
