"""Runs the tests on the oldest release of each dependency that pyproject.toml allows.

Other arguments go to pytest. Use the oldest Python that Pairdesk supports: old releases have no newer wheels.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from installs import LOCK, ROOT, uv

_TEST_TOOLS = ("hypothesis", "pytest", "pytest-qt", "pytest-xdist", "splink")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environment", type=Path, help="a folder to keep the environment in, to use again")
    options, arguments = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        environment = (options.environment or Path(scratch, "environment")).resolve()
        install = "pip", "install", "--python", environment
        uv("venv", "--allow-existing", "--python", sys.executable, environment)
        lowest = Path(scratch, "lowest.txt")
        resolve = "pip", "compile", "--python", environment, "--resolution", "lowest-direct"
        uv(*resolve, "--extra", "cluster", ROOT / "pyproject.toml", "--output-file", lowest)
        uv(*install, "--exact", "--requirements", lowest, *_TEST_TOOLS)
        uv(*install, "--no-deps", "--build-constraints", LOCK.as_uri(), "--editable", ROOT)
        python = environment / ("Scripts" if os.name == "nt" else "bin") / "python"
        sys.exit(subprocess.run([python, "-m", "pytest", "-q", *arguments], cwd=ROOT).returncode)


if __name__ == "__main__":
    main()
