"""The EM algorithm: one driver, to which each model gives its E-step and M-step."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from engine.progress import Progress, silent

StopReason = Literal["converged", "iteration limit", "nothing to fit"]
Theta = TypeVar("Theta")  # a model's parameters
Statistics = TypeVar("Statistics")  # its expected sufficient statistics


class EMSteps(ABC, Generic[Theta, Statistics]):
    tolerance: float = 0.0  # EM has converged once `change` is below this

    @abstractmethod
    def e_step(self, parameters: Theta) -> Statistics: ...

    @abstractmethod
    def m_step(self, expected: Statistics, earlier: Theta) -> Theta: ...

    def change(self, before: Theta, after: Theta) -> float:
        """How far one iteration moved. A model that does not measure this runs to its limit."""
        return float("inf")

    def objective(self, parameters: Theta, expected: Statistics) -> float | None:
        """What EM raises, if it has a closed form."""
        return None


@dataclass(frozen=True, eq=False)
class EMRun(Generic[Theta]):
    parameters: Theta
    iterations: int
    stop_reason: StopReason
    objective: tuple[float, ...] = ()  # before each iteration


def run_em(
    steps: EMSteps[Theta, Statistics], start: Theta, limit: int, progress: Progress = silent
) -> EMRun[Theta]:
    parameters, objective = start, []
    for spent in range(limit):
        progress("Fitting the model", None)
        expected = steps.e_step(parameters)
        if (value := steps.objective(parameters, expected)) is not None:
            objective.append(value)
        before, parameters = parameters, steps.m_step(expected, parameters)
        if steps.change(before, parameters) < steps.tolerance:
            return EMRun(parameters, spent + 1, "converged", tuple(objective))
    return EMRun(parameters, limit, "iteration limit", tuple(objective))
