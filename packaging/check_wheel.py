"""Builds the wheel, installs it in a clean environment, and runs both commands outside the checkout.

With --git, installs the last commit from the repository's URL instead.
"""

import argparse
import os
import tempfile
from pathlib import Path

from installs import ROOT, build_wheel, install, time_first_runs, try_commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--git", action="store_true", help="install from the git URL")
    parser.add_argument("--time", action="store_true", help="time a first and a second run instead")
    options = parser.parse_args()
    if options.time:
        os.environ["UV_COMPILE_BYTECODE"] = "1"  # as pip does
    with tempfile.TemporaryDirectory() as scratch:
        source = f"git+{ROOT.as_uri()}" if options.git else build_wheel(Path(scratch)).as_uri()
        commands = install(f"pairdesk @ {source}", Path(scratch, "environment"))
        (time_first_runs if options.time else try_commands)(commands)


if __name__ == "__main__":
    main()
