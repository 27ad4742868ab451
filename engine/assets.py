"""Where the icons, templates and word lists are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the resources inside the package; a checkout keeps them beside it.
_RESOURCES = _PACKAGE / "resources" if (_PACKAGE / "resources").is_dir() else _PACKAGE.parent / "resources"


def resource(*parts: str) -> Path:
    return _RESOURCES.joinpath(*parts)
