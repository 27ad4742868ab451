"""The choice of a decision rule, with its parameters."""

import math
from typing import Literal, get_args

import msgspec

from engine.errors import PairdeskError

RuleName = Literal["cutoffs", "f-score", "sadinle", "augmented", "count"]
RULE_NAMES: tuple[RuleName, ...] = get_args(RuleName)
BAYES_RULES: tuple[RuleName, ...] = ("sadinle", "augmented", "f-score", "count")
RULE_TITLES: dict[RuleName, str] = {
    "cutoffs": "Cutoffs",
    "f-score": "Best F-score",
    "sadinle": "Least loss (Sadinle)",
    "augmented": "Augmented Bayes",
    "count": "Calibrated count",
}
RULE_MEANINGS: dict[RuleName, str] = {
    "cutoffs": "Links the pairs above the upper cutoff, and leaves those between the cutoffs for review.",
    "f-score": "The best expected balance of false and missed links. Only tied rivals stay undecided.",
    "sadinle": "Links a record only where that is expected to cost less. Links too few under noise.",
    "augmented": "Also links a record whose likeliest candidates together outweigh its having no match.",
    "count": "The best matching with as many links as there are expected to be people in both files.",
}
RULE_PARAMETERS: dict[RuleName, tuple[str, ...]] = {
    "cutoffs": ("false_match_rate", "missed_match_rate", "lower", "upper"),
    "f-score": ("beta",),
    "sadinle": ("missed_link_loss", "false_link_loss", "wrong_partner_loss", "reject_loss"),
    "augmented": ("k", "threshold"),
    "count": (),
}


class Rule(msgspec.Struct, frozen=True):
    name: RuleName = "cutoffs"
    # Each cutoff is set by a target rate or by its weight; with neither, it is the project's.
    false_match_rate: float | None = None
    missed_match_rate: float | None = None
    lower: float | None = None
    upper: float | None = None
    beta: float = 1.0
    missed_link_loss: float = 1.0
    false_link_loss: float = 1.0
    wrong_partner_loss: float = 2.0
    reject_loss: float | None = None  # None: every record is decided
    k: int = 3
    threshold: float = 0.2  # the poster's T

    def __post_init__(self) -> None:
        for rate, cutoff in ((self.false_match_rate, self.upper), (self.missed_match_rate, self.lower)):
            if rate is not None and not 0 <= rate < 1:
                raise PairdeskError(f"An error rate is a share below 1, such as 0.01 for 1%, not {rate:g}.")
            if rate is not None and cutoff is not None:
                raise PairdeskError("Set each cutoff either by an error rate or by its weight, not by both.")
        if not 0.01 <= self.beta <= 100:
            raise PairdeskError("β must be from 0.01 to 100.")
        losses = (self.missed_link_loss, self.false_link_loss, self.wrong_partner_loss, self.reject_loss)
        if not all(loss is None or 0 < loss < math.inf for loss in losses):
            raise PairdeskError("Each loss must be a number above 0.")
        if self.k < 1:
            raise PairdeskError("k, the number of candidates that are added up, must be at least 1.")
        if not 0 <= self.threshold < 1:
            raise PairdeskError("The threshold T is a probability from 0 to below 1.")

    @property
    def needs_draws(self) -> bool:
        return self.name in ("sadinle", "augmented", "count")

    @property
    def parameters(self) -> dict[str, float | None]:
        """Those that this rule uses."""
        return {name: getattr(self, name) for name in RULE_PARAMETERS[self.name]}
