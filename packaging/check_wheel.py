"""Builds the wheel, installs it in a clean environment, and runs both commands outside the checkout.

With --git, installs the last commit from the repository's URL instead.
"""

import argparse
import tempfile
from pathlib import Path

from installs import ROOT, build_wheel, install, try_commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install from the git URL")
    from_git = parser.parse_args().git
    with tempfile.TemporaryDirectory() as scratch:
        source = f"git+{ROOT.as_uri()}" if from_git else build_wheel(Path(scratch)).as_uri()
        try_commands(install(f"pairdesk @ {source}", Path(scratch, "environment")))


if __name__ == "__main__":
    main()
