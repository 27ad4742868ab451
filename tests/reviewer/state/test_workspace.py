import threading

import pytest

from engine.errors import PairdeskError


def until_cancelled(progress):
    while True:
        progress("Working", None)
        threading.Event().wait(0.001)


def test_jobs_run_in_turn_off_the_interface_thread_and_answer_on_it(workspace, settle):
    seen = []

    def work(progress):
        seen.append(("work", threading.current_thread() is threading.main_thread()))
        return {1: 2**40}

    for _ in range(2):
        workspace.run("Job", work, lambda result: seen.append((result, threading.current_thread().name)))
    settle(workspace)
    assert seen == [("work", False), ({1: 2**40}, "MainThread")] * 2


def test_cancelling_stops_only_the_job_in_view(workspace, settle):
    seen = []
    workspace.run("Long", until_cancelled, seen.append, on_end=lambda: seen.append("ended"))
    workspace.run("Next", lambda progress: "next", seen.append)
    workspace.writes.cancel()
    settle(workspace)
    assert seen == ["ended", "next"]


def test_a_newer_job_with_the_same_key_takes_the_place_of_older_ones(workspace, settle):
    seen = []
    workspace.run("Fit", until_cancelled, seen.append, key="fit")
    for value in (1, 2):
        workspace.run("Fit", lambda progress, value=value: value, seen.append, key="fit")
    settle(workspace)
    for value in (3, 4, 5):
        workspace.fetch("table", lambda value=value: value, seen.append)
    settle(workspace)
    assert seen == [2, 5]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (PairdeskError("No such column."), "No such column."),
        (PermissionError(13, "Permission denied", "a.csv"), "Cannot use a.csv: Permission denied."),
    ],
)
def test_errors_that_a_user_can_mend_become_messages(workspace, qtbot, error, message):
    def fail(progress):
        raise error

    with qtbot.waitSignal(workspace.failed) as failure:
        workspace.run("Job", fail)
    assert failure.args == [message]


def test_a_bug_in_a_job_reaches_the_exception_hook_and_the_queue_goes_on(workspace, qtbot, settle):
    seen = []
    with qtbot.captureExceptions() as raised:
        workspace.run("Job", lambda progress: 1 / 0)
        workspace.run("Job", lambda progress: "next", seen.append)
        settle(workspace)
    assert [kind for kind, _, _ in raised] == [ZeroDivisionError]
    assert seen == ["next"]
