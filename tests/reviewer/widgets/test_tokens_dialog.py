import pandas as pd
import pytest
from PySide6.QtTest import QTest

import engine
from reviewer.widgets import dialogs
from reviewer.widgets.tokens import TokensDialog
from tests.gui import LEFT


@pytest.mark.filterwarnings("ignore:Not encoded")
def test_a_key_and_tokens_are_made_in_the_window_as_by_a_script(open_window, settle, tmp_path, monkeypatch):
    engine.simulate(records=100)[0].to_csv(file := tmp_path / "patients.csv", index=False)
    monkeypatch.setattr(dialogs, "choose_destination", lambda _, title, name, *kinds: tmp_path / name)
    monkeypatch.setattr(dialogs, "choose_file", lambda *_: file)
    window = open_window()
    dialog = TokensDialog(window, window.workspace)
    dialog.show()
    for control in (dialog.new_key, dialog.file.browse):
        QTest.mouseClick(control, LEFT)
        settle(window.workspace)
    assert dialog.columns["surname"].currentText() == "last_name"
    QTest.keyClicks(dialog.columns["sex"], "Leave")
    QTest.mouseClick(dialog.start, LEFT)
    settle(window.workspace)
    made = pd.read_csv(tmp_path / "patients tokens.csv", dtype=str, keep_default_na=False)
    assert not any(name.startswith("sex") for name in made)
    assert made.equals(engine.tokens(file, key=tmp_path / "study.key", columns={"sex": ""}))
