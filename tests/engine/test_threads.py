import os
import threading

import pytest

from engine.errors import Cancelled, PairdeskError
from engine.progress import silent
from engine.threads import attended, beside, core_count, together


def test_cancelling_does_not_wait_for_work_that_reports_nothing():
    started, released, workers = threading.Event(), threading.Event(), []

    def work():
        workers.append(threading.current_thread())
        started.set()
        released.wait()

    def cancel(stage, done):
        if started.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        attended("Fitting", cancel, work)
    assert workers[0].is_alive()
    released.set()
    workers[0].join()


def test_the_first_work_s_mistake_is_the_one_reported():
    def fail(message):
        raise PairdeskError(message)

    with pytest.raises(PairdeskError, match="first"):
        together("Reading", silent, lambda: fail("first"), lambda: fail("second"))


def test_a_long_first_work_does_not_hold_back_the_rest(monkeypatch):
    monkeypatch.setattr("engine.threads.core_count", lambda: 2)
    last_ran = threading.Event()
    outcomes = together("Fitting", silent, lambda: last_ran.wait(30), *[lambda: None] * 50, last_ran.set)
    assert outcomes[0] is True


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux limits a process to some cores")
def test_only_the_cores_that_the_process_may_use_are_counted():
    allowed = os.sched_getaffinity(0)
    try:
        os.sched_setaffinity(0, {min(allowed)})
        assert core_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


def test_work_beside_a_block_stops_once_the_block_is_left():
    started = threading.Event()

    def work(progress):
        while True:
            progress("Checking", None)
            started.set()

    with beside(work) as working:
        assert started.wait(30) and not working.done()
    assert isinstance(working.exception(30), Cancelled)
