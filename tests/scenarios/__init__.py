"""Files of many shapes, with known truth and the hazards of real registers, for testing a linkage."""
