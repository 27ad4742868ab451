"""The manual's commands run, its specs work and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from engine.cli.main import app
from engine.compare.comparators import comparators
from engine.spec.linkage import read_spec

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("pairdesk ")]


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=name)
def test_a_pages_commands_run_in_order_in_an_empty_folder(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, text in blocks(page, "(sh|python)"):
        if language == "python":
            exec(text, {})
        for arguments in commands(text):
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, (arguments, result.output)


def test_the_example_spec_links_the_sample(census, tmp_path):
    spec = tmp_path / "spec.toml"
    spec.write_text(blocks(ROOT / "docs" / "scripts.md", "toml")[0], encoding="utf-8")
    arguments = "link", census / "a.csv", census / "b.csv", "--spec", spec, "--project", tmp_path / "project"
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    assert read_spec(tmp_path / "project" / "spec.toml").fields == read_spec(spec).fields


def test_the_table_of_comparators_lists_the_registry():
    text = (ROOT / "docs" / "fields.md").read_text(encoding="utf-8")
    rows = text.split("| `comparator` |")[1].split("\n\n")[0].splitlines()[2:]
    assert {name for row in rows for name in re.findall("`(.+?)`", row.split("|")[1])} == set(comparators())


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_and_images_exist(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
