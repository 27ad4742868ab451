"""The lists of common names."""

from engine.records.clean import known_names as lists
from engine.records.clean.known_names import known_names


def test_each_languages_own_lists_are_read_under_whatever_names_they_have():
    given, surnames = (set(names.to_pylist()) for names in known_names())
    assert {"WOJCIECH", "AGNIESZKA", "JENNIFER", "GIUSEPPE"} <= given
    assert {"SMITH", "GARCIA"} <= surnames
    assert sum(name.endswith("EWICZ") for name in surnames) > 50  # Polish, which has no `last_names`


def test_the_kept_lists_equal_new_ones_and_are_made_again_if_damaged_or_stale(tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "user_cache_path", lambda *_, **__: tmp_path)
    made, load = [], lists._kept_names.__wrapped__
    monkeypatch.setattr(lists, "_standard_names", lambda part: made.append(part) or [part])
    expected = load()
    assert load() == expected and len(made) == 2
    (kept,) = tmp_path.iterdir()
    for content in (kept.read_bytes()[:-3], b'[0, ["OLD"], ["OLD"]]'):
        kept.write_bytes(content)
        assert load() == expected
    assert len(made) == 6
