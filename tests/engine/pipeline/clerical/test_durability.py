import errno
import os
import random
import subprocess
import sys
from collections import Counter
from itertools import product
from multiprocessing.connection import wait

import pytest

from engine.errors import PairdeskError
from engine.pipeline.project.analysis import open_analysis
from engine.pipeline.project.check import check_project
from engine.pipeline.project.labels import read_ledger
from engine.pipeline.results.export import ExportOptions, export
from engine.review.events import Label
from engine.store import spool
from engine.store.journal import JournalReader, encode
from tests.engine.pipeline.clerical import victims
from tests.office import answer, desk_of, links_of, shown

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


class Writer:
    """One clerk's processes, one after another. All but the last are killed in mid-stream."""

    def __init__(self, folder, name, pairs, lives):
        self.arguments, self.lives, self.acknowledged, self.kills = (folder, name, pairs), lives, [], 0
        self.start()

    def start(self):
        self.countdown = self.lives.pop() if self.lives else None
        most = self.countdown and self.countdown + 25  # so that work is left for every life
        self.line, theirs = victims.processes().Pipe()
        self.process = victims.processes().Process(
            target=victims.write_labels, args=(*self.arguments, most, theirs), daemon=True
        )
        self.process.start()
        theirs.close()

    def listen(self):
        """False once the work is finished."""
        try:
            id = self.line.recv()
        except (EOFError, ConnectionResetError):
            self.process.join()
            assert self.countdown is not None and self.countdown <= 0, "a writer died by itself"
            self.kills += 1
            self.start()
            return True
        if id is None and self.countdown is None:
            self.line.send(None)
            self.process.join()
            return False
        self.acknowledged += [id] if id else []
        if self.countdown is not None:
            self.countdown -= 1
            if self.countdown == 0:
                self.process.kill()
        return True


def test_eight_writers_killed_100_times_keep_each_of_10000_labels_once(office):
    analysis, rng = open_analysis(office), random.Random(0)
    pairs = list(product(analysis.a.ids.to_pylist()[:100], analysis.b.ids.to_pylist()[:100]))
    lives = [rng.randint(1, 70) for _ in range(100)]
    writers = [Writer(office, f"clerk {at}", pairs[at::8], lives[at::8]) for at in range(8)]
    working = writers
    while working:
        ready = wait([writer.line for writer in working])
        working = [writer for writer in working if writer.line not in ready or writer.listen()]

    reader = JournalReader(office / "labels")
    labels = reader.read_new()
    on_disk = Counter(label.id for label in labels)
    acknowledged = [id for writer in writers for id in writer.acknowledged]
    assert sum(writer.kills for writer in writers) == 100
    assert len(acknowledged) >= 10_000 - 100  # a kill may fall between a write and its acknowledgement
    assert all(on_disk[id] == 1 for id in acknowledged)
    assert sorted((label.id_a, label.id_b) for label in labels) == sorted(pairs)
    assert not reader.damage


def killed_copies(job, folder):
    copies = folder.parent / "copies"
    subprocess.run([sys.executable, "-m", victims.__name__, job, folder, copies], check=True)
    killed = list(copies.glob("killed-*"))
    assert len(killed) > 8
    return copies / "whole", killed


@needs_fork
def test_a_kill_at_any_step_of_a_fit_leaves_the_old_fit_or_the_new(office):
    labelled = answer(desk_of(office), 30)
    whole, killed = killed_copies("fit", office)
    good = {open_analysis(folder).state.fit: links_of(folder) for folder in (office, whole)}
    found = set()
    for copy in killed:
        found.add(fit := open_analysis(copy).state.fit)
        assert links_of(copy) == good[fit] >= set(labelled)
        assert check_project(copy).problems == []
    assert len(found) == 2


@needs_fork
def test_a_kill_at_any_step_of_an_export_never_mixes_two_or_loses_the_old(office):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}

    export(open_analysis(office), office / "out")
    answer(desk_of(office), 5)
    whole, killed = killed_copies("export", office)
    old, new = files(office / "out"), files(whole / "out")
    assert old["links.csv"] != new["links.csv"]
    for copy in killed:
        left = files(copy / "out")
        if "summary.json" in left:
            assert left in (old, new)
        else:  # killed among the last renames
            kept = left | files(copy / "out" / ".unfinished-export" / "old")
            assert kept == {name: new[name] for name in left.keys() - old.keys()} | old
            export(open_analysis(copy), copy / "out", ExportOptions(overwrite=True))
            assert files(copy / "out") == new


def test_labels_wait_while_the_share_is_away_and_arrive_once(office):
    desk, away = desk_of(office), office.with_name("away")
    desk.work.use_copy(desk.work.copy_of_records())
    pairs = answer(desk, 2)
    office.rename(away)
    pairs += answer(desk, 3)
    desk.catch_up()
    assert (desk.view().safety.spooled, desk.view().safety.trouble) == (3, "cannot be reached")
    assert not office.exists()
    away.rename(office)
    assert any("waiting" in remark for remark in check_project(office).remarks)
    desk.catch_up()
    assert (desk.view().safety.spooled, desk.view().safety.trouble) == (0, "")
    assert [(label.id_a, label.id_b) for label in JournalReader(office / "labels").read_new()] == pairs
    assert not spool.spooled(spool.spool_folder(office))


def failing(code, torn=0):
    def append(path, events):
        if torn:
            with path.open("ab") as file:
                file.write(encode(events)[:torn])
        raise OSError(code, os.strerror(code))

    return append


@pytest.mark.parametrize(
    ("append", "trouble"),
    [(failing(errno.ENOSPC, torn=50), "is full"), (failing(errno.EROFS), "is read-only")],
)
@pytest.mark.parametrize("reopened", [False, True])
def test_labels_wait_for_a_folder_that_takes_none(office, monkeypatch, append, trouble, reopened):
    desk = desk_of(office)
    pairs = answer(desk, 1)
    with monkeypatch.context() as patch:
        patch.setattr(spool, "append", append)
        pairs += answer(desk, 2)
        desk = desk_of(office) if reopened else desk
        assert (desk.view().safety.spooled, desk.view().safety.trouble) == (2, trouble)
        assert shown(desk) not in pairs
    desk.catch_up()
    assert set(read_ledger(office, False).pairs()) == set(pairs)
    assert check_project(office).problems == []


def test_the_pair_stays_on_screen_if_no_disk_takes_its_label(office, monkeypatch):
    desk = desk_of(office)
    pair = shown(desk)
    monkeypatch.setattr(spool, "append", failing(errno.ENOSPC))
    monkeypatch.setattr(spool, "write_journal", lambda *_: failing(errno.ENOSPC)(None, None))
    with pytest.raises(PairdeskError, match="not saved"):
        desk.decide("match")
    assert shown(desk) == pair
    assert not desk.work.ledger.every(Label)


def test_a_damaged_line_is_reported_and_its_pair_is_asked_again(office):
    pairs = answer(desk_of(office), 3)
    (journal,) = (office / "labels").iterdir()
    journal.write_text(journal.read_text().replace(pairs[1][0], "A9999999"))
    message = f"Line 2 of {journal.name} is damaged and was left out."
    desk = desk_of(office)
    assert check_project(office).problems == [message] == list(desk.view().safety.damage)
    assert shown(desk) == pairs[1]
    assert links_of(office) >= {pairs[0], pairs[2]}


@pytest.mark.parametrize(
    "part",
    ["records/*.arrow", "runs/*/arrays.npz", "fits/*/arrays.npz", "team/queue.npz", "team/settings.json"],
)
def test_check_names_a_part_that_is_cut_short(office, part):
    path = next(office.glob(part))
    os.truncate(path, path.stat().st_size // 2)
    (problem,) = check_project(office).problems
    assert str(path.parent) in problem
