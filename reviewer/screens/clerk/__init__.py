"""The Review screen, which is all that a clerk sees."""

from reviewer.screens.clerk.screen import ClerkScreen

__all__ = ["ClerkScreen"]
