"""The first screen: start, open or try a linkage."""

from reviewer.screens.welcome.screen import WelcomeScreen

__all__ = ["WelcomeScreen"]
