"""Files to record tables, and record tables to standardised, encoded fields."""
