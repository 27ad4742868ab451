"""Every check, and running them all. To add one, write its class and list it here."""

from dataclasses import dataclass

from engine.checks.check import Alarm, Check, Exhibits
from engine.checks.doubt import Doubt
from engine.checks.false_links import KnownNonmatches, LikeRelatives, NoNameAgrees
from engine.checks.lost_matches import LostLookAlikes

CHECKS: tuple[Check, ...] = (KnownNonmatches(), NoNameAgrees(), LikeRelatives(), LostLookAlikes(), Doubt())

# It stands beside each of the model's error rates, wherever one is shown, while a check fails.
IN_DOUBT = "in doubt: a check failed"


@dataclass(frozen=True, eq=False)
class CheckResults:
    alarms: tuple[Alarm, ...] = ()
    ran: tuple[Check, ...] = ()

    @property
    def outcomes(self) -> dict[str, str]:
        """Each check's name, and "passed", "failed" or "not run"."""
        failed = [alarm.check for alarm in self.alarms]
        return {
            check.name: "failed" if check in failed else "passed" if check in self.ran else "not run"
            for check in CHECKS
        }


def run_checks(exhibits: Exhibits) -> CheckResults:
    ran = tuple(check for check in CHECKS if check.applies(exhibits))
    return CheckResults(tuple(filter(None, (check.run(exhibits) for check in ran))), ran)
