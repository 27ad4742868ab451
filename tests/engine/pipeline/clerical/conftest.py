from tests.office import duplicates, office  # noqa: F401
