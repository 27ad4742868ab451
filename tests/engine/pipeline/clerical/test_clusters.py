from engine.decide.rules import Rule
from engine.pipeline.clerical.clusters import list_clusters, merge, split_off
from engine.pipeline.clerical.team import adjudication_cases, rule, undo_events
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.labels import record_labels
from engine.pipeline.results.decision import decide
from tests.office import desk_of


def listed(desk):
    return {cluster.rows for cluster in list_clusters(desk.work).clusters if len(cluster.rows) > 1}


def exported(folder):
    members = {}
    for row, entity in enumerate(decide(open_analysis(folder), Rule()).clusters.entity.tolist()):
        members.setdefault(entity, []).append(row)
    return {tuple(rows) for rows in members.values() if len(rows) > 1}


def test_the_view_agrees_with_the_export_through_a_merge_a_split_and_their_undoing(duplicates):
    desk = desk_of(duplicates)
    start = listed(desk)
    assert start == exported(duplicates) and len(start) > 50
    one, other = sorted(start)[:2]
    together = tuple(sorted(one + other))
    assert merge(desk.work, [list(one), list(other)]) == 1  # strangers
    assert listed(desk) == exported(duplicates) == start
    (case,) = adjudication_cases(open_analysis(duplicates))
    rulings = rule(open_analysis(duplicates), "lead", case.pair, "match")
    desk.catch_up()
    assert listed(desk) == exported(duplicates) == start - {one, other} | {together}
    undo_events(open_analysis(duplicates), "lead", rulings)
    desk.catch_up()
    desk.undo()
    assert listed(desk) == start
    assert merge(desk.work, [list(together)]) == 0
    assert listed(desk) == exported(duplicates) == start - {one, other} | {together}
    assert split_off(desk.work, list(one), list(other)) == 0
    assert listed(desk) == exported(duplicates) == start
    assert not any(cluster.contradictions for cluster in list_clusters(desk.work).clusters)
    desk.undo()
    assert together in listed(desk)
    desk.undo()
    assert listed(desk) == exported(duplicates) == start


def test_contradictory_labels_come_first_and_a_merge_settles_them(duplicates):
    x, y, z = "A0000001", "A0000002", "A0000003"
    record_labels(duplicates, "clerk", [(x, y, "match"), (y, z, "match"), (x, z, "nonmatch")])
    desk = desk_of(duplicates)
    first = list_clusters(desk.work).clusters[0]
    assert first.contradictions == ((x, z),)
    merge(desk.work, [list(first.rows)])
    assert not any(cluster.contradictions for cluster in list_clusters(desk.work).clusters)


def test_a_clerk_cannot_overrule_a_colleague_but_an_analyst_can(duplicates):
    record_labels(duplicates, "one", [("A0000001", "A0000002", "match")])
    assert split_off(desk_of(duplicates, "two").work, [0], [1]) == 1
    assert split_off(desk_of(duplicates, "lead", analyst=True).work, [0], [1]) == 0


def test_a_search_reaches_a_record_that_is_in_no_cluster(duplicates):
    desk = desk_of(duplicates)
    lone = min(set(range(400)) - {row for rows in listed(desk) for row in rows})
    found = list_clusters(desk.work, desk.work.presenter.id(0, lone))
    assert (lone,) in [cluster.rows for cluster in found.clusters]
