"""Ids of several columns and people in many rows, on the Files screen."""

from reviewer.screens.files import FilesScreen
from reviewer.screens.files.keys_dialog import KeysDialog
from tests.reviewer.screens.test_files import Analyst
from tests.visits import visits


def test_a_key_is_proposed_and_can_be_changed(workspace, show, qtbot, settle, monkeypatch, tmp_path):
    analyst = Analyst(screen := show(FilesScreen(workspace)), qtbot, settle, monkeypatch)
    rows, others, _ = visits(200)
    rows.to_csv(tmp_path / "visits.csv", index=False)
    others.to_csv(tmp_path / "others.csv", index=False)
    analyst.add(tmp_path / "visits.csv", tmp_path / "others.csv")
    assert 'are 200 people by "patient_id"' in screen.card.lines[0].notice.text()
    assert screen.draft.spec.cardinality == "one-to-one"

    def choose(**captions):
        analyst.click(screen.card.keys)
        dialog = next(one for one in screen.window().findChildren(KeysDialog) if one.isVisible())
        keys = dialog.files[0]
        for name, caption in captions.items():
            analyst.choose({"first": keys.id[0], "second": keys.id[1], "person": keys.person}[name], caption)
        analyst.click(dialog.use)

    choose(first="patient_id", second="visit", person="None: each row stands alone")
    assert screen.draft.tables[0].ids.to_pylist() == list(rows.patient_id + "+" + rows.visit)
    assert screen.draft.spec.cardinality == "many-to-one"
    choose(person="patient_id")
    analyst.click(screen.link, tmp_path / "project")
    assert (len(workspace.analysis.a), workspace.analysis.spec.cardinality) == (200, "one-to-one")
    assert workspace.analysis.spec.a.id_column == "patient_id+visit"
