"""The EM driver of Winkler's models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from engine.model.fit import StopReason
from engine.progress import Progress, silent

Parameters = TypeVar("Parameters")


@dataclass(frozen=True)
class Iteration(Generic[Parameters]):
    parameters: Parameters  # after the M-step
    objective: float  # of the parameters before it
    change: float  # how far the parameters moved


@dataclass(frozen=True)
class Run(Generic[Parameters]):
    parameters: Parameters
    objective: tuple[float, ...]
    stop_reason: StopReason


def run_em(
    step: Callable[[Parameters], Iteration[Parameters]],
    start: Parameters,
    iterations: int,
    tolerance: float,
    progress: Progress = silent,
) -> Run[Parameters]:
    """Repeat `step`, one E-step and one M-step, until the parameters rest or `iterations` are spent."""
    parameters, objective = start, []
    for _ in range(iterations):
        progress("Fitting the model", None)
        iteration = step(parameters)
        parameters = iteration.parameters
        objective.append(iteration.objective)
        if iteration.change < tolerance:
            return Run(parameters, tuple(objective), "converged")
    return Run(parameters, tuple(objective), "iteration limit")
