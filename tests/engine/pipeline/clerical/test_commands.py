import shutil

import pytest
from typer.testing import CliRunner

from engine.cli.main import app
from engine.errors import PairdeskError
from tests.office import answer, desk_of


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_a_batch_goes_out_and_comes_back_by_command(office, tmp_path):
    path, names = tmp_path / "one.pairbatch", ("--clerk", "away", "--analyst", "lead")
    run("batch", "cut", office, "--size", 10, "--analyst", "lead")
    run("batch", "write", office, 1, "--out", path, *names)
    answer(desk_of(path, "away"), 4)
    assert "merged: 4" in run("batch", "merge", office, tmp_path / "one.answers.jsonl")
    assert run("batch", "list", office).splitlines()[1].split() == ["1", "10", "6", "away"]
    assert "The project is sound" in run("check", office)
    next((office / "records").iterdir()).unlink()
    with pytest.raises(PairdeskError, match="is damaged"):
        run("check", office)


def test_a_clerk_needs_only_the_parts_that_the_manual_lists(office):
    for part in office.iterdir():
        if part.is_dir() and part.name not in ("state", "records", "team", "labels"):
            shutil.rmtree(part)
    assert len(answer(desk_of(office), 3)) == 3
