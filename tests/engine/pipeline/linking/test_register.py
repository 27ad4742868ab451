"""Several sources, deliveries, saved models, and what linking again keeps."""

import shutil

import numpy as np
import pytest
from msgspec.structs import replace

from engine.decide.linkage import Cutoffs
from engine.errors import PairdeskError
from engine.pipeline.linking.deliveries import SourceInDoubt, add_delivery, undo_delivery
from engine.pipeline.linking.fitting import refit
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.project.saving import set_cutoffs
from engine.review.ids import pair_ids
from engine.spec.linkage import spec_to_toml
from tests.engine.exported import SPEC, pairs, rows, run, summary, write_rows
from tests.linked import link_files, link_with_model


def links(analysis):
    found = analysis.ranking.linkage(analysis.cutoffs).links
    return set(pair_ids(analysis.a, analysis.b, found.a, found.b))


def f1(found, truth):
    return 2 * len(found & truth) / (len(found) + len(truth))


def people_in(folder):
    members = {}
    for row in rows(folder / "clusters.csv"):
        members.setdefault(row["entity"], set()).add((row["source"], row["id"]))
    return members


@pytest.fixture(scope="module")
def three(census, tmp_path_factory):
    """The second file of the census, cut in two that overlap, of which one has other headings."""
    folder = tmp_path_factory.mktemp("three")
    second = rows(census / "b.csv")
    shutil.copy(census / "a.csv", folder)
    write_rows(folder / "b.csv", second[:400])
    write_rows(
        folder / "c.csv",
        [{name.upper().replace("_", " "): row[name] for name in row} for row in second[200:]],
    )
    run("link", *(folder / f"{name}.csv" for name in "abc"), "--project", folder / "p")
    run("export", folder / "p", "--rule", "f-score", "--out", folder / "out", "--report")
    return folder


def test_three_files_become_one_list_of_people(three, census):
    people = people_in(three / "out").values()
    assert all(len({source for source, _ in members}) == len(members) for members in people)
    found = {
        (x, y) for members in people for one, x in members for other, y in members if one == "a" != other
    }
    assert f1(found, pairs(census / "truth.csv")) > 0.95
    together = [members for members in people if {"b", "c"} <= dict(members).keys()]
    assert sum(dict(members)["b"] == dict(members)["c"] for members in together) >= 198
    between = summary(three / "out")["source_pairs"]
    assert [(two["a"], two["b"]) for two in between] == [("a", "b"), ("a", "c"), ("b", "c")]
    assert sum(two["links"] for two in between) == len(rows(three / "out" / "links.csv"))


def test_the_order_of_the_files_changes_nothing(three, tmp_path):
    run("link", *(three / f"{name}.csv" for name in "cab"), "--project", tmp_path / "p")
    run("export", tmp_path / "p", "--rule", "f-score", "--out", tmp_path / "out")
    assert people_in(tmp_path / "out") == people_in(three / "out")


def test_a_source_may_hold_a_person_twice_only_if_it_says_so(census, tmp_path):
    first = rows(census / "a.csv")
    write_rows(tmp_path / "a.csv", first + [row | {"id": f"{row['id']}x"} for row in first[:60]])
    said = run("link", tmp_path / "a.csv", census / "b.csv", "--duplicates", "a", "--project", tmp_path / "p")
    run("export", tmp_path / "p", "--out", tmp_path / "out")
    people = people_in(tmp_path / "out").values()
    assert sum(("a", f"{id}x") in members for members in people for _, id in members) >= 58
    assert all(sum(source == "b" for source, _ in members) <= 1 for members in people)
    assert "repeat another" not in said


def test_a_delivery_finds_its_source_by_its_columns_or_its_name(three, census, tmp_path):
    analysis = open_analysis(shutil.copytree(three / "p", tmp_path / "p"))
    more = write_rows(tmp_path / "more.csv", rows(census / "b.csv")[400:450])
    with pytest.raises(SourceInDoubt) as doubt:
        add_delivery(analysis, more)
    assert doubt.value.sources == ("b", "c")
    delivery = add_delivery(analysis, more, "b").state.deliveries[-1]
    assert (delivery.source, delivery.new) == ("b", 50)
    assert delivery.links_gained >= 50  # each is in the third file as well


@pytest.fixture
def january(census, tmp_path):
    second = rows(census / "b.csv")
    for name, some in (("b", second[:400]), ("february", second[400:500]), ("march", second[500:])):
        write_rows(tmp_path / f"{name}.csv", some)
    return link_files(census / "a.csv", tmp_path / "b.csv", SPEC, tmp_path / "p")


def test_deliveries_give_what_one_run_does_and_can_be_undone(january, two_files, census, tmp_path):
    february = add_delivery(january, tmp_path / "february.csv")
    march = add_delivery(february, tmp_path / "march.csv")
    truth = pairs(census / "truth.csv")
    assert march.fit == january.fit and march.cutoffs == january.cutoffs
    assert f1(links(march), truth) > f1(links(two_files), truth) - 0.01
    assert march.state.deliveries[-1].links_gained == len(links(march) - links(february))
    assert not march.state.deliveries[-1].warnings
    assert links(open_analysis(tmp_path / "p")) == links(march)
    undone = undo_delivery(march)
    assert links(undone) == links(february) and len(undone.b) == 500
    refitted = refit(undone, undone.spec.model)
    assert refitted.fit != january.fit and refitted.state.fitted_on is None
    assert len(refitted.state.deliveries) == 1


def test_a_correction_replaces_its_record_and_keeps_its_label(january, census, tmp_path):
    id_a, id_b = min(links(january))
    record_labels(tmp_path / "p", "simulated", [(id_a, id_b, "nonmatch")])
    by_id = {row["id"]: row for row in rows(tmp_path / "b.csv")}
    own, other = by_id.pop(id_b), by_id.popitem()[1]
    after = add_delivery(
        january, write_rows(tmp_path / "fix.csv", [own | {"street_name": "NEW ROAD"}, other])
    )
    delivery = after.state.deliveries[-1]
    assert (delivery.new, delivery.corrected, delivery.unchanged) == (0, 1, 1)
    assert after.b.columns["street_name"][after.b.rows_of([id_b])[0]].as_py() == "NEW ROAD"
    assert links(after) == links(january) - {(id_a, id_b)}


def test_a_delivery_that_reuses_ids_or_repeats_the_project_is_refused(january, tmp_path):
    ids = [row["id"] for row in rows(tmp_path / "b.csv")]
    others = [row | {"id": id} for row, id in zip(rows(tmp_path / "march.csv"), ids, strict=False)]
    with pytest.raises(PairdeskError, match="for other people"):
        add_delivery(january, write_rows(tmp_path / "reused.csv", others))
    with pytest.raises(PairdeskError, match="in the project already"):
        add_delivery(january, tmp_path / "b.csv")
    assert open_analysis(tmp_path / "p").state == january.state


def test_a_delivery_unlike_the_fitted_files_is_warned_of(january, tmp_path):
    blanked = [row | {"last_name": ""} for row in rows(tmp_path / "february.csv")]
    after = add_delivery(january, write_rows(tmp_path / "blanked.csv", blanked))
    assert any("unlike what the model" in one and "blank in 100%" in one for one in after.warnings)


def test_a_delivery_of_the_same_people_under_new_ids_is_warned_of(january, tmp_path):
    again = [row | {"id": f"{row['id']}x"} for row in rows(tmp_path / "b.csv")[:100]]
    after = add_delivery(january, write_rows(tmp_path / "again.csv", again))
    assert any("compete with earlier ones" in warning for warning in after.warnings)


def test_linking_the_first_files_again_keeps_the_deliveries_and_other_files_say_not(
    january, census, tmp_path
):
    add_delivery(january, tmp_path / "february.csv")
    assert len(link_files(census / "a.csv", tmp_path / "b.csv", SPEC, tmp_path / "p").b) == 500
    replaced = link_files(census / "a.csv", tmp_path / "march.csv", SPEC, tmp_path / "p")
    assert any("lack 100 delivered records" in warning for warning in replaced.warnings)


def test_a_pair_weighs_the_same_alone_under_a_saved_model(two_files, census, tmp_path):
    def own_weight(analysis, pair):
        terms = analysis.scores.terms
        return analysis.scores.weight[pair] - sum(
            terms[name][pair] for name in ("rivals", "housemates") if name in terms
        )

    linked = two_files.ranking.linked(two_files.cutoffs)
    for at, pair in enumerate(linked[[0, -1]]):
        ends = zip("ab", (two_files.pairs.a[pair], two_files.pairs.b[pair]), strict=True)
        files = [
            write_rows(tmp_path / f"{name}.csv", [rows(census / f"{name}.csv")[row]]) for name, row in ends
        ]
        alone = link_with_model(files, two_files.project.folder, tmp_path / f"alone{at}")
        assert own_weight(alone, 0) == pytest.approx(own_weight(two_files, pair), abs=1e-3)
        assert alone.cutoffs == two_files.cutoffs
    whole = link_with_model(
        [census / "a.csv", census / "b.csv"], two_files.project.folder, tmp_path / "whole"
    )
    assert links(whole) == links(two_files)
    with pytest.raises(PairdeskError, match="is for 2 files, not 1"):
        link_with_model([census / "a.csv"], two_files.project.folder, tmp_path / "other")


def test_linking_again_keeps_an_edited_set_up_rules_and_cutoffs(two_files, census, tmp_path):
    folder, files = two_files.project.folder, (census / "a.csv", census / "b.csv")
    edited = replace(two_files.spec, fields=two_files.spec.fields[:-1], households=None)
    (folder / "spec.toml").write_bytes(spec_to_toml(edited))
    set_cutoffs(two_files, Cutoffs(1.5, 9.25))
    run("link", *files, "--project", folder)
    run("rules", folder, "--never", "sex")
    said = run("link", *files, "--project", folder)
    again = open_analysis(folder)
    assert again.spec.fields == edited.fields and again.cutoffs == Cutoffs(1.5, 9.25)
    assert "Kept 1 rule" in said and "Kept the cutoffs" in said
    write_rows(
        tmp_path / "b.csv", [{name: row[name] for name in row if name != "sex"} for row in rows(files[1])]
    )
    said = run("link", files[0], tmp_path / "b.csv", "--project", folder)
    assert "lack their columns: sex" in said and "Rule 1" in said
    run("link", *files, "--project", folder, "--fresh")
    assert open_analysis(folder).spec.fields == two_files.spec.fields


def test_labels_never_land_on_other_people(two_files, census, tmp_path):
    folder, labelled = two_files.project.folder, sorted(pairs(census / "truth.csv"))[:20]
    record_labels(folder, "simulated", [(*pair, "match") for pair in labelled])
    first = rows(census / "a.csv")
    shifted = [row | {"id": other["id"]} for row, other in zip(first, first[7:] + first[:7], strict=True)]
    moved = link_files(write_rows(tmp_path / "a.csv", shifted), census / "b.csv", SPEC, folder)
    assert np.array_equal(moved.labels.a, np.sort(two_files.a.rows_of([pair[0] for pair in labelled])))
    swapped = link_files(census / "b.csv", census / "a.csv", SPEC, folder)
    assert set(pair_ids(swapped.b, swapped.a, swapped.labels.b, swapped.labels.a)) == set(labelled)

    strangers = [row | {"first_name": "ZEBEDEE", "last_name": row["last_name"][::-1]} for row in first]
    other = link_files(write_rows(tmp_path / "a.csv", strangers), census / "b.csv", SPEC, folder)
    assert not len(other.labels) and any("20 labels are set aside" in one for one in other.warnings)
    run("set-aside", folder, "--out", tmp_path / "look.csv")
    assert pairs(tmp_path / "look.csv") == set(labelled)

    fewer = [row for row in first if row["id"] != labelled[0][0]]
    left = link_files(write_rows(tmp_path / "a.csv", fewer), census / "b.csv", SPEC, folder)
    assert len(left.labels) == 19 and any("has left the files" in one for one in left.warnings)
