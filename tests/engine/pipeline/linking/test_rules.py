"""An analyst's rules, against the same rules applied by hand."""

import numpy as np
import pytest

import engine
from engine.decide.rules import Rule
from engine.errors import PairdeskError
from engine.pipeline.linking.rules import effects_of_rules, set_rules
from engine.pipeline.project.analysis import open_analysis, with_latest_labels
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.decision import decide
from engine.records.clean.standardise import standard_text
from engine.review.ids import pair_ids
from engine.spec.rules import PairRule, row_filter
from tests.engine.exported import HOSTILE, rows, run, summary


def values(analysis, name, second=False):
    field = next(one for one in analysis.spec.fields if one.name == name)
    table, recipe = (analysis.b, field.b or field.a) if second else (analysis.a, field.a)
    return standard_text(table, recipe, field.kind, np.arange(len(table)))


def linked(analysis):
    found = analysis.ranking.linkage(analysis.cutoffs).links
    return set(zip(found.a.tolist(), found.b.tolist(), strict=True))


def test_never_bars_differences_but_not_blanks_and_a_label_outranks_it(two_files):
    one, other = values(two_files, "age"), values(two_files, "age", True)
    differing = {(a, b) for a, b in linked(two_files) if one[a] and other[b] and one[a] != other[b]}
    ruled = set_rules(two_files, [PairRule("never", ("age",))])
    assert differing and not differing & linked(ruled)
    assert any(not (one[a] and other[b]) for a, b in linked(ruled))
    assert set(zip(*effects_of_rules(ruled)[0].against_model, strict=True)) >= differing
    a, b = min(differing)
    record_labels(ruled.project.folder, "simulated", [(*pair_ids(ruled.a, ruled.b, [a], [b])[0], "match")])
    labelled = with_latest_labels(ruled)
    assert (a, b) in linked(labelled)
    assert [side.tolist() for side in effects_of_rules(labelled)[0].against_labels] == [[a], [b]]


def test_a_pair_that_a_rule_sends_to_review_is_linked_by_nothing_but_a_label(two_files, tmp_path):
    one, other = values(two_files, "age"), values(two_files, "age", True)
    held = {(a, b) for a, b in linked(two_files) if one[a] and other[b] and one[a] != other[b]}
    folder = two_files.project.folder
    run("rules", folder, "--review-if", "age different age", "--always", "last_name,first_name")
    ruled = open_analysis(folder)
    for rule in ("cutoffs", "f-score", "sadinle"):
        linkage = decide(ruled, Rule(rule)).linkage
        links, asked = (
            set(zip(x.a.tolist(), x.b.tolist(), strict=True)) for x in (linkage.links, linkage.undecided)
        )
        assert held and not held & links and len(held & asked) > 0.9 * len(held)
    run("export", folder, "--out", tmp_path / "out")
    assert (
        sum(row["decided_by"] == "rule 2" for row in rows(tmp_path / "out" / "review.csv")) >= len(held) * 0.9
    )
    a, b = min(held)
    record_labels(folder, "simulated", [(*pair_ids(ruled.a, ruled.b, [a], [b])[0], "match")])
    assert held & linked(with_latest_labels(ruled)) == {(a, b)}


def test_what_a_rule_would_link_and_another_holds_is_asked_however_little_it_weighs(two_files, tmp_path):
    last, first = ([values(two_files, name, side) for side in (0, 1)] for name in ("last_name", "age"))
    pairs = [(a, b) for a, one in enumerate(last[0]) for b, other in enumerate(last[1]) if one == other != ""]
    a, b = np.array([(a, b) for a, b in pairs if first[0][a] and first[1][b] not in ("", first[0][a])]).T
    assert (~(two_files.ranking.look_up(a, b)[1] >= two_files.cutoffs.lower)).sum() > 100
    folder = two_files.project.folder
    run("rules", folder, "--review-if", "age different age", "--always", "last_name")
    run("export", folder, "--out", tmp_path / "out")
    asked = {(row["id_a"], row["id_b"]): row["decided_by"] for row in rows(tmp_path / "out" / "review.csv")}
    wanted = pair_ids(two_files.a, two_files.b, a, b)
    assert {asked.get(tuple(pair)) for pair in wanted} == {"rule 2"}
    assert run("explain", folder, *wanted[0]).startswith("To review by rule 2")


def test_never_if_outranks_review_and_a_mistake_changes_nothing(two_files):
    folder = two_files.project.folder
    expected = linked(set_rules(two_files, [PairRule("never", ("age",))]))
    found = engine.rules(folder, remove=[1], review_if="age differs", never_if="age different age")
    assert linked(open_analysis(folder)) == expected
    assert found["decides"][0] > 0 == found["decides"][1]
    with pytest.raises(PairdeskError, match="no column or field"):
        engine.rules(folder, never_if="died before seen")
    assert len(open_analysis(folder).spec.rules) == 2


def test_always_links_what_agrees_once_and_is_credited(two_files, tmp_path):
    one, other = values(two_files, "first_name"), values(two_files, "first_name", True)
    agreeing = {
        (a, other.index(name))
        for a, name in enumerate(one)
        if name and one.count(name) == other.count(name) == 1
    }
    folder = two_files.project.folder
    assert f"Links {len(agreeing)} pairs" in run("rules", folder, "--always", "first_name")
    assert agreeing <= linked(open_analysis(folder))
    run("export", folder, "--out", tmp_path / "out", "--report")
    run("audit", folder, "--out", tmp_path / "audit")
    for path in (tmp_path / "out" / "links.csv", tmp_path / "audit" / "audit_links.csv"):
        assert sum(row["decided_by"].startswith("rule 1") for row in rows(path)) == len(agreeing)
    assert summary(tmp_path / "out")["rules"][0]["decides"] == len(agreeing)
    assert "Always link where first_name agrees" in (tmp_path / "out" / "report.html").read_text("utf-8")
    run("rules", folder, "--remove", 1)
    assert linked(open_analysis(folder)) == linked(two_files)


@pytest.mark.parametrize(
    ("typed", "passes"),
    [
        (f"{HOSTILE} is 007|=1+1", lambda row: row[HOSTILE] != "<i>north</i>"),
        ("a: age is at least 30", lambda row: row["age"].isdigit() and int(row["age"]) >= 30),
        ("a: phone is not blank", lambda row: bool(row["phone"])),
    ],
)
def test_a_filter_links_only_the_rows_that_pass(two_files, census, typed, passes):
    allowed = [passes(row) for row in rows(census / "a.csv")]
    ruled = set_rules(two_files, [row_filter(typed)])
    assert all(allowed[a] for a, _ in linked(ruled))
    # The partner of a row that is left out is free, and may be as likely as a namesake's own: those two wait.
    freed, waiting = (
        {b for a, b in linked(two_files) if not allowed[a]},
        decide(ruled, Rule()).linkage.undecided,
    )
    waiting = set(zip(waiting.a.tolist(), waiting.b.tolist(), strict=True))
    contested = {a for a, b in waiting if b in freed}
    kept = linked(ruled) | {(a, b) for a, b in waiting if a in contested}
    assert {(a, b) for a, b in linked(two_files) if allowed[a]} <= kept
    assert effects_of_rules(ruled)[0].rows_left_out == allowed.count(False)


def test_no_chain_of_links_joins_what_a_rule_keeps_apart(one_file):
    ruled = set_rules(
        one_file, [PairRule("always", ("last_name", "street_name")), PairRule("never", ("sex",))]
    )
    entity, sex = decide(ruled, Rule()).clusters.entity, np.array(values(ruled, "sex"))
    assert (sex == "").any() and np.bincount(entity).max() > 2
    assert all(len(set(sex[entity == one]) - {""}) <= 1 for one in np.unique(entity))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (PairRule("never", ("height",)), "not a field"),
        (PairRule("always", ("sex",)), "would link"),
        (PairRule("only", column="height", values=("1",)), "no column"),
        (PairRule("only", column="age", test="is at most", values=("old",)), "must be a number"),
    ],
)
def test_a_rule_that_cannot_apply_is_refused_and_nothing_is_saved(two_files, rule, message):
    with pytest.raises(PairdeskError, match=message):
        set_rules(two_files, [rule])
    assert open_analysis(two_files.project.folder).state == two_files.state
