"""Grids that lose no pair at the edge of a cell, on a line of numbers or in space.

Cells are twice as wide as the reach. Whatever is within reach of a point then lies, along each axis, in the
point's own cell or in the one beyond its nearer edge.
"""

from itertools import product

import numpy as np

from engine.arrays import Floats, Ints, distinct

_SLACK = 1.001  # so that rounding cannot part two points that are exactly the reach apart
_MIXERS = np.array([1, 0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_FARTHEST = 2.0**62


def cell_numbers(cells: Floats) -> Ints:
    """A number for each row of cell indices. Two cells that happen to share one only cost a few pairs."""
    whole = np.clip(cells, -_FARTHEST, _FARTHEST).astype(np.int64).view(np.uint64)
    return (whole * _MIXERS[: cells.shape[1]]).sum(axis=1, dtype=np.uint64)


def cells_in_reach(points: Floats, reach: float) -> tuple[Ints, int]:
    """(points, 2 ** axes) each point's own cell and then the others in its reach; and the count of cells.

    Only cells that hold a point are numbered. The others, and all those of a NaN, are -1.
    """
    known = ~np.isnan(points).any(axis=1)
    scaled = points[known] / (2 * reach * _SLACK)
    own = np.floor(scaled)
    towards = np.where(scaled - own < 0.5, -1, 1)
    occupied = distinct(cell_numbers(own))
    cells = np.full((len(points), 2 ** points.shape[1]), -1, np.int32)
    for column, steps in enumerate(product((0, 1), repeat=points.shape[1])):
        numbers = cell_numbers(own + towards * steps)
        at = np.minimum(np.searchsorted(occupied, numbers), len(occupied) - 1)
        cells[known, column] = np.where(occupied[at] == numbers, at, -1)
    return cells, len(occupied)
