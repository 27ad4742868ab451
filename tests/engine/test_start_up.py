"""What a command loads, as a process of its own."""

import subprocess
import sys

import pandas as pd

_SHOWING_MODULES = """
import atexit, sys
from engine.cli.main import main
atexit.register(lambda: print(*sys.modules))
main()
"""


def loaded_by(*arguments):
    command = [sys.executable, "-c", _SHOWING_MODULES, *map(str, arguments)]
    return set(subprocess.check_output(command, text=True).splitlines()[-1].split())


def test_an_export_loads_no_library_that_it_does_not_use(two_files, tmp_path):
    loaded = loaded_by("export", two_files.project.folder, "--out", tmp_path / "out", "--trial")
    assert (tmp_path / "out" / "links.csv").exists()
    assert not loaded & {"pandas", "matplotlib", "lightgbm", "sqlalchemy", "numba", "rich", "faker"}


def test_a_file_that_pandas_wrote_is_linked_all_the_same(census, tmp_path):
    people = pd.read_csv(census / "a.csv", usecols=["first_name", "last_name", "age"])[:100]
    people.to_stata(tmp_path / "a.dta", write_index=False)
    people.assign(seen=pd.Timestamp("2020-01-02 03:04:05.000000006")).to_parquet(tmp_path / "b.parquet")
    loaded_by("link", tmp_path / "a.dta", tmp_path / "b.parquet", "--project", tmp_path / "p")
    assert (tmp_path / "p" / "spec.toml").exists()
