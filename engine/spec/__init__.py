"""The spec: everything that an analyst chooses about a linkage, as data."""
