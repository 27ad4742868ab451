"""The Register screen, which keeps a linkage going from month to month."""

from reviewer.screens.register.screen import RegisterScreen

__all__ = ["RegisterScreen"]
