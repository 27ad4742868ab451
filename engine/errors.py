"""The errors that a user is meant to see."""

OUT_OF_REACH = "the folder cannot be reached"  # in every message about a project whose share has gone
NEEDS_LAYOUT = "needs a layout"  # in every message about a file of fixed width that has none


class PairdeskError(Exception):
    """A problem that the user can mend. The message names the cause in plain words."""


class Cancelled(Exception):
    """Raised from a progress callback to stop long work."""
