"""The Review screen, which is all that a clerk sees."""

from reviewer.screens.review.screen import ReviewScreen

__all__ = ["ReviewScreen"]
