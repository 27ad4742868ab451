"""Recorded times, as people read them."""

from datetime import datetime

from reviewer.widgets.formats import UNKNOWN


def moment(recorded: str) -> str:
    """In this computer's time zone, with the date only if it is not today's."""
    try:
        local = datetime.fromisoformat(recorded).astimezone()
    except ValueError:
        return UNKNOWN
    return f"{local:%H:%M}" if local.date() == datetime.now().date() else f"{local:%Y-%m-%d %H:%M}"
