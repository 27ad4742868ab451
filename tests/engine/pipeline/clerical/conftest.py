from tests.office import duplicates, office, rivalry  # noqa: F401
