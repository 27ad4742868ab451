"""Compiled measures of how alike two values are. Comparators import them late, to list quickly."""
