import json

import pytest

from engine.review.events import Label, Note, signed
from engine.store.journal import JournalReader, append, decode, encode, journal_name, stamp


def some_events():
    return [
        Label(**signed("Zoë"), id_a="1", id_b="007", verdict="match"),
        Note(**signed("Zoë"), id_a="1", id_b="007", text='two\nlines, {"crc":" and שלום \u2028'),
        Label(**signed("Zoë"), id_a="2", id_b="NA", verdict="unsure", seconds=1.5),
    ]


def test_each_line_is_json_and_reads_back():
    events = some_events()
    data = encode(events)
    assert [json.loads(line)["event"]["type"] for line in data.splitlines()] == ["label", "note", "label"]
    assert decode(data, "f") == (events, [])
    assert decode(data.replace(b"\n", b"\r\n"), "f") == (events, [])


def test_a_journal_cut_at_any_byte_is_a_clean_prefix():
    events = some_events()
    data = encode(events)
    for cut in range(len(data) + 1):
        whole_lines = data[: cut + 1].count(b"\n")  # a line that lacks only its line end is whole
        assert decode(data[:cut], "f") == (events[:whole_lines], [])


def test_any_damaged_byte_is_reported_and_costs_only_its_line():
    events = some_events()
    first, second, third = (encode([event]) for event in events)
    for at in range(len(second)):
        broken = second[:at] + bytes([second[at] ^ 1]) + second[at + 1 :]
        read, damage = decode(first + broken + third, "f")
        if at == len(second) - 1:  # the line end became white space, and nothing is lost
            assert read == events
        else:
            assert (read, [one.line for one in damage]) == ([events[0], events[2]], [2])


def test_writing_on_after_a_torn_line_loses_only_that_line():
    events = some_events()
    read, damage = decode(encode(events[:1])[:40] + encode(events[1:]), "f")
    assert read == events[1:]
    assert [str(one) for one in damage] == ["Line 1 of f is damaged and was left out."]


def test_an_event_of_a_later_version_is_named_as_such():
    _, damage = decode(encode([{"type": "signature", "id": "1"}]), "f")
    assert "newer Pairdesk" in str(damage[0])


def test_a_reader_gets_only_what_is_new_even_from_a_half_written_line(tmp_path):
    events = some_events()
    path, reader = tmp_path / journal_name("Zoë"), JournalReader(tmp_path)
    append(path, events[:1])
    before = stamp(tmp_path)
    assert (reader.read_new(), reader.read_new()) == (events[:1], [])
    rest = encode(events[1:])
    for part, expected in ((rest[:30], []), (rest[30:], events[1:])):
        with path.open("ab") as file:
            file.write(part)
        assert reader.read_new() == expected
    assert stamp(tmp_path) != before
    assert not reader.damage


@pytest.mark.parametrize("name", ["../../up", "CON", "山田", 'a:b*"c'])
def test_any_name_gives_a_safe_file_name(name):
    assert set(journal_name(name)) <= set("abcdefghijklmnopqrstuvwxyz0123456789-.")
