"""The registry of comparators. Each module here holds one, and is found without being listed."""

import importlib
import pkgutil
from functools import cache

from engine.compare.comparator import Comparator
from engine.errors import PairdeskError
from engine.spec.fields import Field


@cache
def comparators() -> dict[str, Comparator]:
    """Every comparator, by its name in a spec."""
    found: dict[str, Comparator] = {}
    for listed in pkgutil.iter_modules(__path__):
        module = importlib.import_module(f"{__name__}.{listed.name}")
        for one in vars(module).values():
            if isinstance(one, type) and issubclass(one, Comparator) and one.__module__ == module.__name__:
                if one.name in found:
                    raise TypeError(f'Two comparators are named "{one.name}".')
                found[one.name] = one()
    return found


def comparator_of(field: Field) -> Comparator:
    if field.comparator not in comparators():
        raise PairdeskError(
            f'The field "{field.name}" has the comparator "{field.comparator}", which Pairdesk does not '
            f"know. Comparators: {', '.join(sorted(comparators()))}."
        )
    return comparators()[field.comparator]
