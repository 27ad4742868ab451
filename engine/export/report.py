"""The methods report: one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from engine.assets import resource
from engine.compare.comparators import comparator_of
from engine.export import wording
from engine.export.figures import Paint, figure_bytes
from engine.export.references import Citations
from engine.plural import counted


def render_report(content: Mapping[str, Any]) -> bytes:
    """The report's HTML. Every text in `content` is escaped."""
    environment = Environment(
        loader=FileSystemLoader(resource("report")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": _number,
        "estimate": lambda count: _number(count, ",.1f" if 0 < count < 9.95 else ",.0f"),
        "counted": counted,
        "percent": wording.percent,
        "chance": _chance,
        "picture": _picture,
        "cleaning": wording.cleaning,
        "comparison": lambda field: comparator_of(field).method,
        "recipe_words": wording.recipe_words,
        "source_words": wording.source_words,
    }
    return environment.get_template("report.html").render(content, citations=Citations()).encode()


def _number(value: float | None, style: str = ",.0f") -> str:
    return wording.UNKNOWN if value is None else format(value, style).replace("-", "−")


def _chance(value: float) -> str:
    return _number(value, ".1e" if 0 < value < 0.0001 else ".4f")


def _picture(paint: Paint, height: float) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(figure_bytes(paint, "svg", (9, height))).decode()
