"""Hatchling, but a wheel gets its kernels compiled first, so that a first linkage need not wait for that.

They serve the system, the Python and the numba that built the wheel. Anywhere else they are compiled on use.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

from hatchling import build
from hatchling.build import build_editable as build_editable
from hatchling.build import build_sdist as build_sdist
from hatchling.build import get_requires_for_build_editable as get_requires_for_build_editable


def get_requires_for_build_wheel(config_settings: dict | None = None) -> list[str]:
    """Compiling imports the engine."""
    needed = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    return [name for name in needed if not name.startswith("PySide6")]


def build_wheel(
    wheel_directory: str, config_settings: dict | None = None, metadata_directory: str | None = None
) -> str:
    subprocess.run([sys.executable, "-m", "engine.kernels"], check=True)
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
