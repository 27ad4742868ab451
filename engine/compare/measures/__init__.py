"""Compiled measures of how alike two values are. They load numba, so comparators import them late."""
