import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from engine.cli.main import app


def walk(command, words=()):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from walk(child, (*words, name))


EVERYTHING = dict(walk(get_command(app)))
GROUPS = [words for words, command in EVERYTHING.items() if hasattr(command, "commands")]
COMMANDS = [words for words in EVERYTHING if words not in GROUPS]


def help_of(words):
    return CliRunner().invoke(app, [*words, "--help"], terminal_width=78).output


@pytest.mark.parametrize("words", GROUPS, ids=" ".join)
def test_no_summary_is_cut_short(words):
    assert "..." not in help_of(words).split("Commands:")[1]


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_a_command_explains_its_options_and_accepts_its_own_example(words):
    command = EVERYTHING[words]
    assert all(parameter.help for parameter in command.params)
    examples = re.findall(rf"^ +pairdesk {' '.join(words)} (.+)$", help_of(words), re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(words[-1], shlex.split(example))


def test_the_manual_lists_every_command():
    page = (Path(__file__).parents[3] / "docs" / "scripts.md").read_text(encoding="utf-8")
    page = page.split("## Commands")[1].split("\n## ")[0]
    assert set(re.findall(r"^\| `([a-z -]+?)(?: [A-Z-].*?)?` \|", page, re.MULTILINE)) == set(
        map(" ".join, COMMANDS)
    )
