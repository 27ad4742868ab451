"""One package for each entry of the side rail."""
