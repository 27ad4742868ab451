"""`link` ends with the next step, and its commands work as printed."""

import csv
import shlex

from tests.engine.exported import pairs, rows, run


def named_commands(said):
    lines = said[said.index("Next: ") :].splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("  pairdesk ")]


def test_the_named_commands_lead_to_a_checked_export(census, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = run("link", census / "a.csv", census / "b.csv", "--project", "my project")
    assert "Next: check" in said
    sample, import_labels, refit = named_commands(said)
    run(*sample)
    truth, asked = pairs(census / "truth.csv"), rows(tmp_path / "to-label.csv")
    with (tmp_path / "to-label.csv").open("w", newline="") as file:
        ids = [(row["id_a"], row["id_b"]) for row in asked]
        csv.writer(file).writerows([("id_a", "id_b", "label"), *((*two, two in truth) for two in ids)])
    run(*import_labels)
    said = run(*refit)
    assert "Next: check" not in said
    (export,) = named_commands(said)
    run(*export)
    assert (tmp_path / "results" / "links.csv").exists()
