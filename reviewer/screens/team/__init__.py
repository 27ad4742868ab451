"""The Team screen, from which an analyst runs the clerks' work."""

from reviewer.screens.team.screen import TeamScreen

__all__ = ["TeamScreen"]
