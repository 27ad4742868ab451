"""The Model screen: the histogram, the cutoffs, the error rates and the label loop."""

from reviewer.screens.model.screen import WorkbenchScreen

__all__ = ["WorkbenchScreen"]
