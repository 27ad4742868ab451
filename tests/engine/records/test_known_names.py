"""The lists of common names."""

from engine.records.clean.known_names import known_names


def test_each_languages_own_lists_are_read_under_whatever_names_they_have():
    given, surnames = (set(names.to_pylist()) for names in known_names())
    assert {"WOJCIECH", "AGNIESZKA", "JENNIFER", "GIUSEPPE"} <= given
    assert {"SMITH", "GARCIA"} <= surnames
    assert sum(name.endswith("EWICZ") for name in surnames) > 50  # Polish, which has no `last_names`
