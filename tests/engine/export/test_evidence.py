import msgspec

import engine
from engine.pipeline.project.labels import record_labels
from engine.spec.blocking import Key, Pass
from tests.engine.exported import rows, run
from tests.linked import link_files

KEYS = ("last_name", "house_number")


def test_levels_and_passes_follow_from_the_records(two_files, census, tmp_path):
    passes, project = tuple(Pass((Key(name),)) for name in KEYS), tmp_path / "blocked"
    link_files(
        census / "a.csv", census / "b.csv", msgspec.structs.replace(two_files.spec, passes=passes), project
    )
    a, b = ({row["id"]: row for row in rows(census / name)} for name in ("a.csv", "b.csv"))
    first = next(iter(a))
    stranger = next(other for other in b if all(a[first][key][0] != b[other][key][0] for key in KEYS))
    record_labels(project, "simulated", [(first, stranger, "match")])
    run("export", project, "--out", tmp_path / "plain")
    run("export", project, "--out", tmp_path / "out", "--evidence")

    plain, links = rows(tmp_path / "plain" / "links.csv"), rows(tmp_path / "out" / "links.csv")
    added = [*(f"level_{field.name}" for field in two_files.spec.fields), "first_pass", "passes"]
    assert list(links[0]) == [*plain[0], *added]
    assert [{name: link[name] for name in plain[0]} for link in links] == plain
    labelled, *by_rule = sorted(links, key=lambda link: link["decided_by"] != "label")
    assert {labelled[name] for name in added} == {""}
    for link in by_rule:
        one, other = a[link["id_a"]], b[link["id_b"]]
        agreeing = [key for key in KEYS if one[key] == other[key]]
        assert link["passes"] == (" ".join(str(KEYS.index(key) + 1) for key in agreeing) or "none")
        assert link["first_pass"] == [*agreeing, "none"][0]
        sexes = {one["sex"], other["sex"]}
        assert link["level_sex"] == ("blank" if "" in sexes else "exact" if len(sexes) == 1 else "different")
    assert {link["passes"] for link in by_rule} >= {"1", "2", "1 2"}

    found = engine.results(project, evidence=True)
    assert found.links["passes"].fillna("").tolist() == [link["passes"] for link in links]
    assert list(found.review.columns) == list(links[0])
