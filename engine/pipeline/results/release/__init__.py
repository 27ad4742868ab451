"""A release for a researcher: one row a person, under a study number, with no identifier."""
