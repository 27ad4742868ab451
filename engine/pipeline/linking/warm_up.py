"""Getting ready to link while the user is still choosing files."""

from collections.abc import Iterator
from importlib import import_module

from engine.kernels.catalogue import all_kernels


def warm_up() -> Iterator[object]:
    """Load what a linkage needs, a short step at a time. Kernels that were not shipped are compiled."""
    yield import_module("engine.pipeline.linking.run")
    for one in all_kernels():
        yield one.entry_point
