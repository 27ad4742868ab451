"""The Model screen: the histogram, the cutoffs, the error rates and the label loop."""

from reviewer.screens.model.screen import ModelScreen

__all__ = ["ModelScreen"]
