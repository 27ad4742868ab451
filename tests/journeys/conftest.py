from tests.gui import *  # noqa: F403
