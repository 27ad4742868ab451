"""The Check screen: a few minutes of pairs, which correct the model and measure its errors."""

from reviewer.screens.check.screen import CheckScreen

__all__ = ["CheckScreen"]
