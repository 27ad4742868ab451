"""The errors that a user is meant to see."""

OUT_OF_REACH = "the folder cannot be reached"  # in every message about a project whose share has gone


class PairdeskError(Exception):
    """A problem that the user can mend. The message names the cause in plain words."""


class NeedsLayout(PairdeskError):
    """A file's columns are of fixed width, and nobody has said where they are."""


class Cancelled(Exception):
    """Raised from a progress callback to stop long work."""
