from tests.gui import *  # noqa: F403
from tests.office import duplicates, office, rivalry  # noqa: F401
from tests.seat import seat  # noqa: F401
